"""Recognises the columns that only name or number rows, and makes fresh ids."""

import itertools
import re
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.metrics import Array
from scoring.tables import Table
from scoring.tables.cells import numbers
from scoring.tables.repeats import value_codes
from scoring.tasks.id_names import is_id_name

# What pandas, R, polars and spreadsheets call the row labels that they save.
_UNNAMED = re.compile(
    r"(?i)row_index(_\d+)?|unnamed:? ?\d*(\.\d+)?|\.\.\.\d+|__index_level_\d+__|level_0|_c0"
)
_INDEX = re.compile(r"(?i)index|idx|#|n[or]\.?|s[lr]?\.? ?no\.?|row[ ._]?(names?|n[or]|num(ber)?)?")
FIRST_ROWS = 1000
SHORTEST_COUNT = 10
# The share of stray cells that an id column may have: a line of units, a total, a repeated row.
STRAYS = 0.1


def find_id(cells: pa.Table, *, skip: Collection[str] = ()) -> str | None:
    """The column that clearly identifies the rows, if there is one."""
    names = [name for name in cells.column_names if name not in skip]
    named = sorted(filter(is_id_name, names), key=lambda name: name.casefold() != "id")
    if names and names[0].endswith("id") and whole_numbers(cells[names[0]]):
        named.append(names[0])
    indexes = [name for name in names if is_saved_index(name, cells[name])]
    plain = (name for name in [*named, *indexes] if _nearly_identifies(name, cells[name]))
    return next(plain, None)


def is_saved_index(name: str, column: pa.Array) -> bool:
    """Whether a column is row labels left over from the program that saved the table."""
    if _UNNAMED.fullmatch(name):
        return whole_numbers(column) or _nearly_identifies(name, column)
    if _INDEX.fullmatch(name):
        return whole_numbers(column) and _nearly_identifies(name, column)
    return name == "X" and counts_rows(column)


def counts_rows(column: pa.Array) -> bool:
    """Whether a column runs 0, 1, 2 … or 1, 2, 3 … down the table, give or take removed rows."""

    def counts(values: Array) -> bool:
        if not (0 <= values[0] <= 2 and _is_increasing(values)):
            return False
        return bool((values % 1 == 0).all() and (np.diff(values) == 1).mean() >= 0.5)

    if len(column) < SHORTEST_COUNT:
        return False
    start = numbers(column[:SHORTEST_COUNT])
    if not _is_increasing(start[~np.isnan(start)]):
        return False
    return counts(_without_strays(column[:FIRST_ROWS])) and counts(_without_strays(column))


def identifies(column: pa.Array) -> bool:
    """Whether every row has a distinct value that is not empty."""

    def distinct(cells: pa.Array) -> bool:
        # Sorting numbers takes a fraction of the memory that hashing their text does.
        return _is_increasing(np.sort(numbers(cells))) or value_codes(cells).max() + 1 == len(cells)

    return distinct(column[:FIRST_ROWS]) and distinct(column) and not _empty(column).any()


def id_problems(table: Table, name: str, among: Array | None = None) -> list[str]:
    """Why a column cannot serve as the ids of these rows."""
    column = table.cells[name]
    among = np.ones(len(column), bool) if among is None else among
    empty, codes = _empty(column) & among, value_codes(column)
    repeated = (np.bincount(codes, weights=among)[codes] > 1) & among & ~empty
    problems = []
    if empty.any():
        problems.append(f"“{name}” is empty on {table.on_lines(empty)}. Give every row an id.")
    if repeated.any():
        where = table.cells_on_lines(repeated, name)
        problems.append(f"“{name}” repeats: {where}. Give every row an id of its own.")
    return problems


def fresh_name(taken: Collection[str]) -> str:
    """“id”, unless another column would be mistaken for it."""
    plain = {re.sub(r"[\W_]", "", name.casefold()) for name in taken}
    names = itertools.chain(["id", "row_id"], (f"row_id_{n}" for n in itertools.count(2)))
    return next(name for name in names if name.replace("_", "") not in plain)


def fresh_ids(rows: int, source: pa.Array | None) -> pa.Array:
    """Consecutive integers, none of which is a source id, so that the two are never confused."""
    used = np.empty(0) if source is None else numbers(source)
    starts = itertools.chain([0], (10**power for power in itertools.count(3)))
    start = next(start for start in starts if not ((used > start) & (used <= start + rows)).any())
    return pa.array(np.arange(start + 1, start + rows + 1)).cast(pa.string())


def _nearly_identifies(name: str, column: pa.Array) -> bool:
    # A “customer_id” that often repeats is a feature. A plain “id” is an id even with more repeats.
    repeats = STRAYS if is_id_name(name) and name.casefold() != "id" else 0.5
    return identifies(column) or len(pc.unique(column)) > (1 - repeats) * len(column)


def _without_strays(column: pa.Array) -> Array:
    values = numbers(column)
    stray = np.isnan(values)
    return values[~stray] if stray.mean() <= STRAYS else values


def _is_increasing(values: Array) -> bool:
    return bool((values[1:] > values[:-1]).all())


def _empty(column: pa.Array) -> Array:
    return np.asarray(pc.equal(column, ""))


def whole_numbers(column: pa.Array) -> bool:
    values = _without_strays(column[:FIRST_ROWS])
    return bool((values == values.round()).all())
