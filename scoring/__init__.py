"""Score prediction files against an answer key, with or without the server.

key = scoring.load_solution("solution.csv", metric="roc_auc")
key.score("submission.csv", part="public")
"""

from scoring.metrics import Accepts, Metric, Params
from scoring.tables import Table, read_table
from scoring.tables.errors import InvalidFile
from scoring.tasks.checker import Checker, load_checker
from scoring.tasks.questions import OpenQuestion
from scoring.tasks.solution import Key, KeyPart, load_solution
from scoring.tasks.task import Task

__all__ = [
    "Accepts",
    "Checker",
    "InvalidFile",
    "Key",
    "KeyPart",
    "Metric",
    "OpenQuestion",
    "Params",
    "Table",
    "Task",
    "load_checker",
    "load_solution",
    "read_table",
]
