"""The sample of rows that is searched for leaks, and the `Answer` that must stay secret."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from scoring.metrics import Array
from scoring.tables.cells import numbers
from scoring.tables.repeats import value_codes

SAMPLE_ROWS = 5000
# A rare class adds up to this many of its rows to the sample.
CLASS_ROWS = 200
FEW_CLASSES = 20
FEWEST_ROWS = 20
NEIGHBOURS = 3
# An honest feature can be very good. A leak makes at most this share of the errors of guessing.
ERRORS_LEFT = 0.05


@dataclass(frozen=True)
class Answer:
    """A secret value for each of some rows, such as a target or Usage."""

    name: str
    cells: pa.Array
    codes: Array
    values: Array | None = None  # The cells as numbers, for a numeric answer.

    @classmethod
    def from_column(cls, name: str, column: pa.Array, *, numeric: bool = False) -> "Answer":
        return cls(name, column, value_codes(column), numbers(column) if numeric else None)

    @cached_property
    def distinct_count(self) -> int:
        return int(np.count_nonzero(np.bincount(self.codes)))

    @cached_property
    def as_numbers(self) -> Array:
        """The cells as numbers, even if they name classes."""
        return numbers(self.cells)

    @cached_property
    def neighbour_errors(self) -> int:
        return neighbour_errors(self.codes)

    def take(self, rows: Array) -> "Answer":
        values = None if self.values is None else self.values[rows]
        return Answer(self.name, self.cells.take(pa.array(rows)), self.codes[rows], values)


def neighbour_errors(codes: Array) -> int:
    """How many rows get the wrong label from a majority vote of their neighbours in this order."""
    ring = np.concatenate([codes[-NEIGHBOURS:], codes, codes[:NEIGHBOURS]]).astype(np.int32)
    starts = [start for start in range(2 * NEIGHBOURS + 1) if start != NEIGHBOURS]
    around = np.array([ring[start : start + len(codes)] for start in starts])
    most = (around[:, None] == around[None]).sum(axis=0, dtype=np.int8).max(axis=0)
    return int(((around == codes).sum(axis=0, dtype=np.int8) < most).sum())


def sample_rows(strata: Array) -> Array:
    """A bounded sample of the rows in random order, with enough of each rare class in it."""
    rng = np.random.default_rng(0)
    order = rng.permutation(len(strata))
    chosen = np.arange(len(order)) < SAMPLE_ROWS
    if len(classes := pd.unique(strata)) <= FEW_CLASSES:
        shuffled = strata[order]
        for code in classes:
            chosen[np.flatnonzero(shuffled == code)[:CLASS_ROWS]] = True
    return rng.permutation(order[chosen])
