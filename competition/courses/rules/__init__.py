"""Reading a class list, and comparing it with the roster.

In order: `list_file` (cells), `columns` (fields), `class_list` (students), `roster_changes`.
"""
