"""Storing handed-in files, and reading an uploaded sheet of marks."""
