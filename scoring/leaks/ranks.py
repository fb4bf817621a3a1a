"""Sort keys for cells, and rank correlation."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.leaks.sample import FEWEST_ROWS
from scoring.metrics import Array
from scoring.tables.cells import numbers

RANK_CORRELATION = 0.995


def numbers_within(column: pa.Array) -> Array:
    """The number in “$1,200” or “img_0012.jpg”."""
    return numbers(pc.replace_substring_regex(column, r"\.\D.*$|\.$|[^\d.]", ""))


def text_ranks(column: pa.Array) -> Array:
    return np.asarray(pc.rank(column, tiebreaker="dense"))


def ranks(values: Array) -> Array:
    """Ranks from 1. Equal values share their mean rank, and NaN has none."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.where(np.isnan(values), np.nan, (counts.cumsum() - (counts - 1) / 2)[places])


def stable_order(values: Array) -> Array:
    """The rows by value, with equal ones in their own order and NaN last.

    Two of numpy's quick sorts take less than half the time of its stable one.
    """
    values = np.where(np.isnan(values), np.inf, values)
    order = values.argsort()
    ordered = values[order]
    keys = order.copy()
    keys[1:] += (ordered[1:] != ordered[:-1]).cumsum() << 32
    return np.sort(keys) & (2**32 - 1)


def correlation(first: Array, second: Array) -> float:
    varies = len(first) and np.ptp(first) and np.ptp(second)
    return float(np.corrcoef(first, second)[0, 1]) if varies else 0.0


def is_rank_correlated(values: Array, truth: Array) -> bool:
    """Whether the finite values have an almost perfect rank correlation with the truth."""
    known = np.isfinite(values)
    if known.sum() < FEWEST_ROWS:
        return False
    return abs(correlation(ranks(values[known]), ranks(truth[known]))) >= RANK_CORRELATION
