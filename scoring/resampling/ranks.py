"""Which ranks are plausible for each team, from the differences between resampled scores."""

from collections.abc import Sequence

import numpy as np

from scoring.metrics import Array
from scoring.resampling.levels import LEVEL, NORMAL, TAIL, Z, spread, widened
from scoring.resampling.scores import Entry

# A resample that lacks an erratic team's worst rows pretends that such errors never happen. They
# have been seen, so this share of the team's deficit is kept in every resample.
_DEFICIT_KEPT = 0.15


def rank_intervals(
    entries: Sequence[Entry], *, units: float, numeric: bool
) -> list[tuple[int, int]]:
    """Each entry's best and worst plausible rank. All were scored on the same resamples.

    `units` is the effective number of units. Skewness is corrected only for a `numeric` target,
    whose errors can have a long tail. With classes, it mostly means that two files differ in few
    rows, which is no reason to be surer.
    """
    merits = np.array([entry.merit for entry in entries])
    draws = np.array([entry.draws for entry in entries])
    outclassed = _outclassed(entries, merits, draws)
    intervals = []
    for team, merit in enumerate(merits):
        leads, differences = merits - merit, draws - draws[team]
        errors = spread(differences)
        centred = differences - differences.mean(axis=1, keepdims=True)
        chance = centred / np.where(errors > 0, errors, 1)[:, None]
        if numeric:
            errors = errors / _skew_factors(leads, differences, chance, errors)
            chance = -chance  # A long tail towards larger leads cannot explain a lead by luck.
        settled = outclassed[team] | outclassed[:, team]
        rivals = ~settled & (errors > 0)
        near = rivals & (np.abs(leads) <= widened(Z, units) * errors)
        clear = settled | (np.abs(leads) > widened(_bound(near.sum()), units) * errors)
        best = 1 + int((clear & (leads > 0)).sum())
        if best > 1 and not outclassed[team].any():
            contenders = rivals & ~(clear & (leads < 0))
            luck = _greatest_luck(chance[contenders])
            if (leads <= widened(luck, units) * errors).all():
                best = 1
        # Teams that tie on every resample share a rank, and so can never push this one down.
        twins = int((~differences.any(axis=1)).sum()) - 1
        worst = len(merits) - int((clear & (leads < 0)).sum()) - twins
        intervals.append((best, max(worst, 1 + int((leads > 0).sum()))))
    return intervals


def _skew_factors(leads: Array, differences: Array, chance: Array, spreads: Array) -> Array:
    """By how much each standard error overstates the doubt about a lead.

    A few large errors widen the resampled differences on the side away from zero, which casts no
    doubt on who is ahead. So where the resamples themselves hardly ever undo a lead, their
    skewness is taken out by Hall's (1992) transformation.
    """
    factors = np.ones(len(leads))
    undone = (differences * np.sign(leads)[:, None] <= 0).mean(axis=1)
    steady = (undone <= TAIL) & (spreads > 0)
    shape = chance[steady]
    skewness = (shape * shape * shape).mean(axis=1)
    bend = np.maximum(skewness * leads[steady] / spreads[steady], 0) / 3
    factors[steady] += bend + bend**2 / 3
    return factors


def _bound(near: int) -> float:
    """The standard errors by which a rival must differ from a team with `near` close rivals.

    Among m equal teams, if a pair is wrongly separated in one direction with probability p, then
    2p(m - 1)/m of the intervals miss. So the bound runs from 1.64 for a pair to 1.96 for a crowd.
    """
    rivals = near + 1  # with the one that is being judged
    return NORMAL.inv_cdf(1 - TAIL * (rivals + 1) / rivals)


def _greatest_luck(chance: Array) -> float:
    """The lead, in standard errors, that the luckiest of these rivals has one time in forty.

    Of many equals one is always lucky, so only a greater lead rules out the first place.
    """
    return float(np.quantile(chance.max(axis=0, initial=0), 1 - TAIL))


def _outclassed(entries: Sequence[Entry], merits: Array, draws: Array) -> Array:
    """[team, rival]: whether an erratic team is surely behind.

    One wild error makes a standard error as large as the deficit, however large that is. But
    chance could then only make the team much worse, so it is judged by its best resamples.
    """
    lows = np.array([entry.low for entry in entries])
    behind = np.zeros((len(entries), len(entries)), dtype=bool)
    for team in np.flatnonzero([entry.erratic for entry in entries]):
        least_leads = np.quantile(draws - draws[team], 1 - LEVEL, axis=1)
        kept = _DEFICIT_KEPT * (merits - merits[team])
        behind[team] = (merits[team] < lows) & (kept > 0) & (least_leads + kept > 0)
    return behind
