"""Ids made of several columns. They are joined into an extra column that is never written out."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from scoring.tables import Table
from scoring.tables.cells import canonical
from scoring.tables.errors import InvalidFile


def key_name(columns: Sequence[str]) -> str:
    return ",".join(columns)


def joined_ids(columns: Sequence[Any]) -> pa.ChunkedArray:
    """Each row's joined id, which is empty if any of its parts is. `12.0` is `12`, as in any id."""
    parts = [canonical(column).cast(pa.string()) for column in columns]
    empty = reduce(pc.or_, [pc.equal(part, "") for part in parts])
    parts = [pc.replace_substring_regex(part, r"([,\\])", r"\\\1") for part in parts]
    return pa.chunked_array([pc.if_else(empty, "", pc.binary_join_element_wise(*parts, ","))])


def key_part(ids: Any, place: int) -> Any:
    """One column's values within joined ids. Commas in them stay escaped with a backslash."""
    part = r"(?:[^,\\]|\\.)*"
    return pc.extract_regex(ids, f"(?s)^(?:{part},){{{place}}}(?P<part>{part})").field("part")


def with_joined_ids(table: Table, key: Sequence[str]) -> Table:
    """The table with a column of joined ids added, if it has all the columns of `key`."""
    names = [table.find(name) for name in key]
    if not names or None in names or key_name(key) in table.cells.column_names:
        return table
    ids = joined_ids([table.cells[name] for name in names])
    return replace(table, cells=table.cells.append_column(key_name(key), ids))


def find_key(table: Table, id_column: str | Sequence[str] | None, query: str | None) -> list[str]:
    """The columns of a composite id, or [] if one column is enough.

    If an item occurs in several queries, the id is the query together with the item.
    """
    named = table.require(*([id_column] if isinstance(id_column, str) else id_column or ()))
    if len(set(named)) < len(named):
        raise InvalidFile("An id column is named twice. Name each once.")
    if len(named) == 1 and query and table.find(query) not in (None, *named):
        items = table.cells[named[0]]
        if len(pc.unique(items)) < len(items):
            return [*table.require(query), *named]
    return named if len(named) > 1 else []
