"""The report on a split. It holds only what staff may see: totals, findings and train rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from scoring.leaks.findings import Finding
from scoring.leaks.gate import Verdict
from scoring.metrics import Array
from scoring.splitting.files import without_joined_id
from scoring.splitting.split_groups import SplitGroups
from scoring.splitting.summary import ColumnSummary, summarize
from scoring.tasks.task import Task

HEAD_ROWS = 10


@dataclass(frozen=True)
class PartTotals:
    name: str
    rows: int
    balance: dict[str, int]  # rows in each class of the first target


@dataclass(frozen=True)
class Preview:
    """A train example in the gallery."""

    label: str
    media: str  # "image" or "audio", with the `name` of its file; or "text"
    name: str = ""
    text: str = ""
    drawn: bool = False  # Whether its boxes or masks are drawn on it.


@dataclass(frozen=True)
class Report:
    method: str
    left_out: int  # rows without a target
    parts: list[PartTotals]
    findings: list[Finding]
    columns: list[ColumnSummary]  # of train.csv
    head: list[list[str]]  # its first rows, in the order of `columns`
    drawn_by: str = "rows"  # or "groups" or "time": what the statistics take as independent
    cuts: tuple[str, ...] = ()  # under a time split, the first time of public and of private
    previews: Sequence[Preview] = ()


@dataclass(frozen=True)
class Split:
    task: Task
    report: Report
    verdicts: Mapping[str, Verdict] = field(default_factory=dict, compare=False)
    """For a ready split: whether each file may be released, by the file's name."""
    summary: str = ""
    """What the upload was found to hold, unless it is a plain table."""
    train_files: tuple[str, ...] = ()
    """The files that hold train in the form in which the data set came."""
    test_files: tuple[str, ...] = ()
    """The same for the test examples."""


def describe(
    task: Task,
    train: pa.Table,
    truths: Mapping[str, Array],
    together: SplitGroups | None,
    *,
    method: str,
    left_out: int,
    progress: Callable[[float], None] = lambda done: None,
) -> Report:
    """The report on these parts. The caller adds the findings."""
    train, columns = without_joined_id(task, train), list[ColumnSummary]()
    for name in train.column_names:
        progress(len(columns) / train.num_columns)
        columns.append(summarize(name, train[name], task.missing if name in task.targets else None))
    parts = [PartTotals(name, len(truth), _balance(task, truth)) for name, truth in truths.items()]
    head = [list(row.values()) for row in train.slice(0, HEAD_ROWS).to_pylist()]
    drawn_by = "rows" if together is None else "time" if together.test.in_time else "groups"
    return Report(method, left_out, parts, [], columns, head, drawn_by)


def _balance(task: Task, truth: Array) -> dict[str, int]:
    if task.withheld or not (classes := task.classes[0]):
        return {}
    counts = np.bincount(truth[:, 0].astype(np.int64), minlength=len(classes))
    return dict(zip(classes, counts.tolist(), strict=True))
