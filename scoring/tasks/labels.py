"""Builds a task from a table's labels, and encodes the labels as its truth."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from scoring import metrics
from scoring.metrics import Accepts, Array, Params
from scoring.tables import Table
from scoring.tables.cells import missing
from scoring.tables.errors import InvalidFile
from scoring.tasks.guess_shapes import metric_if_clearly_shapes
from scoring.tasks.kinds import kind_of
from scoring.tasks.kinds.combined import Combined
from scoring.tasks.kinds.rankings import read_queries
from scoring.tasks.missing_targets import require_no_doubtful_missing
from scoring.tasks.positives import with_positives
from scoring.tasks.reader import Reader
from scoring.tasks.task import Task, make_task
from scoring.tasks.terms import Term
from scoring.tasks.weights import read_weights, with_weights

_KINDS_OF_WORDS = (Accepts.CLASS, Accepts.LABEL_SET, Accepts.RANKED_LIST, Accepts.TEXT)
_SHAPES = {
    "dice": ("masks, as starts and lengths", "a metric for masks"),
    "iou": ("masks, as alternating lengths", "a metric for masks, written as “alternating”"),
    "map_boxes": ("boxes", "a metric for boxes"),
}


def labelled(table: Table, targets: Sequence[str], spellings: Sequence[str] | None = None) -> Array:
    """Which rows have every target. `spellings` replace the usual ones of a missing value."""
    complete: Array = ~np.any([missing(table.cells[name], spellings) for name in targets], axis=0)
    complete[list(table.odd_rows)] = False  # They were emptied, but an empty cell may be a label.
    return complete


def task_for(
    table: Table,
    *,
    metric: str,
    id_column: str,
    targets: Sequence[str],
    params: Params,
    missing: Sequence[str] | None = None,
    terms: Sequence[Term] = (),
    **fields: Any,
) -> Task:
    """The task of predicting these columns, inferred from the rows that have every target.

    OpenQuestion if the labels leave a convention open. Further keywords are fields of the task.
    """
    chosen, names = metrics.get(metric), table.require(*targets)
    if missing is None:
        require_no_doubtful_missing(kind_of(metric), table.cells.select(names))
    spellings = kind_of(metric).missing_spellings(missing)
    rows = np.flatnonzero(labelled(table, names, spellings))
    cells = table.cells.select(names).take(rows)
    if (
        chosen.accepts in _KINDS_OF_WORDS
        and names
        and (fitting := metric_if_clearly_shapes(cells[0]))
    ):
        raise InvalidFile(
            f"“{names[0]}” holds {_SHAPES[fitting][0]}, which “{chosen.title}” would take for "
            f"mere words. Choose {_SHAPES[fitting][1]}."
        )
    found = kind_of(metric).fields_from_labels(chosen, cells)
    classes = found.pop("classes", ())
    if terms:
        fields["terms"] = tuple(
            replace(term, columns=tuple(Table(cells).require(*term.columns))) for term in terms
        )
        classes = Combined.classes_in(fields["terms"], cells)
    task = make_task(
        metric, id_column=id_column, targets=names, classes=classes, params=params, **fields
    )
    task = replace(task, missing=spellings, **found)
    truth = task.kind.truth_of(cells, lambda row: table.line(int(rows[row])))
    task = with_positives(replace(task, params=task.kind.inferred_params(truth)), truth)
    could_be_one_hot = len(names) > 1 and bool(task.positives)
    return replace(task, one_hot=could_be_one_hot and is_one_hot(task, truth))


def is_one_hot(task: Task, truth: Array) -> bool:
    return bool((task.positive_cells(truth).sum(axis=1) == 1).all())


def scored_truth(task: Task, cells: Any, *, line: Callable[[int], int] | None = None) -> Array:
    """The truth for `Task.score`: the labels, after a first column of weights or queries if any."""
    labels, reader = task.kind.truth_of(cells, line), Reader(line)
    if task.weight:
        labels = with_weights(labels, read_weights(reader, task.weight, cells[task.weight]))
    elif task.query:
        labels = np.column_stack([read_queries(reader, task.query, cells[task.query]), labels])
    reader.raise_problems()
    return labels


def require_whole_queries(task: Task, public: Array, private: Array) -> None:
    """InvalidFile if a query has both public and private rows: each part would rank only some.

    `public` and `private` come from `scored_truth`.
    """
    if task.query and (shared := len(np.intersect1d(public[:, 0], private[:, 0]))):
        raise InvalidFile(
            f"{shared:,} of the queries in “{task.query}” have both Public and Private rows. Give "
            "all rows of a query the same Usage."
        )
