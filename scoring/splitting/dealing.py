"""Assigns single rows to parts of exact sizes, at random or stratified."""

from collections.abc import Sequence

import numpy as np

from scoring.metrics import Array
from scoring.tables.errors import InvalidFile

TRAIN, PUBLIC, PRIVATE = range(3)
# With up to this many classes, each class with three rows or more gets a row in every part.
FEW_CLASSES = 20


def part_sizes(rows: int, shares: Sequence[float]) -> Array:
    """The size of each part: as near its share as possible, at least 1, and `rows` in total."""
    exact = np.array(shares) / sum(shares) * rows
    sizes: Array = np.floor(exact).astype(np.int64)
    sizes[np.argsort(sizes - exact, kind="stable")[: rows - sizes.sum()]] += 1
    for part in np.flatnonzero(sizes == 0):
        sizes[sizes.argmax()] -= 1
        sizes[part] += 1
    return sizes


def deal_rows(
    strata: Array, classes: Array, shares: Sequence[float], rng: np.random.Generator
) -> Array:
    """Each row's part. Train gets a row of every class in each column of `classes`."""
    sizes, wanted = np.bincount(strata), part_sizes(len(strata), shares)
    tested = wanted[PUBLIC] + wanted[PRIVATE]
    if (sizes - 1).sum() < tested:
        raise _too_many_classes()
    test = _allot(sizes, tested, low=np.where(sizes >= 3, 2, 0), high=sizes - 1, rng=rng)
    parts = _assign_parts(strata, test, wanted[PUBLIC], rng)
    _bring_to_train(parts, classes, rng)
    return parts


def deal_test_rows(strata: Array, shares: Sequence[float], rng: np.random.Generator) -> Array:
    """PUBLIC or PRIVATE for each row, in these two shares."""
    return _assign_parts(strata, np.bincount(strata), part_sizes(len(strata), shares)[0], rng)


def _assign_parts(strata: Array, test: Array, public_rows: int, rng: np.random.Generator) -> Array:
    """Each row's part, given how many rows of each stratum are test rows."""
    both = (test >= 2).astype(np.int64)
    public = _allot(test, public_rows, low=both, high=test - both, rng=rng)
    counts = np.stack([np.bincount(strata) - test, public, test - public], axis=1)
    parts = np.empty(len(strata), np.int8)
    parts[_by_stratum(strata, rng)] = np.repeat(np.tile(np.arange(3), len(test)), counts.ravel())
    return parts


def deal_folds(strata: Array, folds: int, rng: np.random.Generator) -> Array:
    """Each row's fold, with the rows of each stratum spread evenly."""
    dealt = np.empty(len(strata), np.int64)
    dealt[_by_stratum(strata, rng)] = np.resize(rng.permutation(folds), len(strata))
    return dealt


def one_of_each(classes: Array, order: Array) -> Array:
    """For every class of every target, the first row in `order` that has it."""
    firsts = [order[np.unique(column[order], return_index=True)[1]] for column in classes.T]
    return np.unique(np.concatenate([order[:0], *firsts]))


def _by_stratum(strata: Array, rng: np.random.Generator) -> Array:
    shuffled = rng.permutation(len(strata))
    return shuffled[np.argsort(strata[shuffled], kind="stable")]


def _allot(sizes: Array, total: int, *, low: Array, high: Array, rng: np.random.Generator) -> Array:
    """Divide `total` in proportion to `sizes`, within `low` and `high` if that is possible."""
    if len(sizes) > FEW_CLASSES or low.sum() > total:
        low = np.zeros_like(sizes)
    if high.sum() < total:
        high = sizes
    below, above = 0.0, 1.0
    for _ in range(50):
        rate = (below + above) / 2
        enough = np.clip(rate * sizes, low, high).sum() >= total
        below, above = (below, rate) if enough else (rate, above)
    exact = np.clip(above * sizes, low, high)
    counts: Array = np.floor(exact).astype(np.int64)
    if short := total - counts.sum():
        # Round at random: rounding to the nearest would put every tiny class in the same part.
        fractions = exact - counts
        counts[rng.choice(len(sizes), short, replace=False, p=fractions / fractions.sum())] += 1
    return counts


def _bring_to_train(parts: Array, classes: Array, rng: np.random.Generator) -> None:
    """Swap a row of each class that train lacks with a row that train can spare."""
    in_train = parts == TRAIN
    if all(np.bincount(column, weights=in_train).all() for column in classes.T):
        return
    needed = one_of_each(classes, _by_stratum(parts != TRAIN, rng))
    incoming = needed[parts[needed] != TRAIN]
    spare = np.setdiff1d(np.flatnonzero(in_train), needed)
    if len(spare) < len(incoming):
        raise _too_many_classes()
    parts[rng.choice(spare, len(incoming), replace=False)] = parts[incoming]
    parts[incoming] = TRAIN


def _too_many_classes() -> InvalidFile:
    return InvalidFile(
        "The target has so many classes that train cannot hold an example of each. If it is a "
        "quantity, choose a metric for numbers. Otherwise merge or remove the rare classes, or "
        "give train a larger share."
    )
