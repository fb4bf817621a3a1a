"""What a file holds that NumPy, R or Python has saved. Nothing is ever unpickled."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Literal

import numpy as np
import pyarrow as pa

from scoring.leaks.gate import binary_tables, pickles
from scoring.leaks.gate.members import Member
from scoring.tables import Table, numpy_arrays, r_frames
from scoring.tables.errors import InvalidFile
from scoring.tables.grid import Grid, tidy
from scoring.tables.r_objects import RObject, Type, is_r_data, read_object
from scoring.tables.reading import require_valid
from scoring.tables.table import Limits

LONGEST_PICKLE_BYTES = 32 * 2**20
_DESCRIBING = {"class", "tzone"}
# More numbers than this beside a data frame may be labels in a code that no search knows.
_MOST_NUMBERS_IN_NOTE = 20
# An array of so few values may be one row's label.
_MOST_VALUES_IN_LABEL = 100


@dataclass(frozen=True)
class Saved:
    kind: Literal["table", "array", "other"] = "other"
    tables: Iterable[Table] = ()
    """For the kind “table” all of the content, and otherwise only some of it."""
    shape: tuple[int, ...] = ()
    array: np.ndarray | None = None
    words: pa.Array | None = None
    """The texts, if it holds only a list of them."""
    notes: str = ""
    """What it holds beside its table, or all the values of a small array."""


def is_saved(start: bytes) -> bool:
    is_pickle = bool(pickles.PICKLE.match(start))
    return is_pickle or start.startswith(numpy_arrays.NUMPY) or is_r_data(start)


def read_saved(member: Member, limits: Limits) -> Saved:
    start, (length, _) = member.start, member.fingerprint
    with member.open() as stream:
        if is_r_data(start):
            return _r_file(stream, limits)
        if start.startswith(numpy_arrays.NUMPY):
            header = numpy_arrays.read_header(stream)
            if not header.dtype.hasobject:
                return _array(member, header, stream.tell(), limits)
        listed = length <= LONGEST_PICKLE_BYTES and pickles.list_pickle(stream)
    return Saved(tables=listed.tables(), words=listed.words()) if listed else Saved()


def _values(member: Member, header: numpy_arrays.Header, offset: int) -> np.ndarray:
    """The array, which is mapped from the disk unless the member is in memory."""
    content = np.memmap(member.stored, mode="r") if member.stored else member.start
    order: Literal["C", "F"] = "F" if header.by_columns else "C"
    return np.ndarray(header.shape, header.dtype, content, offset, order=order)


def _table(grid: Grid) -> list[Table]:
    return [require_valid(tidy(grid))]


def _array(member: Member, header: numpy_arrays.Header, offset: int, limits: Limits) -> Saved:
    array, words = _values(member, header, offset), None
    fields = [array[name] for name in array.dtype.names or ()]
    # A second array may follow, and a view of some fields is saved with the bytes of the others.
    shown = sum(one.nbytes for one in fields or [array])
    is_all = offset + shown == member.fingerprint[0]
    # The numbered files of an archive are examples, also if each has fields.
    is_example = len(member.trail) > 1 and re.search(r"\d", member.trail[-1].rpartition("/")[2])
    with suppress(InvalidFile):
        if is_all and len(fields) > 1 and not is_example:
            return Saved("table", _table(numpy_arrays.grid_of(array, limits)))
        if is_all and array.ndim == 1 and array.dtype.kind in "US":
            words = numpy_arrays.texts_of(array)
    is_small = array.size <= _MOST_VALUES_IN_LABEL and array.nbytes <= 8 * _MOST_VALUES_IN_LABEL
    notes = " ".join(map(str, array.ravel().tolist())) if is_small else ""
    return Saved("array", binary_tables.array_tables(array), array.shape, array, words, notes)


def _r_file(stream: IO[bytes], limits: Limits) -> Saved:
    try:
        value = read_object(stream, limits)
    except InvalidFile:
        return Saved()
    with suppress(InvalidFile):
        frame = r_frames.frame_of(value, limits)
        if r_frames.is_data_frame(value):
            notes = "\n".join(filter(None, _r_notes(value)))
            return Saved("table", _table(r_frames.grid_of(frame, limits)), notes=notes)
        if {*value.attributes} <= {*_DESCRIBING, "dim", "dimnames", "levels", "names"}:
            shape = (len(frame), len(frame.columns))[: 1 + ("dim" in value.attributes)]
            is_words = value.type == Type.CHARACTER and not value.attributes
            words = value.values if is_words else None
            return Saved("array", _r_tables(value, limits), shape, words=words)
    return Saved(tables=_r_tables(value, limits))


def _r_tables(value: RObject, limits: Limits) -> Iterator[Table]:
    """The data frames, matrices and vectors in an R object, also those within its lists."""
    try:
        cells = tidy(r_frames.grid_of(r_frames.frame_of(value, limits), limits)).cells
    except InvalidFile:
        for item in value.values if isinstance(value.values, list) else ():
            yield from _r_tables(item, limits)
    else:
        yield Table(pa.table(dict(zip(cells.column_names, cells.columns, strict=True))))


def _r_notes(value: RObject, *, in_table: bool = True) -> Iterator[str]:
    """All that a data frame holds beside its cells: attributes, and levels that no cell has.

    InvalidFile if some of that cannot be judged as a note.
    """
    shown = set(_DESCRIBING)
    if isinstance(value.values, list):
        shown |= {"names", "row.names"} if in_table else {"names"}
        for item in value.values:
            yield from _r_notes(item, in_table=in_table)
    elif not in_table and value.type not in (Type.NULL, Type.SYMBOL):
        if value.type != Type.CHARACTER and len(value.values) > _MOST_NUMBERS_IN_NOTE:
            raise InvalidFile
        yield " ".join(r_frames.texts_of(value).drop_null().to_pylist())
    if r_frames.is_factor(value):
        shown.add("levels")
        levels = enumerate(value.words("levels"), start=1)
        used = set(np.unique(value.values).tolist())
        yield " ".join(level for code, level in levels if code not in used)
    for name, attribute in value.attributes.items():
        if name not in shown:
            yield from _r_notes(attribute, in_table=False)
