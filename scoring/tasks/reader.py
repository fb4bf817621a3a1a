"""Encodes columns of text, and collects a problem for every invalid cell without stopping."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from scoring.metrics import Array
from scoring.tables.cells import MISSING, matches, missing, numbers
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import SHOWN, cells_on_lines, counted, on_lines, quoted


@dataclass
class Reader:
    line: Callable[[int], int] | None
    """Maps a row to its line in the file. With None, problems quote no cell: for hidden labels."""
    problems: list[str] = field(default_factory=list)
    missing: Sequence[str] = MISSING

    def report(self, name: str, column: Any, bad: NDArray[np.bool_], what: str, fix: str) -> None:
        """Add a problem about the cells marked `bad`, if there are any."""
        rows = np.flatnonzero(bad)
        if not len(rows):
            return
        problem = f"The column {quoted(name)} has {counted(len(rows), 'cell')} {what}"
        if self.line and any(column[row].as_py() for row in rows[:SHOWN].tolist()):
            problem += f": {cells_on_lines(column, rows, self.line)}"
        elif self.line:
            problem += f": {on_lines([self.line(row) for row in rows[:SHOWN]], len(rows))}"
        self.problems.append(f"{problem}. {fix}")

    def raise_problems(self) -> None:
        if self.problems:
            raise InvalidFile(*self.problems)

    def numbers(
        self, name: str, column: Any, lowest: float, highest: float, *, hint: str = ""
    ) -> NDArray[np.float64]:
        values = numbers(column)
        unread = np.isnan(values)
        if unread.any():
            column = column.cast(pa.string())
            unread &= ~self.absent(name, column, unread)
            fix = "Write numbers like 1234.5, without units, brackets or thousands separators."
            if matches(column.filter(unread), r"^[+-]?\d+,\d+$").any():
                fix = "A comma could be a decimal mark or group thousands. " + fix
            self.report(name, column, unread, "without a finite number", f"{fix} {hint}".strip())
        for bad, what in (
            (values < lowest, f"below {lowest:g}"),
            (values > highest, f"above {highest:g}"),
        ):
            self.report(name, column, bad, what, f"The metric cannot use these. {hint}".strip())
        return values

    def numeric_labels(self, name: str, column: Any, lowest: float, highest: float) -> Array:
        """Like `numbers`, but a label such as -999 may have been declared to mean missing."""
        values = self.numbers(name, column, lowest, highest)
        self.absent(name, column, np.isfinite(values))
        return values

    def absent(self, name: str, column: Any, among: NDArray[np.bool_]) -> NDArray[np.bool_]:
        absent = among & missing(column, self.missing)
        self.report(name, column, absent, "with a missing value", "Every row needs a value.")
        return absent
