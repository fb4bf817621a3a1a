"""Row weights, which are carried as the first column of the truth, whatever its type."""

from typing import Any

import numpy as np
import pyarrow as pa

from scoring.metrics import Array
from scoring.metrics.metric import LARGEST
from scoring.tables.cells import numbers
from scoring.tasks.reader import Reader

_WIDEST_RATIO = 1e30
_REPEATED_BYTES = 2**22


def read_weights(reader: Reader, name: str, column: Any) -> Array:
    return reader.numbers(name, column, 0, LARGEST, hint="A weight is a number of at least 0.")


def with_weights(labels: Array, weights: Array) -> Array:
    """Put the weights before the labels.

    Integer codes would be rounded in a float array, so beside them the weights' bits are stored as
    integers.
    """
    if labels.dtype.kind in "iu":
        return np.column_stack([weights.view(np.int64), labels.astype(np.int64)])
    return np.column_stack([weights, labels])


def weights_of(truth: Array) -> Array:
    """The weights, scaled so that the smallest positive one is 1: formulas treat them as counts."""
    first = truth[:, 0]
    weights = first.copy().view(np.float64) if first.dtype.kind == "i" else first.astype(np.float64)
    if not weights.any():
        return weights
    return np.asarray(weights / max(weights[weights > 0].min(), weights.max() / _WIDEST_RATIO))


def in_proportion(labels: pa.Table, column: Any) -> pa.Table:
    """The rows, each repeated in proportion to its weight, for code that takes no weights.

    An invalid weight counts as 0, because a ready split's train table is used as it was uploaded.
    """
    weights = np.nan_to_num(numbers(column)).clip(0, LARGEST)
    if not weights.any():
        return labels
    rows = len(labels) * max(1, _REPEATED_BYTES // max(1, labels.nbytes))
    # Rounding the running total keeps the many light rows from all being rounded to nothing.
    reached = np.round(weights.cumsum() / weights.sum() * rows).astype(np.int64)
    return labels.take(np.arange(len(labels)).repeat(np.diff(reached, prepend=0)))
