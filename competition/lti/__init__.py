"""LTI 1.3: signing in from Canvas or Moodle (a platform), taking its roster, and sending points.

For sign-in start with `pages/launch.py`, for the roster with `actions/rosters.py`, and for points
with `jobs/sync.py`. Every call to a platform is in `actions/protocol/`. In LTI's terms, `subject`
is a person's id on the platform, and a line item is a column of its gradebook.
"""
