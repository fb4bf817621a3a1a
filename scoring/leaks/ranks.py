"""Sort keys for cells, and rank correlation."""

import numpy as np
import pandas as pd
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
    return pd.Series(values).rank().to_numpy()


def correlation(first: Array, second: Array) -> float:
    varies = len(first) and np.ptp(first) and np.ptp(second)
    return float(np.corrcoef(first, second)[0, 1]) if varies else 0.0


def is_rank_correlated(values: Array, truth: Array) -> bool:
    """Whether the finite values have an almost perfect rank correlation with the truth."""
    known = np.isfinite(values)
    if known.sum() < FEWEST_ROWS:
        return False
    return abs(correlation(ranks(values[known]), ranks(truth[known]))) >= RANK_CORRELATION
