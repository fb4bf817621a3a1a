"""Cells that hold a list of items.

`separators` holds the characters between items. It is a space, or a mark from `MARKS` and a space,
or a mark alone if the items contain spaces.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from scoring.tables.cells import characters, hashes, matches, unchunked
from scoring.tables.lists import json_items

MARKS = {"|": "bars (|)", ";": "semicolons", ",": "commas"}
MAX_ITEMS = 1_000
# Replaces the spaces inside an item while the cell is split at white space.
_JOINER = "\x1f"
# Every row is padded to the longest list, at eight bytes an item.
_MAX_PLACES = 25_000_000
_BATCH_PLACES = 1_000_000


def find_separators(column: Any) -> str:
    """Detect the separators of these labels. A stray mark in space-separated lists is ignored."""
    for mark in MARKS:
        marked = matches(column, f"[{mark}]")
        spaced = matches(column, rf"[^\s{mark}]\s+[^\s{mark}]")
        if marked.sum() > (spaced & ~marked).sum():
            return mark if spaced.any() else f"{mark} "
    return " "


def join_lists(lists: Any, separator: str) -> pa.Array:
    """Cells that were lists in JSON or Parquet, with the separator between their items."""
    cells = (separator.join(filter(None, json_items(cell.as_py()))).strip() for cell in lists)
    return pa.array(cells, pa.string())


def join_label_lists(lists: Any) -> pa.Array:
    """Join the lists so that `find_separators` finds the same items again."""
    barred = join_lists(lists, "|")
    if not matches(barred, r"[\s;,]").any():
        return pc.replace_substring(barred, "|", " ")
    if find_separators(barred) == "|":
        return barred
    # Most lists are one item of several words. A trailing bar shows that it is one item.
    return pc.replace_substring_regex(barred, r"^[^|]+$", r"\0|")


def separator_name(separators: str) -> str:
    return " or ".join(MARKS.get(mark, "spaces") for mark in separators)


def space_separated(column: Any, separators: str) -> Any:
    """The cells with white space between their items, and none within one."""
    if separators == " ":
        return column
    mark = separators[0]
    if " " not in separators:
        column = pc.replace_substring_regex(column, rf"\s*[{mark}]\s*", mark)
        column = pc.replace_substring_regex(column, r"\s+", _JOINER)
    return pc.ascii_trim_whitespace(pc.replace_substring(column, mark, " "))


def all_items(column: Any, separators: str) -> Any:
    """The items of all cells, end to end."""
    items = pc.list_flatten(pc.ascii_split_whitespace(space_separated(column, separators)))
    return pc.replace_substring(items.filter(pc.not_equal(items, "")), _JOINER, " ")


def most_items(rows: int) -> int:
    """How many items one cell of a column with this many rows may hold."""
    return min(MAX_ITEMS, max(20, _MAX_PLACES // max(1, rows)))


def item_counts(column: Any) -> NDArray[np.int64]:
    """The number of items in each trimmed cell, found without building the lists."""
    counts = np.zeros(len(column), dtype=np.int64)
    row = 0
    for chunk in column.chunks if isinstance(column, pa.ChunkedArray) else [column]:
        data, bounds = characters(chunk)
        # The space, and tab to carriage return: what Arrow splits on.
        spaces = (data == 32) | ((data >= 9) & (data <= 13))
        gap_starts = np.append(spaces[1:] > spaces[:-1], [False, False])
        filled = np.diff(bounds) > 0
        inside = np.add.reduceat(gap_starts, bounds[:-1], dtype=np.int32)
        counts[row : row + len(chunk)] = (inside + 1) * filled
        row += len(chunk)
    return counts


def punctuated(column: Any) -> NDArray[np.bool_]:
    """Which `space_separated` cells still hold a mark or brackets, so that no item would match."""
    return matches(column, r"[,;|]|^[\[({].*[\])}]$")


def encode_items(column: Any, counts: NDArray[Any], *, ranking: bool) -> NDArray[np.int64]:
    """Each row's distinct item codes, padded with -1. In a `ranking` a repeat leaves a -1 gap."""
    width = max(1, int(counts.max(initial=0)))
    codes = np.full((len(column), width), -1, dtype=np.int64)
    for rows in _batches(len(column), width):
        block = codes[rows]
        block[np.arange(width) < counts[rows, None]] = _item_codes(unchunked(column[rows]))
        order = np.argsort(block, axis=1, kind="stable")
        ordered = np.take_along_axis(block, order, axis=1)
        again = (ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] >= 0)
        block[np.nonzero(again)[0], order[:, 1:][again]] = -1
        if again.any() and not ranking:
            block[:] = np.take_along_axis(block, np.argsort(block < 0, kind="stable"), axis=1)
    return codes


def _batches(rows: int, width: int) -> Iterator[slice]:
    step = max(1, _BATCH_PLACES // width)
    return (slice(start, start + step) for start in range(0, rows, step))


def _item_codes(column: Any) -> NDArray[np.int64]:
    items = pc.ascii_split_whitespace(column).flatten()
    return hashes(items.filter(pc.not_equal(items, "")))
