"""Checking a submission. It is blind to labels, and to which rows are public."""

from scoring.predictions.checker import Checker, load_checker

__all__ = ["Checker", "load_checker"]
