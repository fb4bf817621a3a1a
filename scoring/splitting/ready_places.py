"""Test data without ids. Its examples are in the order of the solution file.

They are the rows of a table, an array or a text, or the files of a folder, sorted by name.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from scoring.leaks.gate import FilePart, Hidden
from scoring.leaks.gate.contents import label
from scoring.metrics import Array
from scoring.splitting.ready_examples import (
    FILE_NAMES,
    is_plain_text,
    length_of,
    named_rows,
    train_or_test,
)
from scoring.tables import Table
from scoring.tables.cells import numbers
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import counted, quoted


def places(ids: pa.Array) -> Array | None:
    """The place that each id stands for, if the ids count the rows from 0 or 1, in any order."""
    values = numbers(ids)
    if not len(values) or (first := values.min()) not in (0, 1):
        return None
    found = values - first
    return found.astype(np.int64) if (np.sort(found) == np.arange(len(ids))).all() else None


def _test_folders(parts: Sequence[FilePart]) -> list[list[FilePart]]:
    """The test files of each folder and type, sorted by name."""
    folders: dict[object, list[FilePart]] = defaultdict(list)
    for part in parts:
        if train_or_test(part) == "test":
            folders[part.folder, part.suffix].append(part)
    return [sorted(files, key=lambda part: part.name) for files in folders.values()]


def folder_table(parts: Sequence[FilePart], hidden: Hidden) -> Table | None:
    """The test table that a folder stands for: each id, with the file at its place.

    With it, the files are checked like those that an attached table names.
    """
    ids = hidden.cells.select([hidden.id_column])
    if (meant := places(ids.column(0))) is None:
        return None
    fitting = [files for files in _test_folders(parts) if len(files) == len(ids)]
    if len({tuple(part.name.partition(".")[0] for part in files) for files in fitting}) != 1:
        return None
    files = [fitting[0][place] for place in meant]
    named = named_rows(files, ids, hidden.id_column)
    if (named >= 0).all() or ((named >= 0) & (named != np.arange(len(ids)))).any():
        return None  # The names are ids, and not in the order of their places.
    return Table(ids.append_column(FILE_NAMES, pa.array("/".join(part.trail) for part in files)))


def has_single_file(parts: Sequence[FilePart], hidden: Hidden) -> bool:
    """Whether one file may hold all test rows: by its name or, if the ids count, by its length."""
    ids = hidden.cells[hidden.id_column]
    stems = (part.name.lower().partition(".")[0] for part in parts)
    if any("test" in stem and not any(map(str.isdigit, stem)) for stem in stems):
        return True
    others = (part for part in parts if train_or_test(part) != "train")
    return places(ids) is not None and any(length_of(part) == len(ids) for part in others)


def require_in_order(hidden: Hidden) -> None:
    """Refuse ids that give a row another place than the solution's order does."""
    meant = places(hidden.cells[hidden.id_column])
    if meant is not None and (np.diff(meant) < 0).any():
        raise InvalidFile(
            "The test data has no ids, so it is taken to be in the order of the solution file. "
            f"But {quoted(hidden.id_column)} numbers the rows in another order. Sort the solution "
            "file by it or, if the order is right, number the rows anew."
        )


def require_array_length(parts: Sequence[FilePart], rows: int) -> None:
    """Refuse test arrays that have neither a row nor a file for each row of the solution."""
    arrays = [part for part in parts if part.shape and train_or_test(part) == "test"]
    lengths = [part.shape[0] for part in arrays]
    if not arrays or rows in (*lengths, sum(lengths), len(arrays)):
        return
    if len(files := max(_test_folders(arrays), key=len)) > 2:
        raise wrong_length("The test folder", len(files), "file", rows)
    raise wrong_length(label(arrays[0].trail), lengths[0], "row", rows)


def require_enough_lines(parts: Sequence[FilePart], hidden: Hidden) -> None:
    """Refuse a lone test text that has a line for most rows of the solution, but not for all.

    A longer one may have a heading or several lines for a row, and a far shorter one is no list.
    """
    tested = [part for part in parts if train_or_test(part) == "test"]
    if len(tested) != 1 or not is_plain_text(tested[0]):
        return
    count, rows = len(tested[0].text.splitlines()), len(hidden.cells)
    if rows / 2 < count < rows:
        raise wrong_length(label(tested[0].trail), count, "line", rows)


def wrong_length(subject: str, count: int, noun: str, rows: int) -> InvalidFile:
    return InvalidFile(
        f"{subject} has {counted(count, noun)}, and the solution file has {rows:,}"
        f"{' rows' * (noun != 'row')}. Give it one {noun} for each row of the solution file, in "
        "the same order."
    )
