"""Assigns to parts the rows that must stay together: groups, repeats, and equal times."""

from collections.abc import Sequence

import numpy as np

from scoring.metrics import Array
from scoring.splitting.dealing import TRAIN, one_of_each, part_sizes

# A group with more than this share of the rows is placed before the small ones fill up the parts.
LARGE = 0.005
MOST_ATTEMPTS = 40
ROWS_FOR_ATTEMPTS = 400_000
SWAPS = 50
SWAP_CANDIDATES = 2000


def cut_in_order(times: Array, shares: Sequence[float]) -> Array:
    """Each row's part, earliest first. `times` counts from 0, with a distinct one for each part."""
    ends = np.bincount(times).cumsum()
    cuts = [-1]
    for done, wanted in enumerate(part_sizes(len(times), shares).cumsum()[:-1], start=1):
        nearest = int(np.abs(ends - wanted).argmin())
        cuts.append(min(max(nearest, cuts[-1] + 1), len(ends) - 1 - (len(shares) - done)))
    return np.searchsorted(cuts[1:], times)


def merge_groupings(first: Array, second: Array) -> Array:
    """The groups that result when rows which share a group in either grouping stay together."""
    leader = np.arange(first.max() + 1)
    while True:
        lowest = np.full(second.max() + 1, len(leader))
        np.minimum.at(lowest, second, leader[first])
        if (lowest[second] == leader[first]).all():
            return np.unique(leader[first], return_inverse=True)[1]
        np.minimum.at(leader, leader[first], lowest[second])
        while (leader[leader] != leader).any():
            leader = leader[leader]


def deal_groups(
    groups: Array, strata: Array, classes: Array, shares: Sequence[float], rng: np.random.Generator
) -> Array:
    """Each row's part, from the best of several random attempts. Needs a group for each part."""
    sizes, wanted = np.bincount(groups), part_sizes(len(groups), shares)
    stratum = np.full(len(sizes), strata.max())
    np.minimum.at(stratum, groups, strata)

    def attempt() -> Array:
        held = np.unique(groups[one_of_each(classes, rng.permutation(len(groups)))])
        rest = len(groups) - sizes[held].sum()
        if len(sizes) - len(held) < len(wanted) - 1 or rest < wanted[1:].sum() / 2:
            held = held[:0]
        parts = _first_deal(sizes, stratum, wanted, held, rng)
        free = rng.permutation(np.setdiff1d(np.arange(len(sizes)), held))[:SWAP_CANDIDATES]
        _fill_empty_parts(parts, sizes, len(wanted), free)
        for _ in range(SWAPS):
            if not _improve(parts, sizes, wanted, free):
                break
        return parts[groups]

    attempts = np.clip(ROWS_FOR_ATTEMPTS // len(groups), 1, MOST_ATTEMPTS)
    deals = (attempt() for _ in range(attempts))
    return min(deals, key=lambda parts: _faults(parts, strata, classes, wanted))


def _first_deal(
    sizes: Array, stratum: Array, wanted: Array, held: Array, rng: np.random.Generator
) -> Array:
    parts = np.full(len(sizes), -1)
    parts[held] = TRAIN
    room = wanted.copy()
    room[TRAIN] -= sizes[held].sum()
    large = np.flatnonzero((parts < 0) & (sizes > LARGE * sizes.sum()))
    for group in large[np.argsort(-sizes[large] * rng.uniform(0.5, 1, len(large)))]:
        fits = np.where(room >= sizes[group], room, 0)
        parts[group] = rng.choice(len(room), p=fits / fits.sum()) if fits.any() else room.argmax()
        room[parts[group]] -= sizes[group]
    small = _interleaved(np.flatnonzero(parts < 0), stratum, rng)
    if len(small):
        room = room.clip(min=0)
        ends = room.cumsum() / room.sum() * sizes[small].sum()
        parts[small] = np.searchsorted(ends[:-1], sizes[small].cumsum() - sizes[small] / 2)
    return parts


def _interleaved(groups: Array, stratum: Array, rng: np.random.Generator) -> Array:
    """The groups in a random order in which every stretch has each stratum in proportion."""
    groups = rng.permutation(groups)
    groups = groups[np.argsort(stratum[groups], kind="stable")]
    strata = stratum[groups]
    counts = np.bincount(strata)
    place = np.arange(len(groups)) - (counts.cumsum() - counts)[strata]
    return groups[np.argsort((place + rng.random(len(counts))[strata]) / counts[strata])]


def _fill_empty_parts(parts: Array, sizes: Array, count: int, free: Array) -> None:
    for empty in np.flatnonzero(np.bincount(parts, minlength=count) == 0):
        spare = free[np.bincount(parts)[parts[free]] > 1]
        parts[spare[sizes[spare].argmin()]] = empty


def _improve(parts: Array, sizes: Array, wanted: Array, free: Array) -> bool:
    """Make the move or swap that brings the parts' sizes nearest their shares, if any does."""
    excess = np.bincount(parts, weights=sizes) - wanted
    ranked = np.argsort(-excess, kind="stable")
    pairs = [(ranked[0], part) for part in ranked[:0:-1]]
    for full, short in pairs + [(part, ranked[-1]) for part in ranked[1:-1]]:
        gap = excess[full] - excess[short]
        give, take = free[parts[free] == full], free[parts[free] == short]
        if gap < 2 or not len(give):
            continue
        take = take[np.argsort(sizes[take], kind="stable")]
        offered = np.append(0, sizes[take])  # Taking nothing back is a plain move.
        nearest = np.searchsorted((offered[1:] + offered[:-1]) / 2, sizes[give] - gap / 2)
        moved = sizes[give] - offered[nearest]
        gain = moved * (gap - moved) * ((nearest > 0) | ((parts == full).sum() > 1))
        if gain[best := gain.argmax()] > 0:
            parts[give[best]] = short
            if nearest[best]:
                parts[take[nearest[best] - 1]] = full
            return True
    return False


def _faults(parts: Array, strata: Array, classes: Array, wanted: Array) -> tuple[float, ...]:
    """The faults of an assignment, as a sort key with the most serious kind first."""

    def table(codes: Array) -> Array:
        cells = np.bincount(codes * len(wanted) + parts, minlength=(codes.max() + 1) * len(wanted))
        return cells.reshape(-1, len(wanted))

    present = [table(column) > 0 for column in classes.T]
    by_stratum = table(strata)
    fair = by_stratum.sum(axis=1, keepdims=True) * wanted / wanted.sum()
    return (
        sum((seen.sum(axis=0) < 2).sum() for seen in present),
        sum((~seen[:, TRAIN]).sum() for seen in present),
        ((by_stratum.sum(axis=0) - wanted) ** 2).sum(),
        ((by_stratum - fair) ** 2 / (fair + 1)).sum(),
    )
