"""The forms of the pages for courses, rosters and staff."""
