"""Rows at the top or the foot of a table that are not examples: types, units and totals."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.tables.cells import EMPTY_OR_MISSING, numbers
from scoring.tables.header import HEAD_ROWS
from scoring.tables.table import Table

_EDGE = 3
_FEWEST_ROWS = 5
_FIGURE = re.compile(r"\W*\d[\d\W]*([eE][+-]?\d+)?")
_TYPE = re.compile(
    r"(u?int|float)\d*|integer|double|real|numeric|number|str|string|text|object|bool|boolean|cat"
    r"|category|categorical|nominal|factor|discrete|continuous|date|datetime|class|meta|:?-{3,}:?",
    re.IGNORECASE,
)
_TOTAL = re.compile(
    r"((grand|sub) ?)?(totals?|sum|mean|average|totale|totaal|summe|gesamt|suma|somme"
    r"|итого|合计|总计|合計)( général| general)?:?",
    re.IGNORECASE,
)


def with_odd_rows_emptied(table: Table, targets: Sequence[str]) -> Table:
    """Empty such rows and list them in `odd_rows`. The other rows keep their places."""
    cells, count = table.cells, len(table.cells)
    if count <= _EDGE + _FEWEST_ROWS:
        return table
    inner = cells.slice(_EDGE, min(HEAD_ROWS, count - _EDGE - 1))
    figures = [place for place, column in enumerate(inner.columns) if _holds_numbers(column)]
    labels = [cells[name] for name in map(table.find, targets) if name]
    odd = [
        row
        for start in (0, count - _EDGE)
        for row, values in enumerate(_rows(cells.slice(start, _EDGE)), start)
        if _describes_columns(cells, row, values, figures, labels)
        or _holds_totals(cells, row, values, figures)
    ]
    blank = pa.table([[""]] * cells.num_columns, names=cells.column_names) if odd else None
    for row in odd:
        cells = pa.concat_tables([cells[:row], blank, cells[row + 1 :]])
    return replace(table, cells=cells, odd_rows=tuple(odd))


def without_odd_rows(table: Table) -> Any:
    """The table's cells without its `odd_rows`."""
    cells = table.cells
    for row in reversed(table.odd_rows):
        cells = pa.concat_tables([cells[:row], cells[row + 1 :]])
    return cells


def _holds_numbers(column: Any) -> bool:
    filled = [cell for cell in column.to_pylist() if cell and cell not in EMPTY_OR_MISSING]
    return bool(filled) and sum(not _FIGURE.fullmatch(c[:100]) for c in filled) <= len(filled) // 10


def _rows(cells: Any) -> list[list[str]]:
    """The start of each cell in each row, with missing ones empty."""
    rows = zip(*(column.to_pylist() for column in cells.columns), strict=True)
    return [["" if cell in EMPTY_OR_MISSING else cell[:100] for cell in row] for row in rows]


def _is_unique(column: Any, row: int) -> bool:
    return bool(pc.sum(pc.equal(column, column[row])).as_py() == 1)


def _describes_columns(
    cells: Any, row: int, values: list[str], figures: list[int], labels: list[Any]
) -> bool:
    """Whether the row holds units or types: words in numeric columns, or only type names.

    A row that shares its label with another row is data.
    """
    words = [place for place in figures if values[place]]
    if any(_FIGURE.fullmatch(values[place]) for place in words):
        return False
    if any(column[row].as_py() and not _is_unique(column, row) for column in labels):
        return False
    if words:
        return all(_is_unique(cells.column(place), row) for place in words)
    return any(values) and all(map(_TYPE.fullmatch, filter(None, values)))


def _holds_totals(cells: Any, row: int, values: list[str], figures: list[int]) -> bool:
    """Whether the row holds totals: it has a caption such as “Total”, or its columns' sums."""
    filled = [place for place in figures if _FIGURE.fullmatch(values[place])]
    if not filled:
        return False
    first = next(place for place, value in enumerate(values) if value)
    if _TOTAL.fullmatch(values[first]) and _is_unique(cells.column(first), row):
        # If every row is named by a word, “mean” may be an ordinary name.
        if first in figures or not all(values) or "total" in values[first].lower():
            return True
        return any(_is_sum(cells.column(place), row) for place in filled)
    return row == len(cells) - 1 and all(_is_sum(cells.column(place), row) for place in filled)


def _is_sum(column: Any, row: int) -> bool:
    values = np.nan_to_num(numbers(pc.replace_substring(column, ",", ".")))
    total, others = values[row], np.delete(values, row)
    # A centred column adds up to 0, so a sum must also be larger than every other value.
    stands_out = abs(total) > np.abs(others).max() and np.count_nonzero(others) >= _FEWEST_ROWS
    return bool(stands_out and np.isclose(total, others.sum(), rtol=1e-6))
