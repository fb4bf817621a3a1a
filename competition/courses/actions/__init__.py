"""Every write to a course, its roster and its staff."""
