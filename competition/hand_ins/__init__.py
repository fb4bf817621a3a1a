"""Hand-ins: the reports and code that teams hand in, and the staff's marking of them.

Start with `rules.py` (which files, until when) and `actions/hand_ins.py` (storing them).
`reads/marking.py` turns typed or uploaded marks into edits, which the `grading` subject stores.
"""
