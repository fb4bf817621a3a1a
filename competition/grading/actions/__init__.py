"""Saving schemes, marks, overrides and waivers, and storing the calculated points."""
