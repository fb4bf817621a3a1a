"""A table as it was read, and the limits within which it is read."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scoring.tables import messages
from scoring.tables.errors import InvalidFile
from scoring.tables.lists import with_spaces
from scoring.tables.messages import size, some

MAX_TABLE_BYTES = 2 * 2**30
MAX_SUBMISSION_BYTES = 200 * 2**20
MAX_ROW_BYTES = 4 * 2**20
MAX_COLUMNS = 16_384
_LONGEST_NAME = 1_000


def folded(name: str) -> str:
    """A column's name without its case, its spacing, NumPy's `# ` or a float's `.0`."""
    name = unicodedata.normalize("NFC", name[:_LONGEST_NAME]).removeprefix("# ")
    name = re.sub(r"[\s_\ufeff\u200b]+", "", name).casefold()
    return re.sub(r"^(-?\d+)\.0+$", r"\1", name)


@dataclass(frozen=True)
class Table:
    cells: Any
    """A `pyarrow.Table` of strings without nulls."""
    lines: NDArray[np.int64] | range | None = None
    """The line on which each row starts. Without it, rows follow a header on line 1."""
    unnamed: tuple[str, ...] = ()
    """The columns that had no name in the file, such as a saved index."""
    separator: str | None = None
    problems: tuple[str, ...] = ()
    """Faults that did not stop the reading. `read_table` returns no table that has any."""
    guessed_encoding: bool = False
    """Whether the text is not Unicode, and was taken for Windows-1252."""
    odd_rows: tuple[int, ...] = ()
    """The rows that were emptied, since they held types, units or totals."""
    list_columns: tuple[str, ...] = ()
    """The columns that were lists in JSON or Parquet. Their filled cells are JSON text."""

    def with_lists_joined(
        self, names: Iterable[str], join: Callable[[Any], Any] = with_spaces
    ) -> "Table":
        """The table with `join` applied to those of the named columns that are lists."""
        if not self.list_columns:
            return self
        chosen, cells = {*map(self.find, names)} & {*map(self.find, self.list_columns)}, self.cells
        for place, name in enumerate(cells.column_names):
            if name in chosen:
                cells = cells.set_column(place, name, join(cells.column(place)))
        left = tuple(name for name in self.list_columns if self.find(name) not in chosen)
        return replace(self, cells=cells, list_columns=left)

    def line(self, row: int) -> int:
        """The line of the user's file on which this row starts."""
        return int(row + 2 if self.lines is None else self.lines[row])

    def on_lines(self, faulty: NDArray[np.bool_]) -> str:
        """The lines of these rows, for a message: lines 3 and 8."""
        rows = np.flatnonzero(faulty)
        return messages.on_lines([self.line(row) for row in rows[: messages.SHOWN]], len(rows))

    def cells_on_lines(self, faulty: NDArray[np.bool_], name: str) -> str:
        """The cells of these rows in a column, for a message: “x” on line 3 and “y” on line 8."""
        return messages.cells_on_lines(self.cells[name], np.flatnonzero(faulty), self.line)

    @cached_property
    def _folded_names(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self.cells.column_names:
            names.setdefault(folded(name), []).append(name)
        return names

    def candidates(self, name: str) -> list[str]:
        return list(self._folded_names.get(folded(name), ()))

    def find(self, name: str) -> str | None:
        """The column of that name, or else the only one that differs just in case or spacing."""
        if self.cells.schema.get_all_field_indices(name):
            return name
        found = self.candidates(name)
        return found[0] if len(found) == 1 else None

    def require(self, *names: str) -> list[str]:
        """Like `find` for each name, but InvalidFile names all that are absent."""
        found = [self.find(name) for name in names]
        absent = [name for name, column in zip(names, found, strict=True) if column is None]
        if absent:
            raise InvalidFile(
                f"The file has no column named {some(absent)}. "
                f"Its columns are {some(self.cells.column_names, 10)}."
            )
        return [column for column in found if column is not None]


@dataclass(frozen=True)
class Limits:
    bytes: int
    rows: int = 2**31
    columns: int = MAX_COLUMNS
    first: int | None = None
    """Stop without complaint once this many rows are read."""
    prose: bool = False
    """For an organizer's table: a cell of a TSV may start with a quotation mark that is part of its
    text, and the last columns may be left to fill in."""

    def check_bytes(self, count: int, *, unpacked: bool = True) -> None:
        if count > self.bytes:
            raise InvalidFile(
                f"The file is too large: {'unpacked, ' if unpacked else ''}it is over the limit "
                f"of {size(self.bytes)}. Leave out the columns and digits that are not needed."
            )

    def check_rows(self, count: int) -> None:
        if count > self.rows:
            raise InvalidFile(
                f"The file has far too many rows, over {self.rows:,}. "
                "Send one row for each id of the test set."
            )

    def check_columns(self, count: int) -> None:
        if count > self.columns:
            raise InvalidFile(
                f"The file has {count:,} columns, and the limit is {self.columns:,}. "
                "Leave out those that are not needed, and put each row on a line of its own."
            )
