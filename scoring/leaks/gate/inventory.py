"""Describes a file's contents to the organizer. It may hold answers, so no cell is shown."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from scoring.leaks.gate.contents import FilePart, FoundTable
from scoring.leaks.gate.pairing import Hidden
from scoring.tables.messages import counted, listed, quoted, some
from scoring.tables.table import folded

MOST_LINES = 8
_NOUNS = {"text": "text file", "other": "unopened file", "words": "word list"}


def can_show(name: str, hidden: Hidden) -> bool:
    """Whether a name from inside a file is safe to show: it holds no label and no row's number."""
    pieces = [name.casefold(), *re.findall(r"[^\W_]+", name.casefold())]
    is_plain = re.fullmatch(r"[\w.-]{1,40}", name) and not re.search(r"(?<![a-zA-Z])\d|\d\d", name)
    return bool(is_plain) and hidden.classes.isdisjoint(pieces)


def subject(parts: Sequence[FilePart], hidden: Hidden) -> str:
    """The subject of a sentence about these parts. It omits folders, which are often classes."""
    if len(parts[0].trail) == 1:
        return "It"
    if len(parts) > 1:
        return f"Each of {len(parts):,} files in it"
    return quoted(parts[0].name) if can_show(parts[0].name, hidden) else "A file in it"


def column_names(content: FoundTable, names: Sequence[str], hidden: Hidden) -> str:
    """The names, to end a sentence; "" if the split knows none, as the header may be data."""
    if hidden.columns.isdisjoint(map(folded, content.table.cells.column_names)):
        return ""
    shown = [name for name in names if folded(name) in hidden.columns or can_show(name, hidden)]
    return f": {listed([quoted(name) for name in shown[:5]], len(names))}" if shown else ""


def table_line(content: FoundTable, hidden: Hidden) -> str:
    cells = content.table.cells
    if hidden.key and hidden.id_column in cells.column_names:
        cells = cells.drop_columns(hidden.id_column)
    tables = f"{len(content.parts):,} tables with, in all," if content.parts[1:] else "A table of"
    size = f"{counted(len(cells), 'row')} and {counted(cells.num_columns, 'column')}"
    return f"{tables} {size}{column_names(content, cells.column_names, hidden)}"


def lines(
    parts: Sequence[FilePart], nouns: Mapping[FilePart, str], tables: Sequence[str], hidden: Hidden
) -> list[str]:
    """The inventory: the tables, then the other parts by kind. `nouns` name the examples."""
    alike: dict[str, list[FilePart]] = {}
    for part in parts:
        alike.setdefault(nouns.get(part) or _NOUNS.get(part.kind, part.kind), []).append(part)
    found = list(tables[: MOST_LINES // 2])
    if len(tables) > len(found):
        found.append(counted(len(tables) - len(found), "more table"))
    for noun, group in sorted(alike.items(), key=lambda pair: -len(pair[1])):
        suffixes = [s for s, _ in Counter(part.suffix for part in group).most_common(3)]
        suffixes = [s for s in suffixes if can_show(s, hidden)]
        line = counted(len(group), noun) + (f" ({', '.join(suffixes)})" if suffixes else "")
        names = [part.name for part in group if len(part.trail) > 1]
        if names and len(names) <= 3 and all(can_show(name, hidden) for name in names):
            line = f"{counted(len(group), noun)}: {some(names)}"
        if len(group) == 1 and group[0].shape:
            line += f" of shape {' × '.join(map(str, group[0].shape))}"
        if count := sum(len(part.text.splitlines()) for part in group if part.kind == "text"):
            line += f", with {counted(count, 'line')}"
        if count := sum(part.pictures for part in group):
            line += f", with {counted(count, 'picture')}"
        found.append(line)
    return found[:MOST_LINES]
