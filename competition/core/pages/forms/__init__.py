"""The forms of the core's pages."""
