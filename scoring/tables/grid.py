"""`Grid`: the raw header and columns that each format's reader returns; `tidy` makes a Table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from scoring.tables.cells import flags
from scoring.tables.errors import InvalidFile
from scoring.tables.header import column_names
from scoring.tables.messages import SHOWN, on_lines
from scoring.tables.table import Table

EMPTY = "The file is empty. It needs a header with the column names, and rows below it."
_BATCH_CELLS = 200_000
_FEWEST_BATCH_ROWS = 100

Record = tuple[int, list[str]]
"""A row's line and its cells."""


@dataclass(frozen=True)
class Grid:
    header: list[str]
    columns: list[Any]
    lines: NDArray[np.int64] | range
    separator: str | None = None
    problems: tuple[str, ...] = ()
    guessed_encoding: bool = False
    list_columns: tuple[str, ...] = ()
    trimmed: bool = False
    """Whether it is known that no cell has white space around it."""


def gather(records: Iterable[Record], width: int) -> tuple[list[Any], NDArray[np.int64]]:
    """Turn rows of `width` cells into columns, holding few Python strings at a time."""
    chunks: list[list[Any]] = [[] for _ in range(width)]
    line_chunks = []
    cells: list[str] = []
    lines: list[int] = []

    def flush() -> None:
        for place, column in enumerate(chunks):
            column.append(pa.array(cells[place::width], pa.string()))
        line_chunks.append(np.array(lines, dtype=np.int64))
        cells.clear()
        lines.clear()

    for line, row in records:
        cells += row
        lines.append(line)
        if len(cells) >= _BATCH_CELLS and len(lines) >= _FEWEST_BATCH_ROWS:
            flush()
    flush()
    return [pa.chunked_array(column) for column in chunks], np.concatenate(line_chunks)


def tidy(grid: Grid) -> Table:
    """Trim the cells, drop empty rows and empty unnamed columns, and name the rest.

    The grid's columns are replaced one by one, so that the table is never held twice.
    """
    columns, lines, problems = grid.columns, grid.lines, grid.problems
    filled = np.zeros(len(lines), dtype=np.bool_)
    kept = []
    for place, name in enumerate(grid.header):
        if not grid.trimmed:
            columns[place] = _trimmed(columns[place])
        if not filled.all():
            filled |= _has_text(columns[place])
        if name or _has_text(columns[place]).any():
            kept.append(place)
    if not kept:
        raise InvalidFile(EMPTY)
    header, columns[:] = [grid.header[place] for place in kept], [columns[place] for place in kept]
    again = _header_rows(header, columns)
    if len(again):
        where = on_lines([lines[row] for row in again[:SHOWN]], len(again))
        problems += (f"The header is repeated on {where}. Keep only the first.",)
        filled[again] = False
    if not filled.all():
        lines = (np.arange(lines.start, lines.stop) if isinstance(lines, range) else lines)[filled]
        mask = pa.array(filled)
        for place, column in enumerate(columns):
            columns[place] = column.filter(mask)
    names = column_names(header)
    unnamed = tuple(name for name, given in zip(names, header, strict=True) if not given)
    return Table(
        pa.table(columns, names=names),
        lines,
        unnamed,
        grid.separator,
        problems,
        grid.guessed_encoding,
        list_columns=grid.list_columns,
    )


def _trimmed(column: Any) -> Any:
    """Trimmed a chunk at a time, since one column of long texts may be most of the table."""
    chunks = []
    for chunk in column.chunks if isinstance(column, pa.ChunkedArray) else [column]:
        trimmed = pc.utf8_trim_whitespace(chunk)
        chunks.append(chunk if trimmed.equals(chunk) else trimmed)
    return pa.chunked_array(chunks, column.type)


def _has_text(column: Any) -> NDArray[np.bool_]:
    return np.asarray(pc.binary_length(column)) > 0


def _header_rows(header: Sequence[str], columns: Sequence[Any]) -> NDArray[np.intp]:
    # A header of one column, or of numbers only, may legitimately recur as a data row.
    same = np.full(len(columns[0]), len(header) > 1 and not all(map(str.isdigit, header)))
    for name, column in zip(header, columns, strict=True):
        if not same.any():
            break
        same &= flags(pc.equal(column, name)) | flags(pc.equal(column, f"\ufeff{name}"))
    return np.flatnonzero(same)
