"""The API's calls for courses, rosters and staff."""
