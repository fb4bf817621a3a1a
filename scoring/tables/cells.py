"""Interprets the text of cells. Every function takes a whole column of strings."""

import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

MISSING = (
    *("?", "NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NAN", "-nan", "NaT", "null", "NULL", "Null"),
    *("#N/A", "#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", r"\N"),
)
# Put this among the spellings of a missing value to say that an empty cell is not missing.
KEEP_EMPTY = "(an empty cell is a value)"
EMPTY_OR_MISSING = frozenset(("", *MISSING))
_MISSING_CELLS = pa.array(sorted(EMPTY_OR_MISSING))
NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
# A number with a point or an exponent. One that starts like 007 is a code, and stays as it is.
_RESPELLABLE = r"^[+-]?(((0|[1-9]\d*)\.\d*|\.\d+)([eE][+-]?\d{1,3})?|[1-9]\d*[eE][+-]?\d{1,3})$"
_LARGEST_EXACT = 2.0**53
_BATCH_ROWS = 1000


def flags(booleans: Any) -> NDArray[np.bool_]:
    """An Arrow column of booleans as a numpy mask."""
    return np.asarray(booleans.to_numpy(zero_copy_only=False), dtype=np.bool_)


def matches(column: Any, pattern: str) -> NDArray[np.bool_]:
    return flags(pc.match_substring_regex(column, pattern))


def unchunked(column: Any) -> Any:
    """The column as one array, whether or not it came in chunks."""
    if not isinstance(column, pa.ChunkedArray):
        return column
    # Arrow would copy even a single chunk.
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def characters(array: Any) -> tuple[NDArray[np.uint8], NDArray[np.int32]]:
    """The bytes of one string array end to end, and the bounds of each cell within them."""
    if not len(array):
        return np.zeros(0, np.uint8), np.zeros(1, np.int32)
    if array.type != pa.string():
        array = array.cast(pa.string())
    _, offsets, data = array.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(array) + 1, 4 * array.offset)
    return np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]], bounds - bounds[0]


def positions(column: Any, among: Any) -> NDArray[np.int64]:
    """The index of each cell's first occurrence in `among`, or -1."""
    found = pc.index_in(column, value_set=among).fill_null(-1)
    return np.array(found.to_numpy(), dtype=np.int64)


def missing(column: Any, spellings: Sequence[str] | None = None) -> NDArray[np.bool_]:
    """Which cells hold no value: the empty ones, and NA, ?, null and the like. `None` is a value.

    `spellings` replace the usual ones. A number among them matches however it is written.
    """
    words = _MISSING_CELLS if spellings is None else pa.array(["", *spellings], pa.string())
    if spellings and KEEP_EMPTY in spellings:
        words = words.filter(pc.not_equal(words, ""))
    absent = flags(pc.is_in(column, value_set=words))
    if spellings and np.isfinite(codes := numbers(words)).any():
        return absent | np.isin(numbers(column), codes)
    return absent


def numbers(column: Any) -> NDArray[np.float64]:
    """The cells as numbers, with NaN for each that is not a finite number."""
    if (parsed := _parsed(column)) is None:
        is_number = matches(column, NUMBER)
        values = np.full(len(column), np.nan)
        if is_number.any():
            values[is_number] = pc.cast(column.filter(is_number), pa.float64())
    else:
        values = np.array(parsed, dtype=np.float64)
    values[np.isinf(values)] = np.nan
    return values


def only_numbers(column: Any) -> NDArray[np.float64] | None:
    """The cells as numbers, or None if one is not a finite number."""
    values = _parsed(column)
    return values if values is not None and np.isfinite(values).all() else None


def _parsed(column: Any) -> NDArray[np.float64] | None:
    try:
        for cell in column[:10].to_pylist():
            if cell is not None:
                float(cell)  # Fail early: Arrow continues, slowly, after a bad cell.
        return np.asarray(pc.cast(column, pa.float64()))
    except ValueError:
        return None


def number_text(values: Any) -> Any:
    """The shortest text that reads back as each float, with whole numbers written out."""
    wide = pc.cast(values, pa.float64())
    is_whole = pc.and_(pc.equal(pc.floor(wide), wide), pc.less(pc.abs(wide), _LARGEST_EXACT))
    integers = pc.cast(pc.if_else(is_whole, wide, 0.0), pa.int64())
    return pc.if_else(is_whole, pc.cast(integers, pa.string()), pc.cast(values, pa.string()))


def canonical(column: Any) -> Any:
    """One spelling for each value: 1.0 is 1 and 1e+05 is 100000; 007 and long ids stay exact."""
    column = _composed(unchunked(column))
    respellable = pc.match_substring_regex(column, _RESPELLABLE)
    if not pc.any(respellable).as_py():
        return column
    texts = column.filter(respellable)
    # Zeros are dropped from the text itself, because a float would round a long id.
    texts = pc.replace_substring_regex(texts, r"(\.\d*?)0+($|[eE])", r"\1\2")
    texts = pc.replace_substring_regex(texts, r"(\d)\.($|[eE])", r"\1\2")
    texts = pc.replace_substring_regex(texts, r"^[+-]?\.($|[eE].*)", "0")
    values = numbers(texts)
    digits = pc.replace_substring_regex(texts, r"^[+-]?[0.]*|\.|[eE].*", "")
    length = pc.binary_length(digits).to_numpy()
    exact = (length <= 15) & (np.abs(values) < _LARGEST_EXACT) & ((values != 0) | (length == 0))
    respelled = pc.if_else(pa.array(exact), number_text(pa.array(values)), texts)
    return pc.replace_with_mask(column, respellable, respelled.cast(column.type))


def _composed(array: Any) -> Any:
    """The cells with each accent joined to its letter. macOS stores the two apart."""
    if characters(array)[0].max(initial=0) <= 127:
        return array
    # In batches, since Python's texts take several times the memory of Arrow's.
    batches, changed = [], False
    for start in range(0, len(array), _BATCH_ROWS):
        batch = array.slice(start, _BATCH_ROWS)
        texts = batch.to_pylist()
        if (composed := [unicodedata.normalize("NFC", text) for text in texts]) != texts:
            batch, changed = pa.array(composed, array.type), True
        batches.append(batch)
    return pa.concat_arrays(batches) if changed else array


def hashes(column: Any) -> NDArray[np.int64]:
    """A code of 63 bits for each cell's value, which is the same in every file."""
    encoded = unchunked(column).dictionary_encode()
    distinct = canonical(encoded.dictionary).to_numpy(zero_copy_only=False)
    codes = pd.util.hash_array(distinct, categorize=False) >> np.uint64(1)
    return np.asarray(codes[encoded.indices.to_numpy()], dtype=np.int64)
