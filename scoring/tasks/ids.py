"""Matching a submission's ids to the released ones."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from scoring.tables import Table
from scoring.tables.cells import canonical, characters, flags, matches, positions, unchunked
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import SHOWN, cells_on_lines, counted, listed, on_lines, quoted
from scoring.tasks.lookup import Lookup


class Ids:
    """The released ids, in released order."""

    def __init__(self, ids: Any) -> None:
        self.texts = unchunked(ids).cast(pa.string())

    def __len__(self) -> int:
        return len(self.texts)

    def in_order(self, column: Any) -> bool:
        if len(column) != len(self):
            return False
        row = 0
        for chunk in column.chunks:
            text, bounds = characters(chunk)
            released, released_bounds = characters(self.texts.slice(row, len(chunk)))
            if not (np.array_equal(text, released) and np.array_equal(bounds, released_bounds)):
                return False
            row += len(chunk)
        return True

    def positions_if_complete(self, column: Any) -> NDArray[Any] | None:
        """Each id's released position, if the column holds every id once, spelled as released."""
        places = self._lookup.places(column)
        return places if self.has_each_once(places) else None

    def places(self, column: Any) -> NDArray[Any]:
        """Each id's released position, or -1. `12.0` and `1e+05` match if only one id fits."""
        places = self._lookup.places(column)
        if (unmatched := places < 0).any():
            spellings, meant = self._canonical_spellings
            places[unmatched] = meant[positions(canonical(column.filter(unmatched)), spellings)]
        return places

    def has_each_once(self, places: NDArray[Any]) -> bool:
        if len(places) != len(self) or places.min() < 0:
            return False
        seen = np.zeros(len(self), dtype=np.bool_)
        seen[places] = True
        return bool(seen.all())

    def problems(
        self, table: Table, column: Any, places: NDArray[Any], *, every_id: bool
    ) -> Iterator[str]:
        counts = np.bincount(places[places >= 0], minlength=len(self))
        blank = flags(pc.equal(column, ""))
        if len(rows := np.flatnonzero(blank)):
            where = on_lines([table.line(row) for row in rows[:SHOWN]], len(rows))
            yield f"The id is empty in {counted(len(rows), 'row')}: {where}. Fill or remove them."
        if len(rows := np.flatnonzero((places < 0) & ~blank)):
            yield (
                f"The file has {counted(len(rows), 'id')} that the test set does not: "
                f"{cells_on_lines(column, rows, table.line)}. {self._advice(column.take(rows))}"
            )
        if len(repeated := np.flatnonzero(counts > 1)):
            shown = []
            for place in repeated[:SHOWN].tolist():
                rows = np.flatnonzero(places == place)
                where = on_lines([table.line(row) for row in rows[:SHOWN]], len(rows))
                shown.append(f"{quoted(self.texts[place].as_py())} ({where})")
            yield (
                f"The file has {counted(len(repeated), 'repeated id')}: "
                f"{listed(shown, len(repeated))}. Keep one row for each."
            )
        if len(absent := np.flatnonzero(counts == 0)) and (every_id or not len(places)):
            shown = [quoted(text) for text in self.texts.take(absent[:SHOWN]).to_pylist()]
            yield (
                f"The file is missing {len(absent):,} of the test set’s {counted(len(self), 'id')}"
                f": {listed(shown, len(absent))}. Add a row for each."
            )

    def _advice(self, unknown: Any) -> str:
        first = unknown.slice(0, 1000)
        again = "Read the ids as text, and do not save the file from a spreadsheet."
        if matches(first, r"^\d(\.\d+)?[eE]\+?\d\d$|^\d{15}0+$").any():
            return f"They look rounded, as a spreadsheet rounds long numbers. {again}"
        stripped = pc.ascii_ltrim(self.texts.filter(pc.starts_with(self.texts, "0")), "0")
        if (positions(canonical(first), stripped) >= 0).any():
            return f"They seem to have lost their leading zeros. {again}"
        if first.slice(0, 3).to_pylist() in (["0", "1", "2"], ["1", "2", "3"]):
            return "They look like row numbers. Use the ids of test.csv."
        return "Use the ids of test.csv."

    @cached_property
    def _lookup(self) -> Lookup:
        return Lookup(self.texts)

    @cached_property
    def _canonical_spellings(self) -> tuple[Any, NDArray[np.int64]]:
        """Each id's canonical spelling, and its position: -1 if two ids share the spelling."""
        spellings = canonical(self.texts)
        sharing = np.bincount(positions(spellings, spellings), minlength=len(self))
        return spellings, np.append(np.where(sharing == 1, np.arange(len(self)), -1), -1)


def require_distinct(table: Table, name: str) -> None:
    """Refuse an id column that could not be matched: one with empty or repeated ids."""
    column = table.cells[name]
    blank = flags(pc.equal(column, ""))
    problems = []
    if len(rows := np.flatnonzero(blank)):
        where = on_lines([table.line(row) for row in rows[:SHOWN]], len(rows))
        problems.append(f"The id column {quoted(name)} is empty on {where}. Give each row an id.")
    again = positions(column, unchunked(column)) != np.arange(len(column))
    if len(rows := np.flatnonzero(again & ~blank)):
        problems.append(
            f"The id column {quoted(name)} has {counted(len(rows), 'repeated id')}: "
            f"{cells_on_lines(column, rows, table.line)}. Give each row an id of its own."
        )
    if problems:
        raise InvalidFile(*problems)
