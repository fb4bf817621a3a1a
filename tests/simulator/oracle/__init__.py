"""A model of one competition's grades, written from the manual alone, with the standard library alone."""

from .facts import Oracle, Student

__all__ = ["Oracle", "Student"]
