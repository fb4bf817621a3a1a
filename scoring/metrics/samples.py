"""Sums over resampled rows, as in a bootstrap.

A formula written with `Sample` computes both the plain score and the scores of resamples.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


class Sample:
    """R resamples of n rows. `counts` is (R, n): how often each row is drawn.

    Values are (n,), or (R, n) where they differ between resamples. Results have R rows.
    """

    def __init__(self, counts: Array) -> None:
        self.counts: Array = np.asarray(counts, dtype=np.float64)
        self.size: Array = self.counts.sum(axis=1)

    def total(self, values: Array) -> Array:
        # Not a matrix product: BLAS starts threads, which crawl when workers share the cores.
        totals: Array = np.einsum("...n,...n->...", self.counts, np.asarray(values, np.float64))
        return totals

    def mean(self, values: Array) -> Array:
        means: Array = self.total(values) / self.size
        return means

    def of(self, rows: Array) -> Array:
        """The columns of `counts` for these rows, in this order."""
        return np.take(self.counts, rows, axis=1)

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


def ratio(above: Array, below: Array, *, otherwise: float = 0.0) -> Array:
    """Divide, giving `otherwise` where the divisor is 0."""
    out = np.full(np.broadcast_shapes(above.shape, below.shape), otherwise)
    np.divide(above, below, out=out, where=below != 0)
    return out


def dense_ranks(values: Array) -> Array:
    """Each value's rank among the distinct values, from 0."""
    return np.asarray(np.unique(values, return_inverse=True)[1], np.int64)


def running_totals(counts: Array) -> Array:
    """Column i holds the sum of the first i columns, so there is one column more."""
    totals = np.zeros((len(counts), counts.shape[1] + 1))
    np.cumsum(counts, axis=1, out=totals[:, 1:])
    return totals
