"""A ranking that is submitted as rows in order, best first, with no scores."""

from typing import Any

import numpy as np

from scoring.metrics import Array
from scoring.metrics.queries import UNLISTED
from scoring.tables import Table
from scoring.tables.cells import positions
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import some
from scoring.tables.table import folded
from scoring.tasks.composite_ids import key_part
from scoring.tasks.task import Task


def is_ordered_rows(table: Table, task: Task) -> bool:
    """Whether the file has only id and query columns, so that its row order is the ranking.

    Any other column may hold scores under a wrong name, so such a file does not count.
    """
    if not task.query:
        return False
    known = {*map(folded, [*task.id_columns, task.query]), "unnamed:0"}
    return all(name in table.unnamed or folded(name) in known for name in table.cells.column_names)


def as_scores(task: Task, ids: Any, places: Array | None) -> Array:
    """Scores that rank the rows at `places` (None: all) in that order, and mark the unlisted."""
    places = np.arange(len(ids)) if places is None else places
    if task.query in task.key:  # Otherwise the released ids do not show the queries.
        queries = key_part(ids, task.key.index(task.query))
        if lacking := queries.filter(positions(queries, queries.take(places)) < 0).unique():
            raise InvalidFile(
                f"The file has no row for {len(lacking):,} of the test set’s queries: "
                f"{some(lacking.to_pylist())}. List at least the best row of each."
            )
    scores = np.full((len(ids), 1), 0.0 if task.unlisted_last else UNLISTED)
    scores[places, 0] = len(places) - np.arange(len(places))
    return scores
