"""R's data frames, matrices and vectors, with each value as the text that a CSV would hold."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.tables.errors import InvalidFile
from scoring.tables.grid import Grid
from scoring.tables.messages import quoted, some
from scoring.tables.parquet import cell_texts, without_midnight
from scoring.tables.r_objects import DAMAGED, NA_INTEGER, RObject, Type, read_object
from scoring.tables.table import Limits

_PLAIN = (Type.LOGICAL, Type.INTEGER, Type.DOUBLE, Type.CHARACTER)


@dataclass(frozen=True)
class Frame:
    names: list[str]
    """Empty for a vector, or a matrix whose columns have no names."""
    columns: list[RObject]
    row_names: RObject | None
    """None if a data frame's rows are only numbered."""
    is_tibble: bool = False

    def __len__(self) -> int:
        return len(self.columns[0].values)

    @property
    def header(self) -> list[str]:
        names = [name.strip() for name in self.names]
        return names or [f"V{place + 1}" for place in range(len(self.columns))]


def read_r(stream: IO[bytes], limits: Limits) -> Grid:
    return grid_of(frame_of(read_object(stream, limits), limits), limits)


def grid_of(frame: Frame, limits: Limits) -> Grid:
    """The frame, with any row names as an unnamed first column. A row's line is its number."""
    header, columns = frame.header, frame.columns
    if frame.row_names:
        header, columns = ["", *header], [frame.row_names, *columns]
    texts = [texts_of(replace(one, values=one.values[: limits.first])) for one in columns]
    filled = [pa.chunked_array([column.fill_null("")]) for column in texts]
    return Grid(header, filled, range(1, len(texts[0]) + 1))


def is_data_frame(value: RObject) -> bool:
    return value.type == Type.LIST and "data.frame" in value.words("class")


def frame_of(value: RObject, limits: Limits) -> Frame:
    """A data frame, a matrix or a vector as columns of equal length, within the limits."""
    if is_data_frame(value):
        frame = _data_frame(value)
    elif value.type in _PLAIN:
        frame = _matrix(value, limits)
    else:
        names = value.words("names")
        what = f"a list of {some(names)}" if names else "no data frame, matrix or vector"
        raise InvalidFile(f"The R file holds {what}. Save one data frame or vector with saveRDS().")
    if not frame.columns:
        raise InvalidFile("The R file’s table has no columns. Save the whole table.")
    limits.check_columns(len(frame.columns))
    limits.check_rows(len(frame))
    limits.check_bytes(sum(map(_factor_size, frame.columns)))
    if len(frame.header) != len(frame.columns):
        raise InvalidFile(DAMAGED)
    if frame.row_names and len(frame.row_names.values) != len(frame):
        raise InvalidFile(DAMAGED)
    return frame


def _data_frame(value: RObject) -> Frame:
    names, rows = value.words("names"), value.attributes["row.names"]
    count = len(rows.values)
    is_numbered = rows.type == Type.INTEGER and np.array_equal(rows.values, np.arange(count) + 1)
    # R abbreviates the row numbers 1 to n as NA and n.
    if rows.type == Type.INTEGER and count == 2 and rows.values[0] == NA_INTEGER:
        count, is_numbered = abs(int(rows.values[1])), True
    for name, column in zip(names, value.values, strict=True):
        if column.type not in _PLAIN or len(column.values) != count:
            raise InvalidFile(
                f"The column {quoted(name)} holds lists, a matrix or other nested values. "
                "Turn it into plain columns, or leave it out."
            )
    return Frame(
        names, value.values, None if is_numbered else rows, "tbl_df" in value.words("class")
    )


def _matrix(value: RObject, limits: Limits) -> Frame:
    shape = value.attributes["dim"].values.tolist() if "dim" in value.attributes else []
    if any(size != 1 for size in shape[2:]):
        raise InvalidFile(
            f"The R file holds an array of {' × '.join(map(str, shape[:9]))}. Save a vector, a "
            "matrix or a data frame."
        )
    rows, width = [*(shape or [len(value.values)]), 1][:2]
    if rows * width != len(value.values):
        raise InvalidFile(DAMAGED)
    limits.check_columns(width)
    given = value.attributes["dimnames"].values if "dimnames" in value.attributes else []
    row_names, names = (
        one if one and one.type == Type.CHARACTER else None
        for one in [*(given or [value.attributes.get("names")]), None][:2]
    )
    columns = [replace(value, values=value.values[n * rows : (n + 1) * rows]) for n in range(width)]
    return Frame(names.values.fill_null("NA").to_pylist() if names else [], columns, row_names)


def level_codes(column: RObject) -> Any:
    """Each value's place among a factor's levels, as an Arrow array that is null for NA."""
    return pa.array(column.values.astype(np.int64) - 1, mask=column.values == NA_INTEGER)


def is_factor(column: RObject) -> bool:
    return column.type == Type.INTEGER and "levels" in column.attributes


def _factor_size(column: RObject) -> int:
    """The bytes of a factor once it is written out."""
    if not is_factor(column):
        return 0
    lengths = pc.binary_length(column.attributes["levels"].values)
    return int(pc.sum(lengths.take(level_codes(column))).as_py() or 0)


def texts_of(column: RObject) -> Any:
    """The values as an Arrow array of texts, which is null for NA and NaN."""
    values, classes = column.values, column.words("class")
    if column.type == Type.CHARACTER:
        return values
    if is_factor(column):
        return column.attributes["levels"].values.take(level_codes(column))
    if "integer64" in classes:
        values = values.view(f"{values.dtype.byteorder}i8")
    absent = np.isnan(values) if values.dtype.kind == "f" else values == np.iinfo(values.dtype).min
    numbers = pa.array(values.astype(values.dtype.newbyteorder("=")), mask=absent)
    if column.type == Type.LOGICAL:
        return pc.if_else(pc.equal(numbers, 0), "FALSE", "TRUE")
    if {"Date", "POSIXct"}.isdisjoint(classes):
        return cell_texts(numbers)
    numbers = pc.if_else(pc.is_finite(numbers), numbers, None).cast(pa.float64())
    if "Date" in classes:
        return cell_texts(pc.floor(numbers).cast(pa.int32()).cast(pa.date32()))
    return _times(numbers, "".join(column.words("tzone")[:1]))


def _times(seconds: Any, zone: str) -> Any:
    """Times in their own zone with its offset, or else in UTC."""
    ticks = pc.round(pc.multiply(seconds, 1e6)).cast(pa.int64())
    if zone not in ("", "UTC", "GMT"):
        with suppress(pa.ArrowInvalid):
            return cell_texts(ticks.cast(pa.timestamp("us", zone)))
    return without_midnight(cell_texts(ticks.cast(pa.timestamp("us"))))
