"""Parses formatted numbers such as $1,200, in columns that are known to hold numbers."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.tables.cells import matches, numbers
from scoring.tables.messages import cells_on_lines, quoted
from scoring.tables.table import Table

_SPACE = r" \x{a0}\x{202f}\x{2009}"
_CURRENCY = r"[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF"
_AMOUNT = rf"^(?:{_CURRENCY}|[-+−({_SPACE}])*\d[\d.,'’{_SPACE}]*(?:{_CURRENCY})?\)?$"
_PERCENTAGE = rf"^[+-]?[\d.,]+[{_SPACE}]?%$"


def _number_pattern(*, decimal: str, group: str) -> str:
    # India groups by twos above the first thousand.
    grouped = rf"[1-9]\d{{0,2}}([{group}'’{_SPACE}]\d{{2,3}})*[{group}'’{_SPACE}]\d{{3}}"
    return rf"^[+-]?({grouped}|\d+)([{decimal}]\d+)?([eE][+-]?\d+)?$"


_WITH_POINT = _number_pattern(decimal=".", group=",")
_WITH_COMMA = _number_pattern(decimal=",", group=".")


def with_plain_numbers(table: Table, names: Collection[str]) -> Table:
    """Write 1,100,000 and $5 in these columns as plain numbers, or add a problem if in doubt."""
    for name in filter(None, map(table.find, names)):
        places = table.cells.schema.get_all_field_indices(name)
        if len(places) > 1:
            continue
        column = table.cells[name]
        formatted = np.isnan(numbers(column))
        if not formatted.any():
            continue
        plain, doubt = _as_plain_numbers(column, formatted)
        if doubt:
            rows = np.flatnonzero(formatted & matches(column, r"\d"))
            problem = (
                f"In the column {quoted(name)}, {doubt}: "
                f"{cells_on_lines(column, rows, table.line)}. Save it as plain numbers, with "
                "decimal points and no thousands separators."
            )
            if not any(quoted(name) in known for known in table.problems):
                table = replace(table, problems=(*table.problems, problem))
        elif plain is not column:
            table = replace(table, cells=table.cells.set_column(places[0], name, plain))
    return table


def _as_plain_numbers(column: Any, formatted: Any) -> tuple[Any, str | None]:
    """The column with plain numbers and None; or the unchanged column and why it is ambiguous."""
    if matches(column, _PERCENTAGE).any():
        return column, "a percentage such as 12% could stand for 12 or for 0.12"
    amounts = matches(column, _AMOUNT)
    if not (amounts & formatted).any():
        return column, None
    signs = pc.extract_regex(column.filter(amounts), rf"(?P<sign>{_CURRENCY})").drop_null()
    if len(pc.unique(pc.struct_field(signs, "sign"))) > 1:
        return column, "the amounts are in several currencies"
    bare = pc.replace_substring_regex(column, rf"[{_SPACE}]*(?:{_CURRENCY})[{_SPACE}]*", "")
    bare = pc.replace_substring_regex(bare, r"^−(.*)|^\((.*)\)$", r"-\1\2")
    readings = []
    for pattern, group in ((_WITH_POINT, ","), (_WITH_COMMA, ".")):
        if matches(bare, pattern)[amounts].all():
            digits = pc.replace_substring_regex(bare, rf"[{group}'’{_SPACE}]", "")
            digits = pc.replace_substring(digits, ",", ".")
            readings.append(pc.if_else(pa.array(amounts), digits, column))
    if len(readings) == 2 and not readings[0].equals(readings[1]):
        return column, "the mark could be a decimal mark or group thousands"
    return readings[0] if readings else column, None
