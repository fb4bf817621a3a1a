"""Finding the header among the first rows, and naming the columns."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from scoring.tables.cells import NUMBER
from scoring.tables.table import folded

HEAD_ROWS = 60
_ROWS_SEARCHED = 1000
INDEX_NAME = "row_index"

Rows = Sequence[Sequence[str]]


def is_number(cell: str) -> bool:
    return re.match(NUMBER, cell[:100].replace(",", ".")) is not None


def usual_width(rows: Rows) -> tuple[int, int]:
    """The commonest number of cells in a row, and how many rows have it."""
    widths = Counter(len(row) for row in rows)
    return max(widths.items(), key=lambda item: (item[1], item[0]), default=(0, 0))


def expected_names(row: Sequence[str], expect: Sequence[str]) -> int:
    wanted = {folded(name) for name in expect}
    if not wanted:
        return 0
    # Skip cells that start like numbers: folding is slow, most cells of a wide table are numbers,
    # and folding does not change a number's first character.
    other_starts = set("-0123456789") - {name[:1] for name in wanted}
    return len(wanted & {folded(cell) for cell in set(row) if cell[:1] not in other_starts})


def find_header(rows: Rows, expect: Sequence[str]) -> int:
    """Which of these non-empty rows is the header. Those above it are titles and notes."""
    used = Counter(place for row in rows[len(rows) // 2 :] for place in _filled_columns(row))
    width = len(used) if len({len(row) for row in rows}) == 1 else _typical_fill(rows)
    wide = [number for number, row in enumerate(rows) if _is_wide_enough(row, width)] or [0]
    if expect:
        hits = [(expected_names(row, expect), number in wide) for number, row in enumerate(rows)]
        best = hits.index(max(hits))
        if hits[best][0] > 1 or (hits[best] == (1, True) and not _has_number(rows[best])):
            return best
    for number in wide:
        if _names_given(rows[number]) >= width:
            # A row that leaves columns unnamed is a title only if a proper header follows.
            has_numbers_below = any(map(_has_number, rows[number + 1 :]))
            return number if has_numbers_below and not _has_number(rows[number]) else wide[0]
    return wide[0]


def _filled_columns(row: Sequence[str]) -> list[int]:
    return [place for place, cell in enumerate(row) if cell]


def _typical_fill(rows: Rows) -> int:
    fills = sorted(len(_filled_columns(row)) for row in rows)
    return fills[len(fills) * 3 // 4]


def _has_number(row: Sequence[str]) -> bool:
    return any(map(is_number, row))


def _names_given(row: Sequence[str]) -> int:
    """How many columns the row would name, counting the blank over a saved index."""
    return len(_filled_columns(row)) + (len(row) > 1 and not row[0] and bool(row[1]))


def _is_wide_enough(row: Sequence[str], width: int) -> bool:
    is_comment = row[0].startswith("# ") and len(row) != width
    return _names_given(row) > width / 2 and not is_comment


def looks_like_data(cells: Any) -> bool:
    """Whether a table's header is really its first row: numbers, and words that recur below."""
    names = cells.column_names
    words = [place for place, name in enumerate(names) if not is_number(name)]
    if not words:
        # A frame without names is saved with 0, 1, 2 as its header.
        return bool(names != [str(place) for place in range(len(names))])
    return len(words) < len(names) and any(
        names[place] in cells.column(place)[:HEAD_ROWS].to_pylist() for place in words
    )


def headings_among_values(cells: Any) -> list[str]:
    """The column names that recur as values of their own column.

    Empty if a column of numbers under a word shows that the first line is a real header.
    """
    names, first = cells.column_names, cells[:_ROWS_SEARCHED]
    found = []
    for name, column in zip(names, first.columns, strict=True):
        values = set(column.to_pylist()) - {""}
        if not is_number(name) and 2 * sum(map(is_number, values)) > len(values):
            return []
        if name in values:
            found.append(name)
    return found


def only_categories(cells: Any) -> bool:
    """Whether each of several columns repeats a few values: none holds ids or free text."""
    first = cells[:_ROWS_SEARCHED]
    return first.num_columns > 1 and all(
        2 * len(column.unique()) <= len(column) for column in first.columns
    )


def column_names(header: Sequence[str]) -> list[str]:
    """The header, with a unique name made up for each blank."""
    taken = {folded(name) for name in header}
    names = []
    for place, name in enumerate(header):
        if not name:
            name = INDEX_NAME if place == 0 else f"column_{place + 1}"
            copy = 2
            stem = name
            while folded(name) in taken:
                name, copy = f"{stem}_{copy}", copy + 1
            taken.add(folded(name))
        names.append(name)
    return names
