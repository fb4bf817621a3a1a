"""Files, and a table with a column that names them; or such a table for each part."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from scoring.formats.archive import Archive
from scoring.formats.files import Files
from scoring.metrics import Array
from scoring.splitting import ids
from scoring.splitting.plan import Plan
from scoring.splitting.roles import named_columns, read_source
from scoring.splitting.sources import folders
from scoring.splitting.sources.files import mask_paths, one_hot, table_files
from scoring.splitting.sources.files.naming_tables import (
    NamingTable,
    naming_tables,
    parts_of_tables,
)
from scoring.splitting.sources.source import FILE, Examples, Reading, Source
from scoring.tables import Table
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import quoted, some
from scoring.tasks.labels import labelled


def read(files: Files, reading: Reading) -> Source | None:
    if not (isinstance(files, Archive) and files.holds_examples):
        return None
    if not (found := naming_tables(files, reading.plan.file_column if reading.plan else None)):
        return None
    if mask_paths.are_beside_masks(files, found, reading.plan):
        return None
    if one_hot.is_meant(files, found, reading.plan):
        source = _source(files, one_hot.whole_tables(files, found), None, needs_all=True)
        return one_hot.with_classes(source, found[0].column)
    plan = None if reading.first else reading.plan
    kept = _with_targets(files, found, reading.plan)
    if plan:
        kept = [_whole(files, one, plan) for one in kept]
    kept = mask_paths.labelled_rows(kept, reading.plan)
    source = replace(_source(files, kept, plan), target=_hidden_column(kept[0].table, found))
    source = mask_paths.with_masks(source, files, kept, reading)
    return table_files.with_own_tables(source, files, kept)


def _hidden_column(train: Table, found: list[NamingTable]) -> str | None:
    """What a test table lacks is what there is to predict."""
    names = train.cells.column_names
    return next((name for name in names for one in found if not one.table.find(name)), None)


def _with_targets(files: Archive, found: list[NamingTable], plan: Plan | None) -> list[NamingTable]:
    """The tables that have labels. Until a target is named, those with all of train's columns."""
    if plan and (kept := [one for one in found if any(map(one.table.find, plan.targets))]):
        return kept
    train = max(found, key=lambda one: files.paths[one.number].lower().count("train"))
    names = train.table.cells.column_names
    return [one for one in found if all(map(one.table.find, names))]


def _whole(files: Archive, one: NamingTable, plan: Plan) -> NamingTable:
    with files.unpacked(one.number) as path:
        table = read_source(path, replace(plan, file_column=one.column), max_bytes=files.max_bytes)
    (column,) = table.require(one.column)
    _require_free_column(table, plan, column)
    return replace(one, table=table, column=column)


def _source(
    files: Archive, found: list[NamingTable], plan: Plan | None, *, needs_all: bool = False
) -> Source:
    numbers = [np.array(one.files(), np.int64) for one in found]
    for one, named in zip(found, numbers, strict=True):
        where = f"In {files.named(one.number)}, " * (len(found) > 1)
        if (plan or needs_all) and (problems := list(_path_problems(one, plan, named))):
            raise InvalidFile(*(where + problem for problem in problems))
    table, column, named = _joined(files, found, plan), found[0].column, np.concatenate(numbers)
    own = parts_of_tables([files.paths[one.number] for one in found])
    if own:
        parts = [part for part, rows in zip(own, numbers, strict=True) for _ in rows]
    else:
        parts = folders.parts_of([files.paths[n] if n >= 0 else "" for n in named.tolist()]) or []
    which = "a table for each part" if own else "a table"
    return Source(
        form=f"files with {which} that names them",
        summary=f"{len(files.paths) - len(found):,} files, and {which} that names them",
        table=table,
        # The fresh ids need another name.
        settled={"id_column": None} if plan and _takes_files_name(table, plan, column) else {},
        parts=parts or None,
        examples=Examples(column, named, annotations=[one.number for one in found]),
    )


def _joined(files: Archive, found: list[NamingTable], plan: Plan | None) -> Table:
    """The tables one below the other. Each row keeps its line in its own table."""
    first, *others = (one.table for one in found)
    if not others:
        return first
    names, pieces, odd = first.cells.column_names, [first.cells], list(first.odd_rows)
    for one, table in zip(found[1:], others, strict=True):
        own = [table.find(name) for name in names]
        extra = [name for name in table.cells.column_names if name not in own]
        if differing := [name for name in names if not table.find(name)] + extra:
            raise InvalidFile(
                f"Only one of {files.named(found[0].number)} and {files.named(one.number)} has "
                f"{some(differing)}. Give the tables the same columns."
            )
        odd += [sum(map(len, pieces)) + row for row in table.odd_rows]
        pieces.append(table.cells.select(own).rename_columns(names))
    tables = (first, *others)
    return replace(
        first,
        cells=_counted_on(pieces, {*map(first.find, named_columns(plan))} if plan else set()),
        lines=np.array([table.line(row) for table in tables for row in range(len(table.cells))]),
        guessed_encoding=any(table.guessed_encoding for table in tables),
        odd_rows=tuple(odd),
    )


def _counted_on(pieces: list[pa.Table], kept: set[str | None]) -> pa.Table:
    """A column that counts each table's rows counts on, so that the split still withholds it."""
    cells, longest = pa.concat_tables(pieces), max(pieces, key=len)
    for place, name in enumerate(cells.column_names):
        if name not in kept and ids.counts_rows(longest[name]):
            cells = cells.set_column(place, name, pa.array(np.arange(len(cells))).cast(pa.string()))
    return cells


def _takes_files_name(table: Table, plan: Plan, column: str) -> bool:
    return table.find(FILE) == column and [*map(table.find, plan.id_columns)] == [column]


def _require_free_column(table: Table, plan: Plan, column: str) -> None:
    if column in map(table.find, (*plan.targets, *plan.drop)):
        raise InvalidFile(
            f"{quoted(column)} names the files, so it cannot be a target or left out."
        )
    if table.find(FILE) not in (None, column, *plan.drop):
        raise InvalidFile(f"The released tables need the name “{FILE}”. Rename that column.")
    if len(plan.id_columns) > 1 and column in map(table.find, plan.id_columns):
        raise InvalidFile(f"{quoted(column)} gets fresh names, so it cannot be part of the key.")
    if plan.keep_ids and (not plan.id_column or _takes_files_name(table, plan, column)):
        raise InvalidFile(f"To keep the ids, name the id column, which cannot be “{FILE}”.")


def _path_problems(one: NamingTable, plan: Plan | None, files: Array) -> Iterator[str]:
    table, needed = one.table, np.ones(len(files), bool)
    if plan:
        needed = labelled(table, table.require(*plan.targets), plan.missing_spellings)
    return one.path_problems(one.column, np.where(needed, files, 0))
