"""Predictions without ids, which follow the rows and columns of the sample submission."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.metrics import Accepts
from scoring.tables import Table
from scoring.tables.cells import flags, numbers, only_numbers, unchunked
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import counted, listed, some
from scoring.tables.numpy_arrays import shape_text
from scoring.tables.table import folded
from scoring.tasks.class_codes import canonical_classes, class_codes
from scoring.tasks.field_forms.id_cells import id_cells
from scoring.tasks.field_forms.released import TestSet
from scoring.tasks.task import Task

_SUM_SLACK = 0.01


def has_ids(names: Sequence[str], task: Task) -> bool:
    return not {*map(folded, names)}.isdisjoint(map(folded, task.id_columns))


def require_shape(shape: tuple[int, ...], test: TestSet) -> None:
    """Refuse anything but a row for each test row, and a column for each target or class."""
    task, count = test.task, len(test.ids)
    widths = {len(task.columns), *([2] if _two_classes(task) else [])}
    rows, width = (*shape, 1, 1)[:2]
    if len(shape) <= 2 and rows == count and width in widths:
        return
    needed = (count, len(task.columns)) if task.columns[1:] else (count,)
    remedy = "Give one prediction for each row of sample_submission.csv, in its order."
    if len(shape) == 2 and width == count and rows in widths:
        remedy = "Transpose them."
    elif rows == count and task.columns[1:]:
        remedy = f"Give a column for each of {some(task.columns, 10)}, in that order."
    elif rows == count and task.metric.accepts is Accepts.CLASS:
        remedy = "Give each row its one class, and no probabilities or ids."
    raise InvalidFile(
        f"The predictions have the shape {shape_text(shape)}, and need {shape_text(needed)}. "
        f"{remedy}"
    )


def table_of(columns: Sequence[Any], names: Sequence[str], test: TestSet, ids: Any = None) -> Table:
    """The table of columns that `require_shape` has passed. A null is NaN or NA.

    `names` are those of the columns, if they have any. `ids` replace the test set's own order.
    """
    task = test.task
    if len(absent := np.flatnonzero(np.any([flags(one.is_null()) for one in columns], axis=0))):
        rows = listed([f"{row + 1:,}" for row in absent[:5]], len(absent))
        raise InvalidFile(
            f"The predictions are NaN or NA in {counted(len(absent), 'row')}, counted from 1: "
            f"{rows}. Every row needs a value, so look for missing values in the test features."
        )
    if len(columns) > len(task.columns):
        columns = [_positive_column(columns, names, task)]
    if len(columns) == 1 or not names:
        names = task.columns
    if task.metric.accepts is Accepts.CLASS and len(task.targets) == 1:
        _refuse_class_numbers(columns[0], task.shown_classes[0])
    parts = [unchunked(part) for part in id_cells(test, ids).columns]
    cells = [pa.chunked_array([pc.utf8_trim_whitespace(one)]) for one in (*parts, *columns)]
    return Table(pa.table(cells, names=[*task.id_columns, *names]), range(1, len(parts[0]) + 1))


def _two_classes(task: Task) -> tuple[str, ...]:
    """The classes, if the one column of a submission is for the positive one of two."""
    is_graded = task.metric.accepts in (Accepts.PROBABILITY, Accepts.SCORE)
    return task.classes[0] if is_graded and len(task.columns) == 1 and task.positives else ()


def _positive_column(columns: Sequence[Any], names: Sequence[str], task: Task) -> Any:
    classes = _two_classes(task)
    codes = class_codes(pa.array(names or classes, pa.string()), classes).tolist()
    sums = numbers(columns[0]) + numbers(columns[1])
    if sorted(codes) != [0, 1] or not (abs(sums - 1) <= _SUM_SLACK).all():
        raise InvalidFile(
            f"The two columns are not probabilities of {some(classes)} that add up to 1. Send only "
            f"the column for {some(task.positives)}."
        )
    return columns[codes.index(task.positive_codes[0])]


def _refuse_class_numbers(column: Any, classes: Sequence[str]) -> None:
    meanings = numbers(canonical_classes(pa.array(classes, pa.string())))
    values = only_numbers(column)
    if classes and np.isnan(meanings).all() and values is not None and not (values % 1).any():
        raise InvalidFile(
            f"The predictions are numbers, but the classes have names: {some(classes, 10)}. Send "
            "the names, since it cannot be known how you have numbered them."
        )
