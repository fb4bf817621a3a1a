"""Courses, rosters, invitations and staff, and the gradebook of a whole course.

A roster and a staff belong to a course or to a lone competition: see `competition.owners`.
Start at `actions.roster` for uploading a class list, `actions.enrolment` for how a student's
account gets its roster entry, and `actions.courses` for creating, copying and deleting a course.
"""
