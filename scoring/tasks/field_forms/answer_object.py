"""One JSON object from ids to predictions, or a table as pandas writes it into one object."""

import json
import re
from collections import Counter
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from scoring.formats.files import Files
from scoring.formats.json_values import SeveralValues, parsed
from scoring.formats.texts import Texts, storable
from scoring.metrics import Array
from scoring.tables import Table
from scoring.tables.errors import InvalidFile, refusing_damage
from scoring.tables.lists import DECODER, Number, as_json, as_text
from scoring.tables.messages import quoted, some
from scoring.tables.table import folded
from scoring.tasks.field_forms.released import TestSet
from scoring.tasks.task import Task

_MOST_COLUMNS = 1_000
_START = re.compile(r'\s*\{\s*"(?:[^"\\\n]|\\.)*"\s*:')
_INDENT = re.compile(r'\s*\{[ \t\r]*\n([ \t]*)"')

Columns = dict[str, list[Any]]


def read(files: Files, test: TestSet) -> Table | None:
    task, texts = test.task, Texts(files, test.most_items)
    if task.columns[1:] or len(files.paths) != 1:
        return None
    start = texts.ascii_start(0).decode(errors="replace")
    if not _START.match(start) or _has_several_values(start):
        return None
    lines: list[Array] = []

    def decode(text: str) -> Any:
        lines.append(_lines_of_keys(text))
        return _DECODER.decode(text)

    try:
        fields = parsed(texts, 0, decode)
    except SeveralValues:
        return None
    if (columns := _columns(fields, task)) is None:
        return None
    with refusing_damage("The JSON is nested too deeply. Give each id a value, or a list of them."):
        return _table(columns, task, lines[0])


def _has_several_values(start: str) -> bool:
    """Whether more follows the first object, as in JSON Lines."""
    try:
        return bool(start.strip()[DECODER.raw_decode(start.strip())[1] :])
    except (ValueError, RecursionError):
        return False


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        repeated = [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]
        raise InvalidFile(f"The JSON has {some(repeated)} more than once. Give each id once.")
    return fields


_DECODER = json.JSONDecoder(
    object_pairs_hook=_without_repeats, parse_int=Number, parse_float=Number, parse_constant=Number
)


def _lines_of_keys(text: str) -> Array:
    """The lines that start with a key of the outer object."""
    if not (indent := _INDENT.match(text)):
        return np.zeros(0, np.int64)
    starts = (line.startswith(f'{indent[1]}"') for line in text.split("\n"))
    return np.flatnonzero(np.fromiter(starts, bool)) + 1


def _columns(fields: dict[str, Any], task: Task) -> Columns | None:
    """The columns of ids and predictions; None if the object is one row of a table."""
    names = {folded(name): name for name in (*task.id_columns, *task.columns)}
    if {"columns", "data"} <= {*fields} <= {"columns", "data", "index"}:
        fields = _by_column(fields)
    elif all(isinstance(row, dict) and {*map(folded, row)} >= {*names} for row in fields.values()):
        rows = fields.values()  # The orientation “index”, with the ids in a column.
        fields = {name: [row.get(name) for row in rows] for name in next(iter(rows))}
    own = {
        names[folded(key)]: fields[key]
        for key in islice(fields, _MOST_COLUMNS)
        if folded(key) in names
    }
    (target,) = task.columns
    if target not in own:
        if task.key:
            return None
        return {task.id_column: list(fields), target: [_lone(v, target) for v in fields.values()]}
    if all(isinstance(column, dict) for column in own.values()):
        index = list(own[target])
        columns = {name: [*map(column.get, index)] for name, column in own.items()}
        return columns if task.key else {task.id_column: index, **columns}
    are_lists = all(isinstance(column, list) for column in own.values())
    return own if are_lists and len({*map(len, own.values())}) == 1 else None


def _by_column(fields: dict[str, Any]) -> dict[str, Any]:
    """pandas' orientation “split” as its orientation “columns”."""
    try:
        index = fields.get("index") or range(len(fields["data"]))
        columns = zip(fields["columns"], zip(*fields["data"], strict=True), strict=True)
        return {
            str(name): _without_repeats(list(zip(map(str, index), cells, strict=True)))
            for name, cells in columns
        }
    except InvalidFile:
        raise
    except (TypeError, ValueError):
        raise InvalidFile(
            "The JSON’s “data” do not fit its “columns”. Give each row a value for each."
        ) from None


def _lone(value: Any, target: str) -> Any:
    """The prediction itself, also from an object that has nothing but the target."""
    if isinstance(value, dict) and [*map(folded, value)] == [folded(target)]:
        return next(iter(value.values()))
    return value


def _table(columns: Columns, task: Task, lines: Array) -> Table:
    rows = len(columns[task.columns[0]])
    cells, lists = {}, []
    for name, values in columns.items():
        kinds = {*map(type, values)}
        if dict in kinds or (list in kinds and any(map(_has_object, values))):
            key = next(iter(columns.values()))[[*map(_has_object, values)].index(True)]
            raise InvalidFile(
                f"The JSON has an object under {quoted(str(key))}. Give each id just its "
                'prediction, as in {"1": "Paris", "2": "in 1889"}.'
            )
        if list in kinds:
            lists.append(name)
        texts = map(_as_list if list in kinds else as_text, values)
        cells[name] = pa.array([storable(text).strip() for text in texts], pa.string())
    lines = lines if len(lines) == rows else np.ones(rows, np.int64)
    return Table(pa.table(cells), lines, list_columns=tuple(lists))


def _has_object(value: Any) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(map(_has_object, value)))


def _as_list(value: Any) -> str:
    return "" if value is None else as_json(value if isinstance(value, list) else [value])
