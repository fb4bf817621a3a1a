"""Reads an organizer's table, and cleans its target columns."""

from collections.abc import Callable, Sequence
from typing import Any

from scoring.tables.amounts import with_plain_numbers
from scoring.tables.decimals import with_decimal_points
from scoring.tables.lists import with_spaces
from scoring.tables.odd_rows import with_odd_rows_emptied
from scoring.tables.reading import FilePath, read_table, require_valid
from scoring.tables.table import Table


def read_labelled(
    path: FilePath,
    targets: Sequence[str],
    *,
    lists: bool,
    numbers: bool,
    expect: Sequence[str],
    encoding: str | None,
    max_bytes: int,
    join: Callable[[Any], Any] = with_spaces,
) -> Table:
    """Like `read_table`, with rows of types, units or totals emptied.

    `lists` and `numbers` say whether the targets hold lists or numbers. `join` rewrites a target
    that was a list in JSON or Parquet.
    """

    def as_written() -> Table:
        table = read_table(path, max_bytes=max_bytes, expect=expect, encoding=encoding, lists=True)
        table = table.with_lists_joined(targets or table.list_columns, join)
        return with_odd_rows_emptied(table, targets)

    if lists and not targets:  # A solution, whose targets need not be named.
        return as_written()
    # No variable keeps the raw cells, so the table is never in memory twice.
    table = with_decimal_points(as_written(), skip=targets if lists else ())
    return require_valid(with_plain_numbers(table, targets if numbers else ()))
