"""Lists a zip's examples as a table: the zip's own, or one made from its class folders."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import NamedTemporaryFile

import numpy as np
import pyarrow as pa

from scoring import tables
from scoring.leaks.findings import Finding
from scoring.metrics import Array
from scoring.splitting.examples import checks, folders
from scoring.splitting.examples.archive import (
    Archive,
    holds_examples,
    is_table,
    quoted_path,
    some_paths,
)
from scoring.splitting.examples.lookup import AMBIGUOUS, MISSING, OUTSIDE, Lookup
from scoring.splitting.plan import Plan
from scoring.splitting.roles import read_source
from scoring.tables import FilePath, Table
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import listed, quoted, some
from scoring.tables.unsupported_formats import refuse_aligned_texts, refuse_annotations
from scoring.tasks.kinds import kind_of
from scoring.tasks.labels import labelled
from scoring.tasks.shapes import Shapes

FILE = "file"
LABEL = "label"
PROBED_ROWS = 200
_MOST_TABLES = 5
_ANSWER_WORDS = re.compile(r"mask|label|annot|truth|target|(?<![a-z])(seg|gt)", re.IGNORECASE)
_FAULTS = {
    OUTSIDE: "has paths that lead out of the zip: {}. Give each path from the table's folder.",
    MISSING: "names files that are not in the zip: {}. Add the files, or remove those rows.",
    AMBIGUOUS: "has names that fit several files in the zip: {}. Give their whole paths.",
}


@dataclass(frozen=True)
class Outline:
    """The facts about a zip that the setup form needs before there is a plan."""

    file_column: str
    from_folders: bool
    part_folders: tuple[str, ...]
    """Folders such as train and test, about which the organizer has to be asked."""
    files: int
    doubts: tuple[Finding, ...]


@dataclass(frozen=True)
class Catalogue:
    table: Table
    plan: Plan  # With `file_column` filled in.
    files: Array  # Each row's file number; negative only for a row without a target.
    own_table: int | None  # The number of the file that the table was read from.


def first_look(
    path: FilePath,
    *,
    max_bytes: int,
    encoding: str | None,
    file_column: str | None = None,
    rows: int = 1000,
) -> tuple[Table, Outline | None]:
    """The first rows of an upload, and the outline of a zip of examples."""
    if not holds_examples(path):
        return tables.preview(path, max_bytes=max_bytes, rows=rows, encoding=encoding), None
    with Archive(path, max_bytes=max_bytes, encoding=encoding) as archive:
        if own := _own_table(archive, file_column, max_bytes, encoding):
            number, sample, column = own
            files = [other for other in range(len(archive.paths)) if other != number]
        else:
            table, numbers = _table_of_folders(archive, FILE, LABEL)
            drawn = np.random.default_rng(0).permutation(len(numbers))[:rows]
            sample, column = replace(table, cells=table.cells.take(drawn)), FILE
            files = numbers.tolist()
        parts = folders.part_folders({number: archive.paths[number] for number in files})
    doubts = () if own else tuple(checks.misread_classes(archive, sample.cells[LABEL]))
    return sample, Outline(column, not own, tuple(parts), len(files), doubts)


def catalogue(archive: Archive, plan: Plan, *, max_bytes: int) -> Catalogue:
    own = _own_table(archive, plan.file_column, max_bytes, plan.encoding)
    if own is None:
        return _catalogue_of_folders(archive, plan)
    number, _, column = own
    plan = replace(plan, file_column=column)
    with _unpacked(archive, number) as path:
        table = read_source(path, plan, max_bytes=max_bytes)
    (column,) = table.require(column)
    if column in map(table.find, (*plan.targets, *plan.drop)):
        raise InvalidFile(
            f"{quoted(column)} names the files, so it cannot be a target or left out."
        )
    if table.find(FILE) not in (None, column, *plan.drop):
        raise InvalidFile(f"The released tables need the name “{FILE}”. Rename that column.")
    if table.find(FILE) == column and [*map(table.find, plan.id_columns)] == [column]:
        plan = replace(plan, id_column=None)  # The fresh ids need another name.
    if len(plan.id_columns) > 1 and column in map(table.find, plan.id_columns):
        raise InvalidFile(f"{quoted(column)} gets fresh names, so it cannot be part of the key.")
    if plan.keep_ids and not plan.id_column:
        raise InvalidFile(f"To keep the ids, name the id column, which cannot be “{FILE}”.")
    lookup = Lookup(archive.paths, table=number)
    files = np.array([lookup.find(cell) for cell in table.cells[column].to_pylist()])
    if problems := list(_path_problems(table, plan, column, files)):
        raise InvalidFile(*problems)
    return Catalogue(table, plan, files, number)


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


def _catalogue_of_folders(archive: Archive, plan: Plan) -> Catalogue:
    """The catalogue of class folders. The paths go in the plan's id column, if it names one."""
    column = next(iter(plan.id_columns), FILE)
    if issubclass(kind := kind_of(plan.metric), Shapes):
        raise InvalidFile(
            f"For {kind.noun}, the zip needs a table with each image's path and, as numbers in one "
            f"cell, its {kind.noun}. Those saved as files of their own are not read."
        )
    if len(plan.targets) != 1 or plan.targets[0].casefold() in (FILE, column.casefold()):
        raise InvalidFile(
            f"The folders are the classes, so give one name for the target, such as “{LABEL}”, "
            f"which is neither “{FILE}” nor that of the ids."
        )
    if plan.by or plan.keep_ids or plan.id_columns[1:]:
        raise InvalidFile(
            "Class folders have no groups, times or ids. For those, put a table in the zip that "
            "has them, beside each file's path and target."
        )
    table, files = _table_of_folders(archive, column, plan.targets[0])
    # A folder named “none” or “NA” is a class like any other.
    settled = replace(
        plan,
        file_column=column,
        id_column=None if column.casefold() == FILE else column,
        missing=plan.missing or (),
    )
    return Catalogue(table, settled, files, None)


def _table_of_folders(archive: Archive, column: str, target: str) -> tuple[Table, Array]:
    classes = folders.classes(dict(enumerate(archive.paths)))
    refuse_annotations(archive.paths, {*classes.values()})
    if not classes:
        refuse_aligned_texts(archive.paths)
        raise InvalidFile(
            "The zip has neither a folder for each class, nor one table with a column of file "
            f"paths. It holds {some_paths(archive.paths)}."
        )
    numbers = sorted(classes)
    cells = {column: [archive.paths[n] for n in numbers], target: [classes[n] for n in numbers]}
    return Table(pa.table(cells)), np.array(numbers)


def _own_table(
    archive: Archive, file_column: str | None, max_bytes: int, encoding: str | None
) -> tuple[int, Table, str] | None:
    """The zip's table that names its files: its number, first rows and column of paths."""
    found, other_tables = [], []
    for number in _top_tables(archive.paths):
        with _unpacked(archive, number) as path:
            sample = tables.preview(path, max_bytes=max_bytes, encoding=encoding)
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


@contextmanager
def _unpacked(archive: Archive, number: int) -> Iterator[Path]:
    with NamedTemporaryFile() as copy:
        copy.writelines(archive.blocks(number))
        copy.flush()
        try:
            yield Path(copy.name)
        except InvalidFile as error:
            cause = f"{quoted_path(archive.paths[number])} in the zip cannot be read."
            raise InvalidFile(cause, *error.problems) from None
