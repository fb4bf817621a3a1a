"""Reads a table in any supported format. The format is detected from the content, not the name."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from scoring.tables.archives import unpacked
from scoring.tables.decimals import with_decimal_points
from scoring.tables.decoding import read_text
from scoring.tables.delimited import read_delimited
from scoring.tables.errors import InvalidFile, refusing_damage
from scoring.tables.grid import Grid, tidy
from scoring.tables.header import headings_among_values, looks_like_data, only_categories
from scoring.tables.json_rows import is_json, read_json
from scoring.tables.messages import some
from scoring.tables.numpy_arrays import read_npy
from scoring.tables.parquet import read_parquet
from scoring.tables.r_frames import read_r
from scoring.tables.table import MAX_TABLE_BYTES, Limits, Table
from scoring.tables.unsupported_formats import FORMATS, refuse_other_texts
from scoring.tables.workbook import read_workbook

FilePath = str | PathLike[str]


def read_table(
    path: FilePath,
    *,
    max_bytes: int = MAX_TABLE_BYTES,
    expect: Sequence[str] = (),
    encoding: str | None = None,
    lists: Collection[str] | bool = (),
) -> Table:
    """The whole table, or InvalidFile with all its problems.

    `expect` lists column names, which help to find the header. `encoding` applies to text that is
    not Unicode. In the columns `lists`, or with True in all, a comma is never a decimal mark.
    """
    limits = Limits(max_bytes, prose=True)
    if lists is True:
        return require_valid(scan(path, limits, expect, encoding=encoding))
    return require_valid(
        with_decimal_points(scan(path, limits, expect, encoding=encoding), lists or ())
    )


def preview(
    path: FilePath,
    *,
    max_bytes: int = MAX_TABLE_BYTES,
    rows: int = 1000,
    encoding: str | None = None,
) -> Table:
    """The first rows of a table, read without going through the rest."""
    table = require_valid(scan(path, Limits(max_bytes, first=rows, prose=True), encoding=encoding))
    # Later rows may settle a decimal mark that these leave in doubt.
    return replace(with_decimal_points(table), problems=())


def scan(
    path: FilePath, limits: Limits, expect: Sequence[str] = (), *, encoding: str | None = None
) -> Table:
    """The rows that can be read, with the faults of the others in `problems`."""
    with refusing_damage(f"The file is damaged, incomplete or not a table. {FORMATS}"):
        table = tidy(_grid(Path(path), limits, expect, encoding))
    if limits.first is None:
        return table
    return replace(table, cells=table.cells.slice(0, limits.first))


def _grid(path: Path, limits: Limits, expect: Sequence[str], encoding: str | None) -> Grid:
    with unpacked(path, limits) as (kind, stream):
        if kind == "parquet":
            return read_parquet(stream, limits)
        if kind == "npy":
            return read_npy(stream, limits)
        if kind == "rds":
            return read_r(stream, limits)
        if kind == "xlsx":
            return read_workbook(stream, limits, expect)
        text = read_text(stream, limits, encoding)
    refuse_other_texts(text.utf8)
    if is_json(text.utf8):
        grid = read_json(text.utf8, limits, expect, cut=text.cut)
    else:
        grid = read_delimited(text.utf8, limits, expect, cut=text.cut)
    return replace(grid, guessed_encoding=text.guessed)


def require_valid(table: Table) -> Table:
    """The table, or InvalidFile if it has problems, no header or no rows."""
    names = table.cells.column_names
    problems = list(table.problems)
    if looks_like_data(table.cells):
        problems.insert(0, "The file has no header. Add a first line with the column names.")
    elif only_categories(table.cells) and (values := headings_among_values(table.cells)):
        problems.insert(
            0,
            f"The file seems to have no header: its first line has {some(values)}, as other rows "
            "do. Add a first line with the column names or, if that is one, rename the column.",
        )
    elif repeated := [name for name, count in Counter(names).items() if count > 1]:
        problems.append(f"Several columns are named {some(repeated)}. Give each its own name.")
    if not table.cells.num_rows and not problems:
        problems.append("The file has a header but no rows.")
    if problems:
        raise InvalidFile(*problems)
    return table
