"""A model of one competition's grades, from the manual alone, with the standard library alone.

`facts` records what happened, `teams` says whose work it is, `parts` turns a score into points,
and `grades` puts them together, from nothing at every call.
"""

from .facts import Oracle
from .grades import Student

__all__ = ["Oracle", "Student"]
