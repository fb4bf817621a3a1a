"""Cells that hold a list of items, separated by spaces."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from scoring.cells import canonical, characters, matches, whole

MAX_ITEMS = 1_000
# Every row is padded to the longest list, at eight bytes a place.
_MAX_PLACES = 25_000_000
_BATCH_PLACES = 1_000_000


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
    """Lists written as `[1, 2]` or `a|b`, whose items would silently match nothing."""
    return matches(column, r"[,;|]|^[\[({].*[\])}]$")


def encode_items(column: Any, counts: NDArray[Any]) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Each row's distinct item codes, padded with -1, and which rows named an item twice."""
    width = max(1, int(counts.max(initial=0)))
    codes = np.full((len(column), width), -1, dtype=np.int64)
    repeats = np.zeros(len(column), dtype=np.bool_)
    for rows in _batches(len(column), width):
        block = codes[rows]
        block[np.arange(width) < counts[rows, None]] = _hashes(whole(column[rows]))
        order = np.argsort(block, axis=1, kind="stable")
        ordered = np.take_along_axis(block, order, axis=1)
        again = (ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] >= 0)
        repeats[rows] = again.any(axis=1)
        if again.any():
            block[np.nonzero(again)[0], order[:, 1:][again]] = -1
            block[:] = np.take_along_axis(block, np.argsort(block < 0, kind="stable"), axis=1)
    return codes, repeats


def _batches(rows: int, width: int) -> Iterator[slice]:
    step = max(1, _BATCH_PLACES // width)
    return (slice(start, start + step) for start in range(0, rows, step))


def _hashes(column: Any) -> NDArray[np.int64]:
    items = pc.ascii_split_whitespace(column).flatten()
    encoded = items.filter(pc.not_equal(items, "")).dictionary_encode()
    distinct = canonical(encoded.dictionary).to_numpy(zero_copy_only=False)
    hashes = pd.util.hash_array(distinct, categorize=False) >> np.uint64(1)
    return np.asarray(hashes[encoded.indices.to_numpy()], dtype=np.int64)
