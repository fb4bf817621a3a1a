"""JSON with one object for each row: on a line each, or in one list."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from scoring.tables.errors import InvalidFile
from scoring.tables.grid import EMPTY, Grid, gather
from scoring.tables.lists import DECODER, SQUAD_FIELDS, as_json, as_text
from scoring.tables.messages import quoted
from scoring.tables.table import Limits
from scoring.tables.unsupported_formats import FORMATS, refuse_lone_object

_START = re.compile(rb'\s*(\[\s*)?\{\s*"(?:[^"\\\n]|\\.)*"\s*:')
_BETWEEN = re.compile(r"[\s,\[\]]*")


def is_json(text: bytes) -> bool:
    if not _START.match(text):
        return False
    start = text[: 2**16].decode(errors="ignore").strip()
    try:
        _, end = DECODER.raw_decode(start)
    except json.JSONDecodeError:
        return True
    # A JSON object with other text after it is a title above a CSV's header.
    return start[end:].lstrip()[:1] in ("", "{", ",")


def read_json(text: bytes, limits: Limits, expect: Sequence[str], *, cut: bool) -> Grid:
    document = text.decode()
    if len(first := list(islice(_objects(document, cut), 2))) == 1:
        refuse_lone_object(first[0][1], expect)
    header: dict[str, None] = {}
    lists: set[str] = set()
    for count, (_, row) in enumerate(islice(_objects(document, cut), limits.first), start=1):
        header.update(dict.fromkeys(row))
        lists.update(name for name, value in row.items() if isinstance(value, list | dict))
        limits.check_rows(count)
        limits.check_columns(len(header))
        # Count the empty cells too: a key that a row omits takes no room in the file.
        limits.check_bytes(4 * count * len(header))
    if not header:
        raise InvalidFile(EMPTY)
    records = (
        (line, [_cell(row.get(name), name, line, in_list=name in lists) for name in header])
        for line, row in islice(_objects(document, cut), limits.first)
    )
    names, listed = [name.strip() for name in header], tuple(name.strip() for name in lists)
    return Grid(names, *gather(records, len(header)), list_columns=listed)


def _objects(document: str, cut: bool) -> Iterator[tuple[int, dict[str, Any]]]:
    start, end, line = 0, 0, 1
    while (gap := _BETWEEN.match(document, end)) and gap.end() < len(document):
        line += document.count("\n", start, gap.end())
        start = gap.end()
        try:
            row, end = DECODER.raw_decode(document, start)
        except json.JSONDecodeError as error:
            if cut and error.pos == len(document):
                return
            row = None
        if not isinstance(row, dict):
            raise InvalidFile(
                f"The JSON on line {line} is not a whole object. Write one for each row, such as "
                '{"id": 1, "label": "a"}.'
            )
        yield line, row


def _cell(value: Any, name: str, line: int, *, in_list: bool) -> str:
    if value is None or not in_list:
        return as_text(value)
    if _has_object(value):
        raise InvalidFile(
            f"The file is JSON with nested values, in {quoted(name)} on line {line}. Write one "
            f"flat object for each row. Or: {FORMATS}"
        )
    return as_json(value if isinstance(value, list | dict) else [value])


def _has_object(value: Any) -> bool:
    """Whether the value holds an object, other than SQuAD's answers.

    The leak check could not see a label inside one.
    """
    if isinstance(value, dict):
        return set(value) != SQUAD_FIELDS or _has_object([*value.values()])
    is_nested = isinstance(value, list) and {list, dict} & {*map(type, value)}
    return bool(is_nested) and any(map(_has_object, value))
