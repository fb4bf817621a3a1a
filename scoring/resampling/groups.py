"""Which rows are drawn together, because they are not independent of each other."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from scoring.metrics import Array

_MOST_BLOCKS = 50


@dataclass(frozen=True)
class Groups:
    """A label for each row: its group or, with `in_time`, a time that sorts earliest first."""

    labels: Array
    in_time: bool = False

    def take(self, rows: Array) -> Self:
        return replace(self, labels=self.labels[rows])

    def codes(self) -> Array:
        """The labels, numbered from 0 in their order."""
        return np.unique(self.labels, return_inverse=True)[1]

    def units(self) -> Array:
        """Each row's group or block of time, numbered from 0. Units count as independent.

        Blocks are few and long. Short ones would miss slow changes, whereas the error from having
        few units is known, and `levels.widened` corrects it.
        """
        codes = self.codes()
        if not self.in_time:
            return codes
        sizes = np.bincount(codes)
        blocks = min(_MOST_BLOCKS, max(8, round(len(sizes) ** (1 / 3))))
        if len(sizes) <= blocks:
            return codes
        block = (sizes.cumsum() - sizes / 2) * blocks // len(codes)
        return np.unique(block, return_inverse=True)[1][codes]


def units_of(groups: Groups | None, rows: int) -> Array:
    """Each row's unit. Without groups, every row is one."""
    if groups is None:
        return np.arange(rows)
    if len(groups.labels) != rows:
        raise ValueError(f"{len(groups.labels)} group labels do not fit {rows} rows.")
    return groups.units()


def effective_count(units: Array) -> float:
    """How many units of equal size these are worth (Kish's formula), but at least 2."""
    return max(2.0, len(units) ** 2 / float((np.bincount(units) ** 2).sum()))
