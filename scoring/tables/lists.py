"""Lists within cells.

A list from JSON or Parquet is kept as JSON text, so that its items stay distinct in any CSV. Lists
are parsed from that text, and from the way Python, NumPy and pandas write them into a CSV.
"""

import json
import re
from typing import Any

import pyarrow as pa

# The fields of an answer in SQuAD's rows. No other object may stand in a cell.
SQUAD_FIELDS = {"text", "answer_start"}

_QUOTED = r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')"""
_NUMBER = r"-?\d++(?:\.\d++)?(?:[eE][+-]?\d++)?"
_NOTHING = "null|None|nan|NaN"
# NumPy puts no commas between the items.
_ITEMS = rf"\s*+(?:(?:{_QUOTED}|{_NUMBER}|{_NOTHING})[\s,]*+)*+"
_LIST = re.compile(rf"\[{_ITEMS}\]|\(\s*+{_QUOTED},{_ITEMS}\)|\{{\s*+{_QUOTED}{_ITEMS}\}}")
_ITEM = re.compile(rf"{_QUOTED}|{_NUMBER}")
_SQUAD = re.compile(r"""(?s)\[?\s*+\{(?=.*["']answer_start["']\s*:)(?=.*["']text["']\s*:)""")
_SQUAD_TEXT = re.compile(rf"""["']text["']\s*:\s*(?:array\()?(\[{_ITEMS}\]|{_QUOTED})""")
_ESCAPE = re.compile(r"""\\(x[\da-f]{2}|u[\da-fA-F]{4}|U000[\da-f]{5}|[bfnrt\\/"'])""")
_ESCAPED = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}
_WORDS = {None: "", True: "true", False: "false"}


class Number(str):
    """A number from a JSON file, kept exactly as it was written."""

    __slots__ = ()


DECODER = json.JSONDecoder(parse_int=Number, parse_float=Number, parse_constant=Number)
_ENCODER = json.JSONEncoder(ensure_ascii=False)


def as_json(value: Any) -> str:
    """Encode a value from `DECODER` as JSON again."""
    if type(value) is Number:
        return value
    if isinstance(value, list):
        return f"[{', '.join(map(as_json, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{as_json(key)}: {as_json(item)}' for key, item in value.items())}}}"
    return _ENCODER.encode(value)


def as_text(value: str | bool | None) -> str:
    """A single value of JSON, as a CSV would hold it."""
    return value if isinstance(value, str) else _WORDS[value]


def json_items(cell: str) -> list[str]:
    """The items of a cell in one of `Table.list_columns`. Nested lists are flattened."""
    return _leaves(DECODER.decode(cell)) if cell else []


def _leaves(value: Any) -> list[str]:
    if isinstance(value, dict):
        return _leaves(value["text"])
    if not isinstance(value, list):
        return [as_text(value)]
    if {*map(type, value)} <= {str, Number}:
        return value
    leaves = []
    for item in value:
        leaves += _leaves(item)
    return leaves


def with_spaces(column: Any) -> pa.Array:
    """One of `Table.list_columns`, with each cell's items joined by spaces."""
    return pa.array([" ".join(json_items(cell.as_py())).strip() for cell in column], pa.string())


def written_items(cell: str) -> list[str] | None:
    """The items of a cell that is written as a list or as SQuAD's answers; otherwise None."""
    if _SQUAD.match(cell):
        cell = " ".join(_SQUAD_TEXT.findall(cell))
        if not cell:
            return None
    elif not _LIST.fullmatch(cell):
        return None
    items = (_unquoted(item).strip() for item in _ITEM.findall(cell))
    return [item for item in items if item]


def _unquoted(item: str) -> str:
    if item[0] not in "\"'":
        return item
    if "\\" not in item:
        return item[1:-1]
    text = _ESCAPE.sub(lambda found: _character(found[1]), item[1:-1])
    # Join surrogate pairs, in which JSON writes an emoji.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _character(escape: str) -> str:
    return chr(int(escape[1:], 16)) if escape[1:] else _ESCAPED.get(escape, escape)
