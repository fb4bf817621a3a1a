"""Wrappers that programs leave around a text: a list, an object, or quotation marks.

A column is judged as a whole, since any single text may happen to look like one of these.
"""

import json
import re
from contextlib import suppress
from typing import Any

import pyarrow as pa

from scoring.metrics.texts import UNSPACED
from scoring.tables.cells import matches
from scoring.tables.errors import InvalidFile
from scoring.tables.lists import written_items

LIST_OF_LISTS = r"(?s)^\[\s*\[.*\]\s*\]$"
# Each wrapper's pattern, and its name in a message.
WRAPPERS = {
    r"""(?s)^\[?\s*\{\s*["'].*["']\s*:.*\}\s*\]?$""": "an object",
    LIST_OF_LISTS: "a list of lists",
    r"""(?s)^b('.*'|".*")$""": "Python’s bytes",
}
_BRACKETED = r"(?s)^[\[({].*[\])}]$"
_IN_QUOTES = r'(?s)^".*"$'
_CSV_CELL = re.compile(r'"((?:[^"]|"")*+)"')


def mostly(column: Any, pattern: str) -> bool:
    """Whether most filled cells have the pattern."""
    return bool(matches(column, pattern).sum() > matches(column, r"\S").sum() / 2)


def lists_in(column: Any) -> list[list[str] | None] | None:
    """Each cell's items (None for a cell that is no list), if most filled cells are lists."""
    if not mostly(column, _BRACKETED):
        return None
    lists = list(map(written_items, column.to_pylist()))
    found = sum(items is not None for items in lists)
    return lists if found > matches(column, r"\S").sum() / 2 else None


def are_words(lists: list[list[str] | None]) -> bool:
    """Whether most items are single words, and not texts of their own."""
    items = pa.array([item for items in lists for item in items or ()], pa.string())
    return not mostly(items, rf"\s|{UNSPACED}{{6}}")


def look_wrapped(labels: Any) -> bool:
    """Whether the true texts look like wrappers themselves, as in writing JSON or dialogue."""
    return any(mostly(labels, pattern) for pattern in (*WRAPPERS, _IN_QUOTES))


def is_bare(text: str) -> bool:
    return written_items(text) is None and not any(re.match(one, text) for one in WRAPPERS)


def unquoted(lines: list[str]) -> list[str]:
    """The lines without quotation marks, where a writer of CSV or JSON has clearly added them."""
    if not any(line.startswith('"') for line in lines):
        return lines
    readings = [texts for texts in (_as_csv(lines), _as_json(lines)) if texts is not None]
    if readings and readings[0] == readings[-1]:
        return readings[0]
    if mostly(pa.array(lines), _IN_QUOTES):
        raise InvalidFile(
            "Most lines stand in quotation marks, and it is unclear which marks and backslashes "
            "are text. Write the predictions alone, with no quotation marks around them."
        )
    return lines


def _as_csv(lines: list[str]) -> list[str] | None:
    """The lines unquoted as CSV, or None if no CSV writer would have quoted them this way.

    A writer quotes all cells, or just those that hold its separator or a quotation mark.
    """
    cells = [_CSV_CELL.fullmatch(line) for line in lines]
    texts = [
        cell[1].replace('""', '"') if cell else line
        for cell, line in zip(cells, lines, strict=True)
    ]
    filled = [(text, bool(cell)) for text, cell in zip(texts, cells, strict=True) if text]
    written = all(quoted for _, quoted in filled) or any(
        all(quoted == (separator in text or '"' in text) for text, quoted in filled)
        for separator in ",;\t"
    )
    return texts if written else None


def _as_json(lines: list[str]) -> list[str] | None:
    if all(line.startswith('"') for line in lines if line):
        with suppress(ValueError):
            # A lone surrogate cannot be stored as UTF-8.
            return [json.loads(line or '""').encode(errors="replace").decode() for line in lines]
    return None
