"""Reads NumPy arrays, SQLite and Stata files as tables. Nothing is ever unpickled."""

import re
import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from scoring.leaks.gate.lenient import as_text
from scoring.tables import Table

_SQLITE = b"SQLite format 3\0"
_STATA = re.compile(rb"<stata_dta>|[\x71-\x73][\x01\x02]\x01\0.{4}\0.[^\0]*\0{8}", re.S)
# Only the first and last columns of a wide array are read, since ids and labels are there.
_ARRAY_COLUMNS, _ARRAY_CELLS = 200, 10_000_000


def is_database(head: bytes) -> bool:
    return bool(head.startswith(_SQLITE) or _STATA.match(head))


def row_checksums(array: np.ndarray) -> frozenset[int]:
    """A checksum of each row of numbers, the same in single and in double precision."""
    if array.ndim < 2 or array.dtype.kind not in "iuf":
        return frozenset()
    return frozenset(zlib.crc32(row.astype(np.float32).tobytes()) for row in np.asarray(array))


def database_tables(path: Path, head: bytes) -> Iterator[Table]:
    if head.startswith(_SQLITE):
        yield from _database(path)
    else:
        yield as_text(pd.read_stata(path, convert_categoricals=False))


def _database(path: Path) -> Iterator[Table]:
    address = f"{path.resolve().as_uri()}?mode=ro&immutable=1"
    with closing(sqlite3.connect(address, uri=True)) as database:
        database.text_factory = lambda text: text.decode(errors="replace")
        # Views and virtual tables have no pages of their own.
        stored = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0"
        for (name,) in database.execute(stored).fetchall():
            query = 'SELECT * FROM "{}"'.format(name.replace('"', '""'))
            yield as_text(pd.read_sql_query(query, database))


def array_tables(array: np.ndarray) -> Iterator[Table]:
    """The array as a table. One with more than two dimensions, such as pictures, gives none."""
    array = array.squeeze()
    if array.ndim not in (1, 2) or not array.size:
        return
    if array.dtype.names:
        columns = {name: array[name] for name in array.dtype.names if array[name].ndim == 1}
    else:
        grid = array.reshape(len(array), -1)
        half, width = int(np.clip(_ARRAY_CELLS // len(grid), 4, _ARRAY_COLUMNS)) // 2, grid.shape[1]
        places = [n for n in range(width) if n < half or n >= width - half]
        columns = {f"column {n + 1}": grid[:, n] for n in places}
    yield Table(pa.table({name: _cells(values) for name, values in columns.items()}))


def _cells(values: np.ndarray) -> pa.Array:
    if values.dtype.kind in "iuf" and values.dtype.isnative and values.dtype != np.float16:
        return pa.array(values, from_pandas=True).cast(pa.string()).fill_null("")
    if values.dtype.kind == "S":
        values = np.char.decode(values, errors="replace")
    return pa.array(values.astype(str).tolist(), pa.string())


def side_by_side(arrays: Sequence[tuple[str, Table]]) -> Iterator[Table]:
    """Arrays of equal length, such as X and y, joined into the table that they came from."""
    by_length = defaultdict(list)
    for name, table in arrays:
        by_length[len(table.cells)].append((name, table.cells))
    for alike in by_length.values():
        if len(alike) > 1:
            columns = {
                f"{name}, {c}": cells[c] for name, cells in alike for c in cells.column_names
            }
            yield Table(pa.table(columns))
