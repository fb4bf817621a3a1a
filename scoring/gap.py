"""How much of the gap between public and private scores chance alone explains.

A gap is positive if the public score was better than the private one, whichever way the metric
points. A *deal* is a random division of the test rows into a public and a private part. All teams
share the real deal, so an easy public part flatters them all at once, and their luck does not
average out.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from scoring.metrics import Array
from scoring.resampling import Effort, Groups, PreparedFile, Resamples, TeamId, direction
from scoring.resampling.levels import TAIL
from scoring.tasks.task import Task

_EFFORT = Effort(most=1000, least=200, cells=4_000_000)
_FEWEST_DEALS = 40


@dataclass(frozen=True)
class Gap:
    """An observed gap, with the range that holds 95% of the gaps from random deals."""

    observed: float
    chance_low: float
    chance_high: float
    chance_size: float  # The mean absolute gap of the random deals.
    p_value: float  # The share of deals with a gap at least as large.
    flattered: bool  # Whether it is above chance_high, as for about one honest team in forty.


@dataclass(frozen=True)
class TeamGap:
    team: TeamId
    public: float
    private: float
    gap: Gap
    own_gap: Gap  # The gap minus the median of all teams, which removes their shared luck.


@dataclass(frozen=True)
class Gaps:
    teams: list[TeamGap]  # in the order given
    mean: Gap | None  # The mean gap of all teams; None, with no teams, if it cannot be judged.
    chance_share: float | None  # The mean absolute chance gap over the real one, from 0 to 1.
    deals: int


def chance_gaps(
    task: Task,
    submissions: Iterable[tuple[TeamId, Array]],
    *,
    public_truth: Array,
    public_rows: Array,
    private_truth: Array,
    private_rows: Array,
    seed: int,
    deals: int | None = None,
    groups: Groups | None = None,
) -> Gaps:
    """Compare each team's gap with those from random deals, which are the same for all teams.

    `submissions` yields (team, predictions for all released test rows) once for each team. Its best
    public submission shows most clearly what tuning has cost. Pass a generator, as no predictions
    are kept. The truths and rows are those of the two `KeyPart`s. Deals keep each part's size and
    its count of each class. Given the `groups` of all released test rows, they keep each part's
    number of whole groups or blocks of time instead.
    """
    truth = pooled(public_truth, private_truth)
    rows, size = np.concatenate([public_rows, private_rows]), len(public_rows)
    units = _whole_units(groups.take(rows), size) if groups else None
    by_class = units is None and task.kind.has_classes
    public, private = _deal(
        np.arange(len(rows)) if units is None else units,
        size,
        strata=task.labels(truth)[:, 0] if by_class else None,
        deals=deals or _EFFORT.draws(len(rows)),
        seed=seed,
    )
    teams, scores, dealt = [], [], []
    for team, everything in submissions:
        predicted = task.kind.precomputed(task.labels(truth), everything[rows])
        teams.append(team)
        scores.append(
            (
                task.score(public_truth, predicted[:size]),
                task.score(private_truth, predicted[size:]),
            )
        )
        file = PreparedFile(task, truth, predicted)
        dealt.append(file.scores(public) - file.scores(private))
    usable = np.isfinite(dealt).all(axis=0)
    if not teams or usable.sum() < _FEWEST_DEALS:
        return Gaps([], None, None, 0)
    real = [first - second for first, second in scores]
    # Column 0 is the real deal. Sums that differ only in their rounding errors must count as equal.
    gaps = direction(task) * np.column_stack([real, np.array(dealt)[:, usable]])
    slack = 1e-9 * np.abs(scores).max(axis=1)
    own = gaps - np.median(gaps, axis=0)
    results = [
        TeamGap(team, *scores[i], _judge(gaps[i], slack[i]), _judge(own[i], slack[i]))
        for i, team in enumerate(teams)
    ]
    real_size, chance_size = np.abs(gaps[:, 0]).mean(), np.abs(gaps[:, 1:]).mean()
    share = float(chance_size / real_size) if real_size > chance_size + slack.mean() else 1.0
    return Gaps(results, _judge(gaps.mean(axis=0), slack.mean()), share, int(usable.sum()))


def pooled(first: Array, second: Array) -> Array:
    """Stack two truths. Lists may differ in width, and are padded with -1."""
    width = max(first.shape[1], second.shape[1])
    return np.vstack(
        [
            np.pad(part, ((0, 0), (0, width - part.shape[1])), constant_values=-1)
            for part in (first, second)
        ]
    )


def _whole_units(groups: Groups, size: int) -> Array | None:
    """The units that the split mostly kept whole: blocks of time, groups or times; or None.

    The first `size` rows are public. A unit that has rows in both parts becomes two.
    """
    for units in (groups.units(), groups.codes()):
        in_both = np.intersect1d(units[:size], units[size:])
        if np.isin(units, in_both).mean() < 0.5:
            return Groups(2 * units + (np.arange(len(units)) < size)).codes()
    return None


def _deal(
    units: Array, size: int, *, strata: Array | None, deals: int, seed: int
) -> tuple[Resamples, Resamples]:
    """The public and the private part of each deal. The first `size` rows were public."""
    rng, count = np.random.default_rng(seed), int(units.max()) + 1
    public = np.zeros(count, dtype=bool)
    public[units[:size]] = True
    strata = np.zeros(count, dtype=bool) if strata is None else strata
    members = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]
    bits = np.empty((deals, -(-count // 8)), dtype=np.uint8)
    for deal in bits:
        for stratum in members:
            # NumPy shuffles items of this size fastest.
            public[stratum] = rng.permutation(public[stratum].astype(np.intp))
        deal[:] = np.packbits(public)
    return (
        Resamples(units, deals, lambda some: np.unpackbits(bits[some], axis=1, count=count)),
        Resamples(units, deals, lambda some: np.unpackbits(~bits[some], axis=1, count=count)),
    )


def _judge(gaps: Array, slack: float) -> Gap:
    observed, chance = float(gaps[0]) + 0.0, gaps[1:]
    low, high = np.quantile(chance, [TAIL, 1 - TAIL], method="weibull")
    return Gap(
        observed=observed,
        chance_low=float(low),
        chance_high=float(high),
        chance_size=float(np.abs(chance).mean()),
        p_value=float((gaps >= observed - slack).mean()),
        flattered=bool(observed > high + slack),
    )
