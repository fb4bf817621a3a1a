"""How many draws come before a place in a sorted list of rows, in many resamples at once.

A metric that depends on an order sorts its rows once, and needs only these totals of a resample.
Counts and totals have a column for each resample, as in `Sample.by_row`.
"""

import numpy as np

from scoring.metrics.samples import Array

# NumPy's cumsum adds one number at a time. Adding whole arrays is ten times as fast, so the lists
# are cut into stretches of this length, which are all summed side by side.
_STRETCH = 16


class RunningTotals:
    """For each of `lengths`, the draws of that many rows from the start of a list.

    `rows` is one list of row numbers. Or it has several lists, as its rows, and `lists` says which
    one each length is for.
    """

    def __init__(self, rows: Array, lengths: Array, *, lists: Array | int = 0) -> None:
        rows = np.atleast_2d(rows)
        stretch = min(_STRETCH, rows.shape[1]) or 1
        padded = np.pad(rows.astype(np.int32), ((0, 0), (0, -rows.shape[1] % stretch)))
        # Its axes are the place in a stretch, the list, and the stretch.
        self._rows = padded.reshape(len(rows), -1, stretch).transpose(2, 0, 1).copy()
        stretches, places = np.divmod(lengths.astype(np.int32) - 1, stretch)
        cells = (places * len(rows) + lists) * self._rows.shape[2] + stretches
        self._cells = np.where(lengths > 0, cells, self._rows.size).astype(np.int32)

    def __call__(self, counts: Array) -> Array:
        cells = np.empty((self._rows.size + 1, counts.shape[1]), counts.dtype)
        cells[-1] = 0  # The total of no rows.
        totals = cells[:-1].reshape(*self._rows.shape, counts.shape[1])
        counts.take(self._rows, axis=0, out=totals, mode="clip")  # "raise" would copy `out`.
        for place in range(1, len(totals)):
            totals[place] += totals[place - 1]
        if totals.shape[2] > 1:
            totals[:, :, 1:] += totals[-1, :, :-1].cumsum(axis=1, dtype=counts.dtype)
        return cells.take(self._cells, axis=0)


def draws_of(rows: Array) -> RunningTotals:
    """A single total, of all these rows."""
    return RunningTotals(rows, np.array([len(rows)]))


def draws_below(
    values: Array, rows: Array, limits: Array, *, or_equal: bool = False
) -> RunningTotals:
    """For each limit, the draws of the `rows` with a lower value. They are sorted by value."""
    lengths = np.searchsorted(values[rows], limits, side="right" if or_equal else "left")
    return RunningTotals(rows, lengths)


def sum_of_products(first: Array, second: Array) -> Array:
    """For each resample, the sum over the rows of the two arrays' product."""
    return np.asarray(np.einsum("nr,nr->r", first, second, dtype=np.float64))
