"""Receipts, the zip of hand-ins, and marks as a page or a sheet carries them."""
