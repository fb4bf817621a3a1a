"""Writes a part's table into its folder again, where the field's tools look for it."""

import io
import json
import posixpath
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pyarrow as pa

from scoring.formats.archive import Archive
from scoring.metrics import Array
from scoring.splitting.sources import folders
from scoring.splitting.sources.files.naming_tables import NamingTable
from scoring.splitting.sources.source import FILE, Source, Written
from scoring.tables.cells import matches
from scoring.tables.writing import csv_rows

_FORMATS = (".jsonl", ".parquet")
_TYPES = {
    r"^(|0|-?[1-9]\d{0,17})$": pa.int64(),
    r"^(|-?(0|[1-9]\d{0,14})(\.\d+)?([eE][+-]?\d{1,2})?)$": pa.float64(),
    r"^(|true|false)$": pa.bool_(),
}


def with_own_tables(source: Source, files: Archive, found: list[NamingTable]) -> Source:
    """The source, writing train/NAME and test/NAME if its table lay in a train folder."""
    own = next((one for one in found if folders.in_train(files.paths[one.number])), None)
    if not own or not folders.is_part(files.paths[own.number].split("/")[-2]):
        return source
    start, ending = posixpath.splitext(posixpath.basename(files.paths[own.number]))
    name = start + (ending.lower() if ending.lower() in _FORMATS else ".csv")
    lists = own.table.list_columns

    def written(part: str, cells: pa.Table) -> tuple[str, bytes]:
        # The ids are left out: a loader would take them for one more label.
        rest = cells.select(range(cells.column_names.index(FILE) + 1, cells.num_columns))
        named = rest.add_column(0, own.column, file_names(cells))
        return table_file(f"{part}/{name}", named, lists)

    def train_files(train: pa.Table, rows: Array) -> Written:
        yield written("train", train)
        yield from source.train_files(train, rows)

    return replace(source, train_files=train_files, test_files=lambda test: [written("test", test)])


def file_names(cells: pa.Table) -> pa.Array:
    """The released paths, from the part's folder."""
    return pa.array([path.partition("/")[2] for path in cells[FILE].to_pylist()], pa.string())


def table_file(name: str, cells: pa.Table, lists: tuple[str, ...] = ()) -> tuple[str, bytes]:
    """The cells in the format that the name ends in. `lists` are the columns that hold JSON."""
    names = cells.column_names
    if not name.endswith(_FORMATS):
        batches = ([pa.array([one]) for one in names], *(b.columns for b in cells.to_batches()))
        return name, b"".join(map(csv_rows, batches))
    typed = pa.table({one: _typed(cells[one], is_json=one in lists) for one in names})
    if name.endswith(".jsonl"):
        lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in typed.to_pylist())
        return name, "".join(lines).encode()
    from pyarrow import parquet

    parquet.write_table(typed, content := io.BytesIO())
    return name, content.getvalue()


def _typed(column: Any, *, is_json: bool) -> Any:
    """Cells are text, but these formats have numbers and lists."""
    filled = [cell or None for cell in column.to_pylist()]
    if is_json:
        with suppress(ValueError, TypeError, OverflowError):
            return pa.array([cell and json.loads(cell) for cell in filled])
    for pattern, kind in _TYPES.items():
        if any(filled) and matches(column, pattern).all():
            return pa.array(filled, pa.string()).cast(kind)
    return column
