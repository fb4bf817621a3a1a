"""Checks a submission, and returns its predictions in released order or lists all its problems."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from scoring.metrics import Array
from scoring.tables import MAX_SUBMISSION_BYTES, FilePath, Table, read_table
from scoring.tables.amounts import with_plain_numbers
from scoring.tables.decimals import with_decimal_points
from scoring.tables.errors import InvalidFile
from scoring.tables.garbled import refuse_garbled
from scoring.tables.header import is_number
from scoring.tables.messages import counted, quoted, some
from scoring.tables.reading import scan
from scoring.tables.table import MAX_COLUMNS, Limits, folded
from scoring.tasks import ordered_rows
from scoring.tasks.composite_ids import joined_ids, with_joined_ids
from scoring.tasks.field_forms import forms
from scoring.tasks.field_forms.released import Released, TestSet, beside
from scoring.tasks.ids import Ids
from scoring.tasks.kind import side_by_side
from scoring.tasks.lines import read_lines
from scoring.tasks.reader import Reader
from scoring.tasks.task import Task

# A spreadsheet may save every one of its 2**20 rows, however empty.
_SPARE_ROWS = 2**20
_SPARE_COLUMNS = 1_000
_MOST_PROBLEMS = 30
_LONGEST_HEADER = 2**16
_MOST_EXTRA_COLUMNS = 2
_BYTES_PER_CELL = 32
_BLOCK = 2**21


class Checker:
    """Reads submissions. It holds only the task and the test ids, and never a label."""

    def __init__(self, task: Task, ids: Any, released: Released = lambda name: None) -> None:
        self.task = task
        self._test = TestSet(task, Ids(ids), released)
        self._kind = task.kind
        self._ids = self._test.ids
        self._wanted = (*task.id_columns, *task.columns)

    @property
    def ids(self) -> Any:
        """The released ids, in released order, as a `pyarrow.Array`."""
        return self._ids.texts

    def read(self, path: FilePath, *, max_bytes: int = MAX_SUBMISSION_BYTES) -> Array:
        """The predictions in released order, or InvalidFile with all the file's problems."""
        predicted = self.read_accepted(path, max_bytes=max_bytes)
        # Any text is a valid answer, so no other check would notice a wrong encoding.
        if self._kind.as_written or self.task.withheld:
            refuse_garbled(Path(path), Limits(max_bytes))
        if self.task.train_form and (problems := list(self.task.train_form.problems(predicted))):
            raise InvalidFile(*problems)
        return predicted

    def read_accepted(self, path: FilePath, *, max_bytes: int = MAX_SUBMISSION_BYTES) -> Array:
        """Like `read`, for a file that was already accepted.

        It skips the checks for a wrong encoding and for another form than train's.
        """
        if (predicted := self._read_fast(Path(path), max_bytes)) is not None:
            return predicted
        try:
            table = forms.as_table(Path(path), self._test, max_bytes=max_bytes)
        except InvalidFile:
            # A valid table or file of lines may start like one of the field's forms.
            with suppress(InvalidFile):
                return self._read_table_or_lines(Path(path), max_bytes)
            raise
        return self._check(table) if table else self._read_table_or_lines(Path(path), max_bytes)

    def _read_table_or_lines(self, path: Path, max_bytes: int) -> Array:
        if self.task.lines:
            cells = read_lines(path, self.task, self.ids, max_bytes)
            if cells is not None:
                return self._check_lines(cells)
        limits = Limits(
            max_bytes,
            rows=2 * len(self._ids) + _SPARE_ROWS,
            columns=min(MAX_COLUMNS, len(self._wanted) + _SPARE_COLUMNS),
        )
        return self._check(scan(path, limits, self._wanted))

    def _read_fast(self, path: Path, max_bytes: int) -> Array | None:
        """The fast path for a plain, valid CSV. None sends any other file to the full check."""
        kind, ids = self._kind, self._ids
        plausible_bytes = ids.texts.nbytes + _BYTES_PER_CELL * len(ids) * len(self._wanted)
        parsed_as = None if self.task.key else kind.parsed_as()
        if parsed_as is None or path.stat().st_size > min(max_bytes, plausible_bytes):
            return None
        # The ids are only compared with the released bytes, so their encoding needs no check.
        types = {self.task.id_column: pa.binary(), **dict.fromkeys(kind.columns, parsed_as)}
        cells = _parse_plain_csv(path, types)
        if cells is None or len(cells) != len(ids):
            return None
        reader = Reader(None, missing=self.task.missing)
        columns = enumerate(cells.columns[1:])
        predicted = side_by_side([kind.read_column(reader, *column) for column in columns])
        if reader.problems or any(kind.row_problems(predicted, int)):
            return None
        given = pa.chunked_array([chunk.view(pa.string()) for chunk in cells.column(0).chunks])
        if ids.in_order(given):
            return predicted
        places = ids.positions_if_complete(given)
        return None if places is None else _released_order(predicted, places)

    def _check_lines(self, cells: pa.ChunkedArray) -> Array:
        def line(row: int) -> int:
            return int(row) + 1

        reader = Reader(line, missing=self.task.missing)
        predicted = side_by_side([self._kind.read_column(reader, 0, cells)])
        reader.problems += self._kind.row_problems(predicted, line)
        reader.raise_problems()
        return predicted

    def _check(self, table: Table) -> Array:
        table = table.with_lists_joined(self.task.id_columns)
        table = table.with_lists_joined(table.list_columns, self._kind.join_lists)
        ordered = ordered_rows.is_ordered_rows(table, self.task)
        found = _matching_columns(table, self.task.id_columns if ordered else self._wanted)
        problems = list(self._header_problems(table, found))
        columns = {name: table.cells.column(at[0]) for name, at in found.items() if len(at) == 1}
        if problems and self._is_headerless(table, found):
            raise InvalidFile(*self._headerless_problems(table), *table.problems)
        kind = self._kind
        as_written = kind.columns if kind.as_written else ()
        table = with_decimal_points(replace(table, cells=pa.table(columns)), skip=as_written)
        if kind.numeric:
            table = with_plain_numbers(table, kind.columns)
        reader = Reader(table.line, [*problems, *table.problems], self.task.missing)
        places = None
        if all(name in columns for name in self.task.id_columns):
            places = self._released_positions(reader, table, every_id=not ordered)
        if ordered:
            reader.raise_problems()
            return ordered_rows.as_scores(self.task, self.ids, places)
        encoded = [
            kind.read_column(reader, place, table.cells[name])
            for place, name in enumerate(kind.columns)
            if name in columns
        ]
        if len(encoded) == len(kind.columns):
            predicted = side_by_side(encoded)
            reader.problems += kind.row_problems(predicted, table.line)
        if (more := len(reader.problems) - _MOST_PROBLEMS) > 1:
            reader.problems[_MOST_PROBLEMS:] = [f"There are {more:,} more problems like these."]
        reader.raise_problems()
        return predicted if places is None else _released_order(predicted, places)

    def _released_positions(self, reader: Reader, table: Table, *, every_id: bool) -> Array | None:
        """Each row's position in released order, or None if the rows are already in that order."""
        parts = [table.cells[name] for name in self.task.id_columns]
        column = joined_ids(parts) if len(parts) > 1 else parts[0]
        if self._ids.in_order(column):
            return None
        places = self._ids.places(column)
        if not self._ids.has_each_once(places):
            reader.problems += self._ids.problems(table, column, places, every_id=every_id)
        return places

    def _header_problems(self, table: Table, found: dict[str, list[int]]) -> Iterator[str]:
        names = table.cells.column_names
        for name, at in found.items():
            if len(at) > 1:
                yield (
                    f"{len(at):,} columns could be {quoted(name)}: "
                    f"{some([names[place] for place in at])}. Keep only one."
                )
        absent = [name for name, at in found.items() if not at]
        if not absent:
            return
        problem = (
            f"The file has no column named {some(absent)}. It needs {some(self._wanted, 10)}, "
            f"and has {some([name for name in names if name not in table.unnamed], 10) or 'none'}."
        )
        if self.task.id_column in absent and (
            names[0] in table.unnamed or folded(names[0]) == "unnamed:0"
        ):
            problem += (
                " Its first column has no name and looks like a saved index. Put the ids of "
                f"test.csv in a column {quoted(self.task.id_column)}, and save with index=False "
                "(row.names = FALSE in R)."
            )
        elif len(names) == 1 and " " in names[0]:
            problem += " Separate the columns with commas."
        yield problem

    def _is_headerless(self, table: Table, found: dict[str, list[int]]) -> bool:
        first = table.cells.column_names[0]
        is_id = self._ids.places(pa.chunked_array([[first]]))[0] >= 0
        return not any(map(found.get, self.task.id_columns)) and (is_id or is_number(first))

    def _headerless_problems(self, table: Table) -> Iterator[str]:
        yield f"The file has no header. Add a first line that names {some(self._wanted, 10)}."
        if table.cells.num_columns > 1 and not self.task.key:
            column = pa.chunked_array([table.cells.column_names[:1], *table.cells.column(0).chunks])
            if unknown := int((self._ids.places(column) < 0).sum()):
                yield (
                    f"The ids are not the test set’s: the first column has "
                    f"{counted(unknown, 'value')} that test.csv does not. Use the ids of test.csv."
                )


def _parse_plain_csv(path: Path, types: dict[str, Any]) -> Any:
    with path.open("rb") as file:
        first = file.readline(_LONGEST_HEADER).decode("utf-8-sig", "replace")
    header = [folded(name.strip('"')) for name in first.rstrip("\r\n").split(",")]
    wanted = {folded(name): kind for name, kind in types.items()}
    if not (
        len(wanted) == len(types)
        and len(header) <= len(wanted) + _MOST_EXTRA_COLUMNS
        and all(header.count(name) == 1 for name in wanted)
    ):
        return None
    try:
        with pa.memory_map(str(path)) as source:
            return arrow_csv.read_csv(
                source,
                arrow_csv.ReadOptions(
                    column_names=header,
                    skip_rows=1,
                    block_size=_BLOCK,
                    use_threads=source.size() > _BLOCK,
                ),
                convert_options=arrow_csv.ConvertOptions(
                    column_types=wanted, include_columns=list(wanted), null_values=[]
                ),
            )
    except pa.ArrowInvalid:
        return None


def _matching_columns(table: Table, wanted: tuple[str, ...]) -> dict[str, list[int]]:
    """For each wanted name, the indices of the columns that match it."""
    keys = {name: folded(name) for name in wanted}
    by_key: dict[str, list[str]] = {}
    for name, key in keys.items():
        by_key.setdefault(key, []).append(name)
    found: dict[str, list[int]] = {name: [] for name in wanted}
    for place, name in enumerate(table.cells.column_names):
        # Classes such as “a” and “A” are told apart by their exact spelling only.
        meant = [name] if name in found else by_key.get(folded(name), [])
        if len(meant) == 1 and name not in table.unnamed:
            found[meant[0]].append(place)
    return found


def _released_order(predicted: Array, places: Array) -> Array:
    ordered = np.empty(predicted.shape, predicted.dtype)
    if predicted.shape[1] == 1:
        ordered[:, 0][places] = predicted[:, 0]  # Much faster than moving rows of one value.
    else:
        ordered[places] = predicted
    return ordered


def load_checker(
    sample_submission_path: FilePath, task: Task, released: Released | None = None
) -> Checker:
    """A checker made from released data alone. By default, the rest of it is beside the sample."""
    table = read_table(sample_submission_path, expect=(*task.id_columns, *task.columns))
    table = with_joined_ids(table, task.key)
    return Checker(
        task,
        table.cells[table.require(task.id_column)[0]],
        released or beside(sample_submission_path),
    )
