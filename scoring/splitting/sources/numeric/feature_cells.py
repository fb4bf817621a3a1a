"""Numbered features as cells: a column for each, or one column for all if they are very many."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.metrics import Array
from scoring.splitting.plan import Plan
from scoring.tables.cells import unchunked
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import size
from scoring.tables.numpy_arrays import CELL_BYTES, texts_of
from scoring.tables.table import MAX_ROW_BYTES, MAX_TABLE_BYTES

PACKED = "features"
_PREFIX = "x_"
MOST_COLUMNS, MOST_CELLS = 4_096, 64_000_000
# Sparse rows are written out if the table is small, or has at most this many cells for each value.
_FEW_CELLS, _CELLS_PER_VALUE = 1_000_000, 50
_BATCH_BYTES, _BATCH_CELLS = 2**23, 2**21

Columns = dict[str, Any]


def fits_columns(rows: int, width: int, max_bytes: int) -> bool:
    return width <= MOST_COLUMNS and rows * width <= min(MOST_CELLS, max_bytes // CELL_BYTES)


def released_features(cells: pa.Table, plan: Plan | None) -> Columns:
    """The cells of train.csv or test.csv without the ids, the labels and the weights."""
    assert plan
    names = cells.column_names[0 if plan.keep_ids else 1 :]
    others = {name.casefold() for name in (*plan.targets, plan.weight or "")}
    return {
        name: cells[name]
        for name in names
        if name not in others and (name == PACKED or name.removeprefix(_PREFIX).isdigit())
    }


def dense_columns(parts: Sequence[Array], *, packed: bool, max_bytes: int) -> Columns:
    """The rows of these arrays, each flattened with its last axis running fastest."""
    width = math.prod(parts[0].shape[1:])
    step = max(1, _BATCH_CELLS // width)
    flat = [part.reshape(len(part), width) for part in parts]
    if not packed:
        columns = ([texts_of(part[:, n]).fill_null("") for part in flat] for n in range(width))
        return {f"{_PREFIX}{n}": pa.chunked_array(chunks) for n, chunks in enumerate(columns)}
    chunks, total = [], 0
    for batch in (part[n : n + step] for part in flat for n in range(0, len(part), step)):
        values = texts_of(batch.ravel()).fill_null("nan")
        chunks.append(_joined(values, np.arange(len(batch) + 1) * width))
        total += chunks[-1].nbytes
        _require_room(chunks[-1], total, max_bytes)
    return {PACKED: pa.chunked_array(chunks)}


def dense_rows(
    features: Columns, count: int, shape: tuple[int, ...], dtype: np.dtype[Any]
) -> Array:
    """The array that these columns hold, whose rows have this shape unless some are left out."""
    width = math.prod(shape) if PACKED in features else len(features)
    rows = np.empty((count, width), dtype)
    if PACKED in features:
        step = max(1, _BATCH_CELLS // width)
        for start in range(0, count, step):
            values = pc.list_flatten(pc.split_pattern(features[PACKED][start : start + step], " "))
            rows[start : start + step] = values_of(values, dtype).reshape(-1, width)
    else:
        for place, column in enumerate(features.values()):
            rows[:, place] = values_of(column, dtype)
    return rows.reshape(count, *shape) if width == math.prod(shape) else rows


def values_of(cells: Any, dtype: np.dtype[Any]) -> Array:
    """The values from which `texts_of` has made these cells. Texts are as long as they need be."""
    if dtype.kind in "US":
        texts = np.array(cells.to_pylist(), str)
        return texts if dtype.kind == "U" else np.char.encode(texts)
    if dtype.kind == "M":
        return np.array(cells.to_pylist(), dtype)
    if dtype.kind != "f":
        return np.asarray(cells.cast(pa.from_numpy_dtype(dtype.newbyteorder("="))), dtype)
    filled = pc.if_else(pc.equal(cells, ""), "nan", cells)
    return np.asarray(filled.cast(pa.float64() if dtype.itemsize > 4 else pa.float32()), dtype)


@dataclass(frozen=True)
class Entries:
    """The values in some sparse rows, each with its row and its feature's number."""

    count: int
    rows: Array
    features: Array
    values: pa.Array

    @classmethod
    def from_texts(cls, texts: Any) -> "Entries":
        """From rows such as “3:1 17:0.5”."""
        texts = unchunked(texts)
        spaced = pc.replace_substring(pc.if_else(pc.equal(texts, ""), None, texts), ":", " ")
        words = pc.split_pattern(spaced, " ")
        flat, places = words.flatten(), np.arange(0, len(words.flatten()), 2)
        rows = pc.list_parent_indices(words).to_numpy()[::2]
        features = flat.take(places).cast(pa.int64()).to_numpy()
        return cls(len(texts), rows, features, flat.take(places + 1))

    def texts(self) -> Any:
        numbers = pa.array(self.features).cast(pa.string())
        pairs = pc.binary_join_element_wise(numbers, self.values, ":")
        return _joined(pairs, np.searchsorted(self.rows, np.arange(self.count + 1)))

    def rows_with_repeats(self) -> Array:
        if ((np.diff(self.features) > 0) | (np.diff(self.rows) > 0)).all():
            return self.rows[:0]
        features = self.features[np.lexsort((self.features, self.rows))]
        return np.asarray(self.rows[1:][(np.diff(features) == 0) & (np.diff(self.rows) == 0)])


def in_batches(texts: Any) -> Iterator[tuple[int, Entries]]:
    """Sparse rows a few megabytes at a time, each batch with the number of its first row."""
    reached = np.cumsum(np.asarray(pc.binary_length(texts)), dtype=np.int64) // _BATCH_BYTES
    starts = np.flatnonzero(np.diff(reached, prepend=-1)).tolist()
    for start, end in pairwise([*starts, len(texts)]):
        yield start, Entries.from_texts(texts[start:end])


def sparse_columns(texts: Any, max_bytes: int) -> Columns:
    """A column for each feature that occurs, if that table is not too large or too empty."""
    _require_room(texts, texts.nbytes, max_bytes)
    used, values = np.zeros(0, np.int64), 0
    for _, entries in in_batches(texts):
        used, values = np.union1d(used, entries.features), values + len(entries.rows)
        if not fits_columns(len(texts), len(used), max_bytes):
            return {PACKED: texts}
    if len(texts) * len(used) > max(_FEW_CELLS, _CELLS_PER_VALUE * values):
        return {PACKED: texts}
    chunks: list[list[Any]] = [[] for _ in used]
    for _, entries in in_batches(texts):
        places = np.zeros((len(used), entries.count), np.int32)
        own = np.arange(len(entries.rows)) + 1
        places[np.searchsorted(used, entries.features), entries.rows] = own
        known = pa.concat_arrays([pa.array(["0"]), entries.values])
        for column, row in zip(chunks, places, strict=True):
            column.append(known.take(row))
    return {f"{_PREFIX}{n}": pa.chunked_array(one) for n, one in zip(used, chunks, strict=True)}


def sparse_rows(features: Columns, count: int) -> Any:
    """The rows that these columns hold, such as “3:1 17:0.5”.

    The first row has the first and the last feature even if they are 0, since loaders take the
    numbering and the width of a file from what it has.
    """
    if PACKED in features or not features:
        return features.get(PACKED, pa.repeat("", count))
    rows, numbers, values = [], [], []
    for place, (name, column) in enumerate(features.items()):
        kept = np.array(pc.not_equal(column, "0"))
        kept[0] |= place in (0, len(features) - 1)
        rows.append(np.flatnonzero(kept).astype(np.int32))
        numbers.append(np.full(len(rows[-1]), int(name.removeprefix(_PREFIX))))
        values.append(unchunked(column.filter(kept)))
    order = np.argsort(found := np.concatenate(rows), kind="stable")
    texts = pa.concat_arrays(values).take(order)
    return Entries(count, found[order], np.concatenate(numbers)[order], texts).texts()


def _joined(words: Any, bounds: Array) -> Any:
    return pc.binary_join(pa.ListArray.from_arrays(pa.array(bounds, pa.int32()), words), " ")


def _require_room(cells: Any, total: int, max_bytes: int) -> None:
    if total > (room := min(max_bytes, MAX_TABLE_BYTES - 1)):
        raise InvalidFile(
            f"As a table, the examples are over the limit of {size(room)}. Use fewer or smaller "
            "examples, or a smaller type of number."
        )
    if (pc.max(pc.binary_length(cells)).as_py() or 0) > MAX_ROW_BYTES // 2:
        raise InvalidFile(
            f"As text, an example is over the limit of {size(MAX_ROW_BYTES // 2)}. Save each as a "
            "file of its own, in a folder for each class."
        )
