"""Writes a split's solution, sample and folds, and checks that its parts can be scored."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa

from scoring.metrics import Array
from scoring.tables import write_csv
from scoring.tables.errors import InvalidFile
from scoring.tasks import lines
from scoring.tasks.solution import USAGE
from scoring.tasks.task import Task

RELEASED = ("train.csv", "test.csv", "sample_submission.csv", "folds.csv")


def require_defined(task: Task, truths: Mapping[str, Array], remedy: str) -> None:
    """Refuse test parts on which no submission could get a score."""
    problems = [
        f"“{task.metric.title}” cannot be computed on the {name} part: {reason}. {remedy}"
        for name, truth in truths.items()
        if (reason := task.undefined(truth))
    ]
    if problems:
        raise InvalidFile(*problems)


def without_joined_id(task: Task, cells: pa.Table) -> pa.Table:
    """The cells without the extra column of joined ids, which is never written."""
    is_joined = task.key and task.id_column in cells.column_names
    return cells.drop_columns(task.id_column) if is_joined else cells


def write_solution(task: Task, cells: pa.Table, usage: pa.Array, out: Path) -> None:
    solution = cells.select(task.solution_columns).append_column(USAGE, usage)
    write_csv(solution, out / "solution.csv")


def write_sample(task: Task, test: pa.Table, train: pa.Table | None, out: Path) -> None:
    """Write the best constant prediction for `train`. It never depends on a hidden label."""
    row = task.sample(train)
    columns = [*test.select(task.id_columns).columns, *row.take(np.zeros(len(test), int)).columns]
    sample = pa.table(columns, names=[*task.id_columns, *row.column_names])
    write_csv(sample, out / "sample_submission.csv")
    if task.lines:
        lines.write_lines(row[0][0].as_py(), len(test), out / lines.SAMPLE)


def write_folds(ids: pa.Table, folds: Array, out: Path) -> None:
    write_csv(ids.append_column("fold", pa.array(folds).cast(pa.string())), out / "folds.csv")
