"""Finds the tables of a zip that name its files, and the column in which they do."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from scoring import tables
from scoring.formats.archive import Archive
from scoring.formats.paths import is_data_table, quoted_path, some_paths
from scoring.metrics import Array
from scoring.splitting.sources import folders
from scoring.splitting.sources.files.lookup import AMBIGUOUS, MISSING, OUTSIDE, Lookup, kind_of_part
from scoring.splitting.sources.source import FILE
from scoring.tables import Table
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import SHOWN, listed, quoted, some

PROBED_ROWS = 200
_MOST_TABLES = 5
_ANSWER_WORDS = re.compile(r"mask|label|annot|truth|target|(?<![a-z])(seg|gt)", re.IGNORECASE)
_FAULTS = {
    OUTSIDE: "has paths that lead out of the zip: {}. Give each path from the table's folder.",
    MISSING: "names files that are not in the zip: {}. Add the files, or remove those rows.",
    AMBIGUOUS: "has names that fit several files in the zip: {}. Give their whole paths.",
}


@dataclass(frozen=True)
class NamingTable:
    number: int
    table: Table
    column: str
    """The column of paths."""
    lookup: Lookup

    def files(self, column: str | None = None) -> list[int]:
        """The file that each row names, as `Lookup.find` gives it."""
        cells = self.table.cells[column or self.column]
        return [self.lookup.find(cell) for cell in cells.to_pylist()]

    def path_problems(self, column: str, files: Array) -> Iterator[str]:
        for fault, text in _FAULTS.items():
            if len(rows := np.flatnonzero(files == fault)):
                cells = self.table.cells[column]
                first = [
                    f"{quoted_path(cells[row].as_py())} on line {self.table.line(row)}"
                    for row in rows[:SHOWN].tolist()
                ]
                yield f"{quoted(column)} {text.format(listed(first, len(rows)))}"


def naming_tables(archive: Archive, file_column: str | None) -> list[NamingTable]:
    """The first rows of the one table that names the files, or of one for each part."""
    samples: dict[int, Table] = {}
    for numbers in _levels(archive.paths):
        level = {number: _first_rows(archive, number) for number in numbers}
        if found := _naming(archive, level, file_column):
            _require_parts(archive, found)
            return found
        samples |= level
    # A table whose paths are all wrong is still the table: do not take the folders for classes.
    for number, sample in samples.items():
        if column := _column_of_paths(sample):
            return [NamingTable(number, sample, column, Lookup(archive.paths, table=number))]
        if file_column not in (None, FILE):
            raise InvalidFile(
                f"{archive.named(number)} has no column named {quoted(file_column or '')}. "
                f"Its columns are {some(sample.cells.column_names, 10)}."
            )
    return []


def parts_of_tables(paths: list[str]) -> list[str] | None:
    """The part that each table is for, by its folder or its name; None unless each has its own."""
    parts = folders.parts_of_files(paths)
    return parts if parts and all(parts) and len({*parts}) == len(parts) else None


def are_paths(cells: list[str]) -> bool:
    return sum(bool(re.search(r"\.[A-Za-z]\w{1,4}$", cell)) for cell in cells) > len(cells) / 2


def _levels(paths: list[str]) -> Iterator[list[int]]:
    """The tables nearest the top, then those in part folders. Very many are examples."""
    depths = {number: path.count("/") for number, path in enumerate(paths) if is_data_table(path)}
    top = min(depths.values(), default=0)
    highest = [number for number, depth in depths.items() if depth == top]
    in_parts = [
        number
        for number, depth in depths.items()
        if depth > top and folders.is_part(paths[number].split("/")[-2])
    ]
    if in_parts and folders.classes(dict(enumerate(paths))):  # Then they are notes on the classes.
        in_parts = []
    return (level for level in (highest, in_parts) if len(level) <= _MOST_TABLES)


def _first_rows(archive: Archive, number: int) -> Table:
    with archive.unpacked(number) as path:
        return tables.preview(path, max_bytes=archive.max_bytes, encoding=archive.encoding)


def _naming(archive: Archive, samples: dict[int, Table], named: str | None) -> list[NamingTable]:
    lookups = {number: Lookup(archive.paths, table=number) for number in samples}
    columns = {
        number: sample.find(named or "") or _file_column(sample, lookups[number])
        for number, sample in samples.items()
    }
    if not (known := next(filter(None, columns.values()), None)):
        return []
    for number, sample in samples.items():
        # A part's table whose paths are all wrong is refused later, and not passed over.
        if any(map(folders.is_part, archive.paths[number].split("/")[-2:])):
            columns[number] = sample.find(known) or columns[number]
    found = [NamingTable(n, samples[n], name, lookups[n]) for n, name in columns.items() if name]
    if named not in (None, FILE):
        found[0].table.require(named or "")
    return found


def _require_parts(archive: Archive, found: list[NamingTable]) -> None:
    """Tables are read one below the other, so two versions of one must not both be there."""
    if len(found) == 1:
        return
    paths = [archive.paths[one.number] for one in found]
    parts = parts_of_tables(paths) or []
    named = [
        (kind_of_part(part), number)
        for part, one in zip(parts, found, strict=False)
        for number in {*one.files()}
        if number >= 0
    ]
    if not parts or len({*named}) < len(named):
        raise InvalidFile(
            f"Several tables in the zip name files: {some_paths(paths)}. Keep one, or one for each "
            "part, such as train.csv and test.csv."
        )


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
        return enough, (paths := are_paths(cells)), -answers * paths, distinct

    fits = {name: fit(name) for name in sample.cells.column_names}
    best = max(fits, key=fits.__getitem__)
    enough, paths, _, distinct = fits[best]
    # The numbers in a list of classes may match some file names by chance.
    plausible = paths or distinct > min(PROBED_ROWS, len(lookup)) / 4
    return best if enough and plausible else None


def _column_of_paths(sample: Table) -> str | None:
    names = sample.cells.column_names
    return next((n for n in names if are_paths(sample.cells[n][:PROBED_ROWS].to_pylist())), None)
