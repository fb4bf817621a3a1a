"""Score prediction files against an answer key, with or without the server.

key = scoring.load_solution("solution.csv", metric="roc_auc")
key.score("submission.csv", part="public")

This is a plain library that knows nothing of Django. Each layer imports only those before it:

- `tables` reads files into cells of text.
- `metrics` scores arrays.
- `tasks` checks and scores a submission. Start reading here.
- `leaks` finds what gives labels away, and `resampling` measures how far scores vary.
- `splitting` turns an upload into released files and a solution.
- `corrections` revises a solution. `noise`, `ladder`, `uncertainty`, `gap` and `similarity` are the
  statistics.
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
