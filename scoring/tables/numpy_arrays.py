"""NumPy's .npy, with each value as the text that a CSV would hold. Nothing is ever unpickled."""

import io
import math
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
import pyarrow as pa
from numpy.lib import format as npy
from numpy.typing import NDArray

from scoring.tables.errors import InvalidFile, refusing_damage
from scoring.tables.grid import Grid
from scoring.tables.messages import quoted
from scoring.tables.parquet import cell_texts, without_midnight
from scoring.tables.table import Limits

NUMPY = b"\x93NUMPY"
# The least memory that a cell of a table takes.
CELL_BYTES = 4
DAMAGED = "The array is damaged or incomplete. Save it again with numpy.save."
_LONGEST_HEADER = 2**16
_OBJECTS = (
    "The array holds Python objects, which only unpickling could read. Save it as numbers or "
    "texts, with .astype(float) or .astype(str)."
)


@dataclass(frozen=True)
class Header:
    shape: tuple[int, ...]
    by_columns: bool
    dtype: np.dtype[Any]


def shape_text(shape: tuple[int, ...]) -> str:
    return " × ".join(f"{size:,}" for size in shape) or "one value"


def read_header(stream: IO[bytes]) -> Header:
    with refusing_damage(DAMAGED):
        version, _ = npy.read_magic(stream)
        read = npy.read_array_header_1_0 if version == 1 else npy.read_array_header_2_0
        # NumPy would read a header of any stated length before it refuses it.
        stated = stream.read(2 if version == 1 else 4)
        if (length := int.from_bytes(stated, "little")) > _LONGEST_HEADER:
            raise InvalidFile(DAMAGED)
        header = io.BytesIO(stated + stream.read(length))
        try:
            shape, by_columns, dtype = read(header, max_header_size=_LONGEST_HEADER)
        except MemoryError:  # Python's parser says this of deep nesting.
            raise InvalidFile(DAMAGED) from None
        if version == 3 and dtype.names:  # It differs from version 2 only in its UTF-8.
            dtype.names = tuple(name.encode("latin-1").decode() for name in dtype.names)
    if min(shape, default=0) < 0:
        raise InvalidFile(DAMAGED)
    return Header(shape, by_columns, dtype)


def read_array(stream: IO[bytes], limits: Limits) -> NDArray[Any]:
    """The array, or only its first rows if the limits ask for that."""
    header = read_header(stream)
    shape, dtype = header.shape, header.dtype
    if dtype.hasobject:
        raise InvalidFile(_OBJECTS)
    limits.check_bytes(math.prod(max(size, 1) for size in shape) * max(dtype.itemsize, 1))
    if shape and limits.first is not None and not header.by_columns:
        shape = (min(shape[0], limits.first), *shape[1:])
    size = math.prod(shape) * dtype.itemsize
    with refusing_damage(DAMAGED):
        content = stream.read(size)
        if len(content) < size:
            raise InvalidFile(DAMAGED)
        if shape == header.shape and stream.read(1):
            raise InvalidFile("The file goes on after its array. Save one array in each file.")
        array = np.frombuffer(content, dtype).reshape(
            shape, order="F" if header.by_columns else "C"
        )
    return array[: limits.first] if shape else array


def read_npy(stream: IO[bytes], limits: Limits) -> Grid:
    return grid_of(read_array(stream, limits), limits)


def grid_of(array: NDArray[Any], limits: Limits) -> Grid:
    """The array as a table. A row's line is its number, counted from 1."""
    columns = columns_of(array, limits)
    texts = [pa.chunked_array([texts_of(column).fill_null("")]) for column in columns.values()]
    return Grid([name.strip() for name in columns], texts, range(1, len(array) + 1))


def columns_of(array: NDArray[Any], limits: Limits) -> dict[str, NDArray[Any]]:
    """The fields of a structured array, or a matrix's columns, numbered from 0 as pandas does."""
    names = array.dtype.names
    if array.ndim not in ((1,) if names else (1, 2)):
        raise InvalidFile(
            f"The file is an array of {shape_text(array.shape)}, and a table has rows and "
            "columns. Save examples with their labels as numpy.savez(file, X=X, y=y)."
        )
    width = len(names) if names else math.prod(array.shape[1:])
    limits.check_columns(width)
    limits.check_rows(len(array))
    limits.check_bytes(len(array) * width * CELL_BYTES)
    if not names:
        return {str(n): column for n, column in enumerate(array.reshape(len(array), width).T)}
    for name in names:
        if array[name].ndim > 1 or array[name].dtype.names:
            raise InvalidFile(
                f"The field {quoted(name)} holds several values in each row. Give each a field "
                "of its own, or save the arrays with numpy.savez(file, X=X, y=y)."
            )
    return {name: array[name] for name in names}


def texts_of(values: NDArray[Any]) -> Any:
    """One column as an Arrow array of texts, which is null for NaN and NaT."""
    kind = values.dtype.kind
    if kind not in "biufUSM" or (kind == "f" and values.itemsize > 8):
        raise InvalidFile(
            f"The array holds values of the type {quoted(values.dtype.name)}. Save it as real "
            "numbers or texts."
        )
    values = values.astype(values.dtype.newbyteorder("="), copy=False)
    with refusing_damage("The array’s texts are not Unicode. Save them with .astype(str)."):
        if kind in "US":
            texts = pa.array(values.tolist(), pa.string())
            texts.validate(full=True)
            return texts
    if kind == "M":
        times = pa.array(values.astype("datetime64[us]"), from_pandas=True)
        return without_midnight(cell_texts(times))
    return cell_texts(pa.array(values, from_pandas=True))
