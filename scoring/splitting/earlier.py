"""The test rows and corrected labels that a copy of a competition inherits from the original.

They are as secret as the labels. The table has a row for each test row, with these columns:

- `row`: its position in the source table. A ready split has no such column.
- `cell:NAME`: cells by which the row is recognised in the source.
- `label:NAME`: the corrected label, or null if the source's label is unchanged.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import feather

from scoring.metrics import Array
from scoring.splitting.origin import Origin, prefixed
from scoring.tables import Table, read_written
from scoring.tables.cells import positions, unchunked
from scoring.tables.errors import InvalidFile
from scoring.tables.repeats import distinct_cells
from scoring.tasks.solution import USAGE
from scoring.tasks.task import Task


@dataclass(frozen=True)
class EarlierSplit:
    cells: pa.Table
    shown: tuple[str, ...] = ()
    """The source's columns that earlier students were given for the test rows."""
    tags_shown: bool = False
    """Whether earlier students were given the test files with their metadata tags."""

    @classmethod
    def from_key(
        cls, task: Task, *, solution: Path, uncorrected: Path | None, origin: Path | None
    ) -> Self:
        """Inherit the labels that differ from those in `uncorrected`; without that file, all."""
        latest, first = read_written(solution), read_written(uncorrected) if uncorrected else None
        ignored = pc.equal(latest[USAGE], "Ignored")
        columns = {}
        known_by = {name: latest[name] for name in task.id_columns}
        if origin:
            source = Origin.read(origin)
            columns["row"] = pa.array(source.rows)
            known_by = {source.id_column: source.ids} if source.id_column else source.witnesses
        columns |= {f"cell:{name}": cells for name, cells in known_by.items()}
        for name in task.hidden_columns:
            unchanged = ignored if first is None else pc.equal(latest[name], first[name])
            columns[f"label:{name}"] = pc.if_else(unchanged, None, latest[name])
        return cls(pa.table(columns))

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(feather.read_table(path))

    def write(self, path: Path) -> None:
        feather.write_feather(self.cells, path)

    def apply(self, table: Table) -> tuple[Table, Array]:
        """The source with its labels corrected, and a mask of the rows that were test rows."""
        rows, cells = self._rows_in(table), table.cells
        line = np.full(len(cells), -1)
        line[rows[rows >= 0]] = np.flatnonzero(rows >= 0)
        for name, labels in prefixed(self.cells, "label:").items():
            (name,) = table.require(name)
            corrected = pc.coalesce(labels.take(pa.array(line, mask=line < 0)), cells[name])
            cells = cells.set_column(cells.column_names.index(name), name, corrected)
        return replace(table, cells=cells), line >= 0

    def _rows_in(self, table: Table) -> Array:
        """Each test row's position in `table`, or -1 if it cannot be identified.

        Rows move if the source is now parsed differently, for example without its line of units.
        """
        known_by = prefixed(self.cells, "cell:")
        names = [name for name in known_by if table.find(name)]
        if names:
            then = _joined([known_by[name] for name in names])
            now = _joined([table.cells[name] for name in table.require(*names)])
            if "row" in self.cells.column_names:
                rows: Array = self.cells["row"].to_numpy()
                if rows.max() < len(now) and _ascii_only(now.take(rows)).equals(_ascii_only(then)):
                    return rows
            codes, rows = distinct_cells(now)[1], positions(then, now)
            rows[np.bincount(codes)[codes[rows]] > 1] = -1
            if (rows >= 0).mean() > 0.5:
                return rows
        raise InvalidFile(
            "The table is now read otherwise than for the competition that was copied, so its test "
            "rows cannot be found again. Start a new competition from the table instead."
        )


def _joined(columns: list[pa.Array]) -> pa.Array:
    return unchunked(pc.binary_join_element_wise(*(c.cast(pa.string()) for c in columns), "\t"))


def _ascii_only(cells: pa.Array) -> pa.Array:
    """Only the ASCII letters and digits, which no encoding, quoting or decimal mark changes."""
    return pc.replace_substring_regex(cells, r"[^0-9A-Za-z\t]", "")
