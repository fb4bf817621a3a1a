"""Finds the pictures of the test set that a detector names, by their ids or their files."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from scoring.formats.paths import normal_path, some_paths, stem
from scoring.metrics import Array
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import counted
from scoring.tables.unsupported_formats import PICTURE_SUFFIXES
from scoring.tasks.field_forms.released import TestSet


def picture_rows(names: Sequence[str], test: TestSet, *, files_first: bool) -> Array:
    """Each name's position in released order, or -1.

    All are read in the one way that finds the most: as ids, or as files of one column of test.csv.
    """
    keys = list(map(_key, names))
    exact = test.ids.places(pa.chunked_array([names], pa.string()))
    by_id = np.where(exact < 0, _rows(keys, test.ids.texts), exact)
    by_file = [_rows(keys, column) for column in _file_columns(test.cells)]
    readings = [*by_file, by_id] if files_first else [by_id, *by_file]
    return max(readings, key=lambda rows: int((rows >= 0).sum()))


def unknown_pictures(names: Sequence[str], test: TestSet) -> InvalidFile:
    """The refusal of these names, which are no pictures of the test set."""
    remedy = "Predict the pictures of test.csv, and name each by its id or its file there."
    if (train := test.released("train.csv")) and test.task.id_column in train.column_names:
        columns, keys = [train[test.task.id_column], *_file_columns(train)], list(map(_key, names))
        if any((_rows(keys, column) >= 0).all() for column in columns):
            remedy = f"These belong to train. {remedy}"
    return InvalidFile(
        f"The file has boxes for {counted(len(names), 'picture')} that the test set does not: "
        f"{some_paths(list(names))}. {remedy}"
    )


def _file_columns(cells: pa.Table | None) -> Iterator[pa.ChunkedArray]:
    for column in cells.columns if cells else ():
        if column[0].as_py().lower().endswith(PICTURE_SUFFIXES):
            yield column


def _key(name: str) -> str:
    """A name without folders or a picture's suffix. Ultralytics also drops a number's zeros."""
    name = normal_path(name)
    name = stem(name) if name.lower().endswith(PICTURE_SUFFIXES) else name.rpartition("/")[2]
    return (name.lstrip("0") or "0") if name.isdecimal() else name


def _rows(keys: list[str], column: pa.Array | pa.ChunkedArray) -> Array:
    """The row whose cell has each key; -1 if none has it, or several."""
    own = list(map(_key, column.to_pylist()))
    counts = Counter(own)
    rows = {key: row for row, key in enumerate(own) if counts[key] == 1}
    return np.array([rows.get(key, -1) for key in keys], np.int64)
