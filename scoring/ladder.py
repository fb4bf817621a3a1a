"""One step of the parameter-free Ladder (Blum and Hardt, 2015)."""

import numpy as np

from scoring.metrics import Array
from scoring.metrics.ranking import round_score
from scoring.resampling import Effort, Groups, direction, paired_error
from scoring.resampling.groups import units_of
from scoring.tasks.task import Task

_EFFORT = Effort(most=400, least=50, cells=4_000_000)
# Fixing one row or group gains exactly one standard error. Rounding must not decide that tie, or a
# team could read off the label of any single row.
_TIE = 1e-6


def clear_improvement(
    task: Task,
    truth: Array,
    *,
    candidate: Array,
    standing: Array,
    seed: int,
    groups: Groups | None = None,
) -> bool:
    """Whether `candidate` beats `standing` by more than the standard error of their difference.

    The arrays and `groups` hold the public rows only. `standing` is the team's last accepted
    submission; a team's first is accepted without a test. The same arguments always give the same
    answer, and a gain too small to show in a rounded score is no gain.
    """
    labels = task.labels(truth)
    candidate, standing = (task.kind.precomputed(labels, file) for file in (candidate, standing))
    new, old = task.score(truth, candidate), task.score(truth, standing)
    gain = direction(task) * (new - old)
    if gain <= 0 or round_score(new) == round_score(old):
        return False
    units = units_of(groups, len(truth))
    if not units.any():  # One group has no spread, and no team could ever improve.
        units = np.arange(len(truth))
    error = paired_error(task, truth, (candidate, standing), units=units, effort=_EFFORT, seed=seed)
    return error is not None and gain > error * (1 + _TIE)
