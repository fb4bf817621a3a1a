"""The order of a ready split's test rows, which matters for rankings and rows without ids."""

import numpy as np
import pyarrow as pa

from scoring.leaks.gate import Hidden
from scoring.metrics import Array
from scoring.resampling import Effort, paired_error
from scoring.splitting.released import Released
from scoring.tables.errors import InvalidFile
from scoring.tasks.labels import scored_truth
from scoring.tasks.task import Task

_EFFORT = Effort(most=200, least=50, cells=2_000_000)
_ERRORS_BEYOND_LUCK = 4


def order_of_test_data(hidden: Hidden, offered: Released, *, lines: bool) -> Array | None:
    """The solution's rows in the order of the test data, which predictions without ids follow.

    None if the test data has no one order.
    """
    if offered.test is None or (rows := offered.pair(offered.test)) is None:
        return np.arange(len(hidden.cells)) if lines or offered.by_place else None
    if len(np.unique(rows)) == len(rows) and np.isin(np.flatnonzero(hidden.scored), rows).all():
        ignored = np.setdiff1d(np.arange(len(hidden.cells)), rows)
        return rows if lines else np.concatenate([rows, ignored])
    if lines:
        raise InvalidFile(
            "For one prediction a line, one test table must hold each scored id once. Join the "
            "test tables and remove repeated ids, or accept only files with ids."
        )
    return None


def order_beats_constant(task: Task, solution: pa.Table) -> bool:
    """Whether the rows' own order, or its reverse, clearly beats a constant as a ranking."""
    truth = scored_truth(task, solution)
    queries = np.unique(truth[:, 0], return_inverse=True)[1]
    places, tied = np.arange(len(truth), dtype=float)[:, None], np.zeros((len(truth), 1))
    for order in (-places, places):
        error = paired_error(task, truth, (order, tied), units=queries, effort=_EFFORT, seed=0)
        gain = task.score(truth, order) - task.score(truth, tied)
        if error is not None and gain > max(_ERRORS_BEYOND_LUCK * error, 1e-9):
            return True
    return False
