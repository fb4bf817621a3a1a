"""Roboflow's _classes.csv, which has a column of 0 and 1 for each class."""

import posixpath
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.formats.archive import Archive
from scoring.metrics import Array
from scoring.splitting.plan import Plan
from scoring.splitting.sources.files.class_folders import LABEL
from scoring.splitting.sources.files.naming_tables import NamingTable
from scoring.splitting.sources.files.table_files import file_names, table_file
from scoring.splitting.sources.source import FILE, Source, Written
from scoring.tables import read_table
from scoring.tables.cells import flags
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import quoted

NAME = "_classes.csv"


def is_meant(files: Archive, found: list[NamingTable], plan: Plan | None) -> bool:
    """Whether these are such tables, and the plan does not pick its targets among their columns."""
    if any(posixpath.basename(files.paths[one.number]).lower() != NAME for one in found):
        return False
    picks = plan and any(one.table.find(name) for one in found for name in plan.targets)
    columns = [column for one in found for column in _marks(one).columns]
    return (
        not picks and sum(bool(_are_marks(column).all()) for column in columns) > len(columns) / 2
    )


def whole_tables(files: Archive, found: list[NamingTable]) -> list[NamingTable]:
    """The tables with all their rows, and with 0 for a class that a part does not list."""
    read = []
    for one in found:
        with files.unpacked(one.number) as path:
            table = read_table(path, max_bytes=files.max_bytes, encoding=files.encoding)
            read.append(replace(one, table=table))
            for name in _marks(read[-1]).column_names:
                if (bad := ~_are_marks(table.cells[name])).any():
                    where = table.cells_on_lines(bad, name)
                    raise InvalidFile(
                        f"{quoted(name)} has {where}. Write 0 or 1, or remove the column."
                    )
    read = [one for one in read if _marks(one).num_columns] or read
    classes: list[str] = []
    for one in reversed(read):
        matched = {one.table.find(name) for name in classes}
        classes += [name for name in _marks(one).column_names if name not in matched]

    def filled(one: NamingTable) -> NamingTable:
        cells, zeros = one.table.cells, pa.repeat("0", len(one.table.cells))
        own = {name: cells[n] if (n := one.table.find(name)) else zeros for name in classes}
        table = replace(one.table, cells=pa.table({FILE: cells[one.column], **own}))
        return replace(one, table=table, column=FILE)

    return list(map(filled, read))


def with_classes(source: Source, path_column: str) -> Source:
    """With one column of classes if each row has one, and else with a made column for each."""
    cells = source.table.cells
    marks = cells.drop_columns(FILE)
    classes = marks.column_names
    ones = np.array([flags(pc.equal(column, "1")) for column in marks.columns])
    single = len(classes) > 1 and bool((ones.sum(axis=0) == 1).all())
    if single:
        cells = pa.table({FILE: cells[FILE], LABEL: pa.array(classes).take(ones.argmax(axis=0))})

    def train_files(train: pa.Table, rows: Array) -> Written:
        named = marks.take(rows).add_column(0, path_column, file_names(train))
        yield table_file(f"train/{NAME}", named)

    def test_files(test: pa.Table) -> Written:
        yield table_file(f"test/{NAME}", pa.table({path_column: file_names(test)}))

    each = "one class" if single else "any number of classes"
    return replace(
        source,
        form="files with their classes in _classes.csv",
        summary=f"{len(cells):,} files, each with {each} of {len(classes):,} in {NAME}",
        table=replace(source.table, cells=cells),
        made=(LABEL,) if single else tuple(classes),
        target=LABEL,
        metric="accuracy" if single else "roc_auc",
        settled={"missing": ()},
        train_files=train_files,
        test_files=test_files,
    )


def _are_marks(column: pa.ChunkedArray) -> Array:
    return flags(pc.is_in(column, pa.array(["0", "1"])))


def _marks(one: NamingTable) -> pa.Table:
    return one.table.cells.drop_columns(one.column)
