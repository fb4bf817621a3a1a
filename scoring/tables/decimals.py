"""Decimal commas, in files whose separator leaves room for them."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from scoring.tables.cells import NUMBER, flags, matches, missing
from scoring.tables.messages import cells_on_lines, quoted
from scoring.tables.table import Table

_GROUP_MARK = r"[. \x{a0}\x{202f}]"
_GROUPED = rf"^[+-]?[1-9]\d{{0,2}}({_GROUP_MARK}\d{{3}})+,\d+$"
_COMMA = rf"^[+-]?\d*,\d+([eE][+-]?\d+)?$|{_GROUPED}"
_EITHER = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"


@dataclass(frozen=True)
class _Marks:
    """The decimal marks of a numeric column. A doubtful one, as in 1,234, may group thousands."""

    sure_comma: bool
    sure_point: bool
    doubtful_commas: NDArray[np.intp]
    doubtful_points: NDArray[np.intp]
    """The rows with a doubtful mark. Empty if the column also has a sure use of that mark."""
    grouped: bool
    integers: bool


def with_decimal_points(table: Table, skip: Collection[str] = ()) -> Table:
    """Turn decimal commas into points, and add a problem for each ambiguous column."""
    if table.separator in (None, ","):
        return table
    names, columns, problems = table.cells.column_names, table.cells.columns, table.problems
    skipped = {table.find(name) for name in skip}
    # Letting go of the old cells frees each column as it is replaced.
    table = replace(table, cells=None)
    numeric = {
        place: marks
        for place, name in enumerate(names)
        if name not in skipped and (marks := _marks(columns[place]))
    }
    commas = any(marks.sure_comma for marks in numeric.values())
    points = any(marks.sure_point for marks in numeric.values())
    for place, marks in numeric.items():
        name, column = names[place], columns[place]
        doubtful = _doubtful(marks, table.separator == ";", commas=commas, points=points)
        if len(doubtful):
            problems += (
                f"In the column {quoted(name)}, the mark could be a decimal mark or group "
                f"thousands: {cells_on_lines(column, doubtful, table.line)}. Save the file with "
                "commas between cells, decimal points and no thousands separators.",
            )
        if marks.sure_comma or len(marks.doubtful_commas):
            if marks.grouped:
                column = pc.replace_substring_regex(column, _GROUP_MARK, "")
            columns[place] = pc.replace_substring(column, ",", ".")
    return replace(table, cells=pa.table(columns, names=names), problems=problems)


def _marks(column: Any) -> _Marks | None:
    comma = matches(column, _COMMA)
    plain, point = np.zeros_like(comma), np.zeros_like(comma)
    rest = column.filter(~comma)
    plain[~comma] = matches(rest, NUMBER)
    point[~comma] = plain[~comma] & flags(pc.match_substring(rest, "."))
    if not comma.any() and not point.any():
        return None
    # A few words such as “unknown” leave a column numeric; a date or a list of numbers does not.
    other = ~(comma | plain | missing(column))
    if other.any() and (
        other.sum() > (comma | plain).sum() or matches(column.filter(other), r"[\d.,]").any()
    ):
        return None
    either = matches(column, _EITHER)
    sure_point = bool((point & ~either).any())
    sure_comma = bool((comma & ~either).any())
    grouped = bool(comma.any() and matches(column, _GROUPED).any())
    if grouped and sure_point:
        return None
    return _Marks(
        sure_comma=sure_comma,
        sure_point=sure_point,
        doubtful_commas=np.flatnonzero(comma & (not sure_comma)),
        doubtful_points=np.flatnonzero(point & (not sure_point)),
        grouped=grouped,
        integers=bool((plain & ~point).any()),
    )


def _doubtful(marks: _Marks, semicolons: bool, *, commas: bool, points: bool) -> NDArray[np.intp]:
    """The rows whose mark stays ambiguous, given their column and the rest of the file."""
    if len(marks.doubtful_commas):
        # Programs write semicolons because the comma is their decimal mark.
        by_convention = semicolons and not marks.integers and not len(marks.doubtful_points)
        if points or not (commas or by_convention):
            return marks.doubtful_commas
    unsettled = len(marks.doubtful_points) and not marks.grouped
    if unsettled and (commas or (semicolons and not points)):
        return marks.doubtful_points
    return marks.doubtful_points[:0]
