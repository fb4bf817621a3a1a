"""Reads the files that an organizer releases with a ready split, and refuses any with answers."""

import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.cells import canonical, missing, positions
from scoring.errors import InvalidFile
from scoring.metrics import Array
from scoring.repeats import same_partition, value_codes
from scoring.solution import USAGE
from scoring.tables import Table, read_table

TABLE_SUFFIXES = {".csv", ".tsv", ".parquet", ".xlsx"}
MOST_TABLES_IN_ARCHIVE = 200
SAMPLE_ROWS = 5000
ERRORS_LEFT = 0.05
# Under another name, a column must match this many rows that a constant would miss.
BEYOND_LUCK = 10


@dataclass(frozen=True)
class Hidden:
    """A ready solution: its id, targets and Usage, and which of its rows are scored."""

    cells: pa.Table
    id_column: str
    targets: Sequence[str]
    scored: Array

    def pair(self, table: Table) -> Array | None:
        """For each row of a table, its row in the solution or -1; None if they cannot be paired."""
        if (name := table.find(self.id_column)) is None:
            return np.arange(len(self.cells)) if len(table.cells) == len(self.cells) else None
        known = canonical(self.cells[self.id_column])
        return positions(canonical(table.cells[name]), known)


def read_released(name: str, path: Path, hidden: Hidden, *, max_bytes: int) -> Table | None:
    """The table in a released file, if it is one. InvalidFile if it holds the answers."""
    table = None
    try:
        table = read_table(path, max_bytes=max_bytes, expect=[hidden.id_column])
    except InvalidFile as error:
        if _is_table_name(name):
            cause = f"“{name}” cannot be read, so it cannot be checked for the answers."
            raise InvalidFile(cause, *error.problems) from None
        for member, inner in _tables_in_archive(path, hidden, max_bytes):
            _refuse_answers(f"“{member}” in “{name}”", inner, hidden)
    else:
        _refuse_answers(f"“{name}”", table, hidden)
    return table


def _is_table_name(name: str) -> bool:
    return PurePosixPath(name.lower().removesuffix(".gz")).suffix in TABLE_SUFFIXES


def _tables_in_archive(path: Path, hidden: Hidden, max_bytes: int) -> Iterator[tuple[str, Table]]:
    if not zipfile.is_zipfile(path):
        return
    unreadable = (InvalidFile, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError)
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        members = [member for member in archive.infolist() if _is_table_name(member.filename)]
        members.sort(key=lambda member: member.filename.count("/"))
        for member in members[:MOST_TABLES_IN_ARCHIVE]:
            if member.file_size > max_bytes:
                continue
            max_bytes -= member.file_size
            with suppress(*unreadable), tempfile.TemporaryDirectory() as folder:
                copy = Path(folder) / "table"
                with archive.open(member) as source, copy.open("wb") as target:
                    shutil.copyfileobj(source, target)
                limit = max_bytes + member.file_size
                yield member.filename, read_table(copy, max_bytes=limit, expect=[hidden.id_column])


def _refuse_answers(label: str, table: Table, hidden: Hidden) -> None:
    remedy = "Remove that column or those rows, or do not release the file."
    problems = []
    if usage := table.find(USAGE):
        words = set(pc.unique(pc.utf8_lower(table.cells[usage])).to_pylist())
        if words & {"public", "private", "publictest", "privatetest"}:
            raise InvalidFile(f"{label} shows which rows are public, in “{usage}”. {remedy}")
    paired = hidden.pair(table)
    if paired is None:
        return
    rows = np.flatnonzero((paired >= 0) & hidden.scored[paired])
    rows = np.random.default_rng(0).permutation(rows)[:SAMPLE_ROWS]
    shown, secret = table.cells.take(rows), hidden.cells.take(paired[rows])
    parts = value_codes(secret[USAGE])
    for name in shown.column_names if len(rows) else ():
        if any(
            _agrees(shown[name], secret[target], same_name=name == table.find(target))
            for target in hidden.targets
        ):
            problems.append(f"{label} holds the labels of test rows, in “{name}”. {remedy}")
        elif _off_constant(parts) >= BEYOND_LUCK and same_partition(
            value_codes(shown[name]), parts
        ):
            problems.append(f"{label} shows which rows are public, in “{name}”. {remedy}")
    if problems:
        raise InvalidFile(*problems)


def _agrees(column: pa.Array, labels: pa.Array, *, same_name: bool) -> bool:
    """Whether the filled cells are the labels, which no constant placeholder would be."""
    filled = ~missing(column)
    column, labels = canonical(column.filter(filled)), canonical(labels.filter(filled))
    errors = np.asarray(pc.not_equal(column, labels)).sum()
    by_constant = _off_constant(value_codes(labels))
    return bool(
        by_constant >= (1 if same_name else BEYOND_LUCK) and errors <= ERRORS_LEFT * by_constant
    )


def _off_constant(codes: Array) -> int:
    return len(codes) - int(np.bincount(codes).max(initial=0))
