"""Files, and a table with a column that names them."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from scoring import tables
from scoring.formats.archive import Archive
from scoring.formats.files import Files
from scoring.formats.paths import is_table, quoted_path, some_paths
from scoring.metrics import Array
from scoring.splitting.plan import Plan
from scoring.splitting.roles import read_source
from scoring.splitting.sources import folders
from scoring.splitting.sources.lookup import AMBIGUOUS, MISSING, OUTSIDE, Lookup
from scoring.splitting.sources.source import FILE, Examples, Reading, Source
from scoring.tables import Table
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import listed, quoted, some
from scoring.tasks.labels import labelled

PROBED_ROWS = 200
_MOST_TABLES = 5
_ANSWER_WORDS = re.compile(r"mask|label|annot|truth|target|(?<![a-z])(seg|gt)", re.IGNORECASE)
_FAULTS = {
    OUTSIDE: "has paths that lead out of the zip: {}. Give each path from the table's folder.",
    MISSING: "names files that are not in the zip: {}. Add the files, or remove those rows.",
    AMBIGUOUS: "has names that fit several files in the zip: {}. Give their whole paths.",
}


def read(files: Files, reading: Reading) -> Source | None:
    if not (isinstance(files, Archive) and files.holds_examples):
        return None
    plan = None if reading.first else reading.plan
    if not (own := _own_table(files, reading.plan.file_column if reading.plan else None)):
        return None
    number, table, column = own
    if plan:
        with files.unpacked(number) as path:
            table = read_source(path, replace(plan, file_column=column), max_bytes=files.max_bytes)
        (column,) = table.require(column)
        _require_free_column(table, plan, column)
    lookup = Lookup(files.paths, table=number)
    found = np.array([lookup.find(cell) for cell in table.cells[column].to_pylist()])
    if plan and (problems := list(_path_problems(table, plan, column, found))):
        raise InvalidFile(*problems)
    return Source(
        form="files with a table that names them",
        summary=f"{len(files.paths) - 1:,} files, and a table that names them",
        table=table,
        # The fresh ids need another name.
        settled={"id_column": None} if plan and _takes_files_name(table, plan, column) else {},
        parts=folders.parts_of([files.paths[one] if one >= 0 else "" for one in found.tolist()]),
        examples=Examples(column, found, annotations=[number]),
    )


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


def _path_problems(table: Table, plan: Plan, column: str, files: Array) -> Iterator[str]:
    needed = labelled(table, table.require(*plan.targets), plan.missing_spellings)
    for fault, text in _FAULTS.items():
        if len(rows := np.flatnonzero((files == fault) & needed)):
            cells = table.cells[column]
            first = [
                f"{quoted_path(cells[r].as_py())} on line {table.line(r)}"
                for r in rows[:5].tolist()
            ]
            yield f"{quoted(column)} {text.format(listed(first, len(rows)))}"


def _own_table(archive: Archive, file_column: str | None) -> tuple[int, Table, str] | None:
    """The zip's table that names its files: its number, first rows and column of paths."""
    found, other_tables = [], []
    for number in _top_tables(archive.paths):
        with archive.unpacked(number) as path:
            sample = tables.preview(path, max_bytes=archive.max_bytes, encoding=archive.encoding)
        named = sample.find(file_column or "")
        if column := named or _file_column(sample, Lookup(archive.paths, table=number)):
            found.append((number, sample, column))
        else:
            other_tables.append((number, sample))
    if len(found) > 1:
        names = some_paths([archive.paths[number] for number, _, _ in found])
        raise InvalidFile(
            f"Several tables in the zip name files: {names}. Only one can be read. Put all "
            "labelled rows into one at the top of the zip, with paths from there, like train/1.png."
        )
    if found and file_column:
        found[0][1].require(file_column)
    # A table whose paths are all wrong is still the table: do not take the folders for classes.
    for number, sample in other_tables if not found else ():
        if column := _column_of_paths(sample):
            return number, sample, column
        if file_column not in (None, FILE):
            raise InvalidFile(
                f"{quoted_path(archive.paths[number])} has no column named "
                f"{quoted(file_column or '')}. "
                f"Its columns are {some(sample.cells.column_names, 10)}."
            )
    return found[0] if found else None


def _top_tables(paths: list[str]) -> list[int]:
    """The tables nearest the top of the zip; none if there are so many that they are examples."""
    depths = {
        number: path.count("/")
        for number, path in enumerate(paths)
        if is_table(path) and "submission" not in path.rpartition("/")[2].lower()
    }
    top = min(depths.values(), default=0)
    highest = [number for number, depth in depths.items() if depth == top]
    return highest if len(highest) <= _MOST_TABLES else []


def _file_column(sample: Table, lookup: Lookup) -> str | None:
    """The column that names the zip's files, or None.

    Paths are preferred to ids that also match file names, and images to their masks.
    """

    def fit(name: str) -> tuple[bool, bool, int, int]:
        cells = sample.cells[name][:PROBED_ROWS].to_pylist()
        found = [lookup.find(cell) for cell in cells]
        enough = sum(number not in (MISSING, OUTSIDE) for number in found) > len(cells) / 2
        answers = len(_ANSWER_WORDS.findall(" ".join([name, *cells[:1]])))
        # Ambiguous names count as distinct if they outnumber the folders, for then they cannot be a
        # list of the classes.
        shared = {cell for cell, number in zip(cells, found, strict=True) if number == AMBIGUOUS}
        distinct = len(set(found)) + len(shared) * (len(shared) > lookup.folders)
        return enough, (are_paths := _are_paths(cells)), -answers * are_paths, distinct

    fits = {name: fit(name) for name in sample.cells.column_names}
    best = max(fits, key=fits.__getitem__)
    enough, are_paths, _, distinct = fits[best]
    # The numbers in a list of classes may match some file names by chance.
    plausible = are_paths or distinct > min(PROBED_ROWS, len(lookup)) / 4
    return best if enough and plausible else None


def _are_paths(cells: list[str]) -> bool:
    return sum(bool(re.search(r"\.[A-Za-z]\w{1,4}$", cell)) for cell in cells) > len(cells) / 2


def _column_of_paths(sample: Table) -> str | None:
    names = sample.cells.column_names
    return next((n for n in names if _are_paths(sample.cells[n][:PROBED_ROWS].to_pylist())), None)
