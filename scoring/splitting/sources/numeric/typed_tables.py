"""Tables whose columns have types, which students get back: R's data frames, NumPy's arrays."""

from typing import Any

import numpy as np
import pyarrow as pa

from scoring.metrics import Array
from scoring.splitting.sources.source import Reading
from scoring.tables import Table
from scoring.tables.amounts import with_plain_numbers
from scoring.tables.cells import matches, only_numbers, positions, unchunked
from scoring.tables.decimals import with_decimal_points
from scoring.tables.grid import Grid, tidy
from scoring.tables.reading import require_valid
from scoring.tasks.kinds import kind_of


def table_of(grid: Grid, reading: Reading) -> Table:
    """The table, with its targets read as the plan's metric needs them."""
    table = require_valid(tidy(grid))
    if reading.first or not (plan := reading.plan):
        return table
    kind = kind_of(plan.metric)
    table = with_decimal_points(table, skip=plan.targets if kind.as_written else ())
    return require_valid(with_plain_numbers(table, plan.targets if kind.numeric else ()))


def rows_with(cells: Any, table: Table, name: str) -> Array | None:
    """For each cell, the first row of the file with the same text in this column.

    That row has the value in its own type, and tells no more than the cell. None if a cell is new,
    as fresh ids and corrected labels are.
    """
    if name not in table.cells.column_names or table.lines is None:
        return None
    rows = positions(cells, unchunked(table.cells[name]))
    return None if (rows < 0).any() else np.asarray(table.lines)[rows] - 1


def plain_values(cells: Any) -> Array:
    """The cells as integers or decimals if they are such, and otherwise as texts."""
    if matches(cells, r"^(0|-?[1-9]\d{0,8})$").all():
        return np.asarray(cells.cast(pa.int64()))
    if matches(cells, r"\.").any() and (numbers := only_numbers(cells)) is not None:
        return numbers
    return np.array(cells.to_pylist(), str)
