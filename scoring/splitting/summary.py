"""Describes the columns of a released table, for the competition's data page."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.metrics import Array
from scoring.tables.cells import missing, only_numbers

BARS = 10
_STEPS = np.linspace(0, 1, BARS + 1)
LABEL_LENGTH = 40

Bars = list[list[str | int]]


@dataclass(frozen=True)
class ColumnSummary:
    name: str
    kind: str  # "number", "text" or "empty"
    missing: int
    distinct: int
    summary: str
    bars: Bars  # [label, rows]: a histogram of numbers, or the commonest values


def summarize(name: str, column: pa.Array, absent_as: Sequence[str] | None = None) -> ColumnSummary:
    """`absent_as` replaces the usual spellings of a missing value."""
    rows, gaps = len(column), missing(column, absent_as)
    absent = int(gaps.sum())
    if absent == rows:
        return ColumnSummary(name, "empty", absent, 0, "No values.", [])
    column = column.filter(~gaps) if absent else column
    if (values := only_numbers(column)) is not None:
        return _summarize_numbers(name, values, absent)
    spellings, counts = pc.value_counts(column).flatten()
    counts = counts.to_numpy()
    if counts.max() == 1:
        return ColumnSummary(name, "text", absent, len(counts), "Every value differs.", [])
    commonest = np.argsort(-counts, kind="stable")[:BARS]
    bars: Bars = [[_short(spellings[place].as_py()), int(counts[place])] for place in commonest]
    value = f"“{bars[0][0]}”" if bars[0][0] else "the empty cell"
    sentence = f"The commonest value is {value} ({counts.max() / rows:.0%} of rows)."
    return ColumnSummary(name, "text", absent, len(counts), sentence, bars)


def _summarize_numbers(name: str, values: Array, absent: int) -> ColumnSummary:
    values = np.sort(values)
    starts = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
    distinct, low, high = len(starts), values[0], values[-1]
    median = values[len(values) // 2] / 2 + values[(len(values) - 1) // 2] / 2
    sentence = f"From {_number_text(low)} to {_number_text(high)}, median {_number_text(median)}."
    if distinct <= BARS:
        labels = [_number_text(value) for value in values[starts]]
    else:
        edges = np.sort(low * (1 - _STEPS) + high * _STEPS)
        starts = np.append(0, np.searchsorted(values, edges[1:-1]))
        labels = [" to ".join(ends) for ends in pairwise(map(_number_text, edges.tolist()))]
    counts = np.diff(starts, append=len(values)).tolist()
    bars: Bars = [[label, count] for label, count in zip(labels, counts, strict=True)]
    return ColumnSummary(name, "number", absent, distinct, sentence, bars)


def _number_text(value: float) -> str:
    return f"{value:.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.5g}"


def _short(text: str) -> str:
    return text if len(text) <= LABEL_LENGTH else text[: LABEL_LENGTH - 1] + "…"
