"""How sure the private board is: 95% intervals for each team's score and rank.

A "true" score is the one that a team's predictions would earn on endless rows like the private
ones. Rows are taken to be independent, unless their groups or times are given.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from scoring.metrics import Array
from scoring.metrics.ranking import round_score, shared_ranks
from scoring.resampling import Effort, Groups, TeamId, direction
from scoring.resampling.groups import units_of
from scoring.resampling.ranks import rank_intervals
from scoring.resampling.scores import FEWEST_DRAWS, Entry, Trials
from scoring.tasks.task import Task

_EFFORT = Effort(most=1000, least=200, cells=20_000_000)
# Even the whole range of five groups' scores misses their median one time in sixteen.
FEWEST_GROUPS = 6


@dataclass(frozen=True)
class TeamInterval:
    """One row of the private board. Each interval contains its score or rank."""

    team: TeamId
    score: float  # the best of its finals, rounded as on the board
    score_low: float  # low <= high as numbers, whichever way the metric points
    score_high: float
    rank: int
    rank_best: int  # the smaller number
    rank_worst: int
    like_winner: bool  # rank 1 is in its interval; true of the winner


@dataclass(frozen=True)
class Uncertainty:
    teams: list[TeamInterval]  # best first; ties in the order given
    rows: int
    resamples: int  # The number of resamples on which the metric had a value.


def board_intervals(
    task: Task,
    truth: Array,
    finals: Iterable[tuple[TeamId, Array]],
    *,
    seed: int,
    resamples: int | None = None,
    groups: Groups | None = None,
) -> Uncertainty:
    """Intervals from one paired bootstrap: every file is scored on the same resampled rows.

    `truth`, `groups` and the predictions hold the private rows only. `finals` yields (team,
    predictions) once for each final, in any order; pass a generator, as no predictions are kept.
    `teams` is empty if there are no finals, or too few rows or groups to resample.
    """
    rows, rng = len(truth), np.random.default_rng(seed)
    units = units_of(groups, rows)
    if units.max(initial=0) + 1 < (FEWEST_GROUPS if groups else 2):
        return Uncertainty([], rows, 0)
    trials = Trials(task, truth, units, draws=resamples or _EFFORT.draws(rows), rng=rng)
    best: dict[TeamId, Entry] = {}
    for team, predicted in finals:
        entry = trials.entry(predicted)
        best[team] = _best_of(best.get(team, entry), entry)
    usable = np.isfinite([entry.draws for entry in best.values()]).all(axis=0)
    if not best or usable.sum() < FEWEST_DRAWS:
        return Uncertainty([], rows, 0)
    teams = sorted(best, key=lambda team: -best[team].merit)
    entries = [replace(best[team], draws=best[team].draws[usable]) for team in teams]
    ranks = shared_ranks([entry.merit for entry in entries])
    plausible = rank_intervals(entries, units=trials.unit_count, numeric=task.kind.numeric)
    board = []
    for team, entry, rank, (first, last) in zip(teams, entries, ranks, plausible, strict=True):
        low, high = sorted(round_score(direction(task) * end) for end in (entry.low, entry.high))
        score = direction(task) * entry.merit + 0.0
        board.append(TeamInterval(team, score, low, high, rank, first, last, first == 1))
    return Uncertainty(board, rows, int(usable.sum()))


def _best_of(first: Entry, second: Entry) -> Entry:
    """The better entry, with the better of each end of the two intervals.

    Resampling the maximum of both scores instead would count its luck twice.
    """
    counted = second if second.merit > first.merit else first
    return replace(counted, low=max(first.low, second.low), high=max(first.high, second.high))
