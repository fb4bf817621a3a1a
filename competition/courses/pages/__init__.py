"""The pages for courses, rosters and staff, and the campus sign-in."""
