"""Detects masks or boxes copied in another notation: with confidences, brackets or other runs."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.leaks.sample import ERRORS_LEFT
from scoring.tables.cells import matches

_SHAPE = r"^(\S+\s+)?(-?\d[\d.]*\s+){3,}"
_RUNS = r"^\d{1,13}( +\d{1,13})+$"
_NUMBER = re.compile(r"\d+\.?\d*")
_ROWS_JUDGED, _CHARACTERS_JUDGED = 200, 2_000
_FEWEST_ROWS = 10
_MOST_BY_CHANCE = 0.3


def repeats_shapes(cells: pa.Array, labels: pa.Array) -> bool:
    """Whether nearly every cell has the numbers of its row's label or, as a mask, its area."""
    rows = np.flatnonzero(matches(labels, _SHAPE) & matches(cells, r"\d"))[:_ROWS_JUDGED]
    if len(rows) < _FEWEST_ROWS:
        return False
    cells, labels = cells.take(rows), labels.take(rows)
    if _are_nested(_numbers(cells), _numbers(labels)):
        return True
    are_runs = matches(cells, _RUNS).all() and matches(labels, _RUNS).all()
    return bool(are_runs) and _are_nested(_areas(cells), _areas(labels))


def _areas(masks: pa.Array) -> list[set[float]]:
    """Each mask's area: the sum of every second number, in either notation and pixel order."""
    return [{float(sum(map(int, text.split()[1::2])))} for text in masks.to_pylist()]


def _are_nested(in_cells: list[set[float]], true: list[set[float]]) -> bool:
    by_chance = _share_nested(in_cells, true[1:] + true[:1])
    return _share_nested(in_cells, true) >= 1 - ERRORS_LEFT and by_chance <= _MOST_BY_CHANCE


def _numbers(cells: pa.Array) -> list[set[float]]:
    """The numbers at the start of each cell, without a last one that may have been cut."""
    found = []
    for text in pc.utf8_slice_codeunits(cells, 0, _CHARACTERS_JUDGED).to_pylist():
        words = _NUMBER.findall(text)
        found.append({*map(float, words if len(text) < _CHARACTERS_JUDGED else words[:-1])})
    return found


def _share_nested(in_cells: list[set[float]], true: list[set[float]]) -> float:
    return float(np.mean([a <= b or b <= a for a, b in zip(in_cells, true, strict=True)]))
