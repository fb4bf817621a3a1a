"""Grading: how scores and marks become each student's points, and when those are final.

Start with `rules/schemes.py` (what a scheme is) and `rules/outcome.py` (the calculation, from the
`Evidence` alone). `rules/holds.py` lists the reasons why points are not final, and
`reads/gradebook.py` is what pages, files and other subjects read.
"""
