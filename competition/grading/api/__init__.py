"""The API for schemes, marks, overrides, waivers and the gradebook's files."""
