"""Sums over resampled rows, as in a bootstrap.

A formula written with `Sample` computes both the plain score and the scores of resamples.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


class Sample:
    """R resamples of n rows. `counts` is (R, n): how often each row is drawn.

    Values are (n,), or (R, n) where they differ between resamples. Results have R rows.
    """

    def __init__(self, counts: Array) -> None:
        self._given = np.asarray(counts)
        self.size: Array = self._given.sum(axis=1, dtype=np.float64)

    @cached_property
    def counts(self) -> Array:
        return np.asarray(self._given, dtype=np.float64)

    def by_row(self, *, repeats: int = 1) -> Array:
        """The counts as (n, R), for `RunningTotals` of lists that hold a row up to `repeats` times.

        Whole counts get the smallest unsigned type that holds such totals, which is the fastest.
        """
        are_whole = self._given.dtype.kind != "f"
        kind = np.min_scalar_type(int(self.size.max()) * repeats) if are_whole else np.float64
        return np.ascontiguousarray(self._given.T, kind)

    def total(self, values: Array) -> Array:
        # Not a matrix product: BLAS starts threads, which crawl when workers share the cores.
        totals: Array = np.einsum("...n,...n->...", self.counts, np.asarray(values, np.float64))
        return totals

    def mean(self, values: Array) -> Array:
        means: Array = self.total(values) / self.size
        return means

    def of(self, rows: Array) -> Array:
        """The columns of `counts` for these rows, in this order."""
        return np.take(self._given, rows, axis=1).astype(np.float64, copy=False)

    def tally(self, codes: Array, kinds: int) -> Array:
        """How often each code from 0 to `kinds` - 1 is drawn: (R, kinds)."""
        cells = codes + kinds * np.arange(len(self.counts))[:, None]
        tallies = np.bincount(cells.ravel(), self.counts.ravel(), kinds * len(self.counts))
        return tallies.reshape(-1, kinds)

    def centred(self, values: Array) -> Array:
        """Values minus each resample's mean: (R, n), exactly 0 if all drawn values are equal."""
        drawn = values[self.counts.argmax(axis=1)]
        shifted: Array = values - drawn[:, None]
        shifted -= self.mean(shifted)[:, None]
        return shifted


class Once(Sample):
    """The plain sample, which draws each of n rows once."""

    def __init__(self, rows: int) -> None:
        self._given = np.broadcast_to(np.uint8(1), (1, rows))
        self.counts = np.broadcast_to(1.0, (1, rows))
        self.size = np.array([float(rows)])

    def total(self, values: Array) -> Array:
        if values.dtype == np.bool_:
            return np.array([float(np.count_nonzero(values))])
        return np.array([values.sum(dtype=np.float64)])

    def of(self, rows: Array) -> Array:
        return np.ones((1, len(rows)))

    def tally(self, codes: Array, kinds: int) -> Array:
        return np.bincount(codes, minlength=kinds).astype(np.float64)[None]


# Gives the score of each resample; NaN for those that are undefined.
Scorer: TypeAlias = Callable[[Sample], Array]


def ratio(above: Array, below: Array, *, otherwise: float = 0.0) -> Array:
    """Divide, giving `otherwise` where the divisor is 0."""
    out = np.full(np.broadcast_shapes(above.shape, below.shape), otherwise)
    np.divide(above, below, out=out, where=below != 0, dtype=np.float64)
    return out


def dense_ranks(values: Array) -> Array:
    """Each value's rank among the distinct values, from 0."""
    return np.asarray(np.unique(values, return_inverse=True)[1], np.int64)
