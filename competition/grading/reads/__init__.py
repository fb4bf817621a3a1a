"""The gradebook, its files, a student's own points, and the history of points."""
