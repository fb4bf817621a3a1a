"""A debrief's numbers, its sentences, and the form in which it is stored."""
