"""Findings about a table that was read, but perhaps not as it was meant."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pyarrow.compute as pc

from scoring.leaks.findings import Finding
from scoring.tables import Table
from scoring.tables.cells import flags, matches
from scoring.tables.garbled import DOUBTFUL_SHARE, GARBLED
from scoring.tables.header import headings_among_values
from scoring.tables.messages import on_lines, quoted, some

_CELLS_JUDGED = 200  # Per column, counting only the cells that are not ASCII.


def encoding_findings(
    table: Table, *, hidden: Collection[str], file: str | None = None
) -> list[Finding]:
    """A finding if text decoded as Windows-1252 looks garbled. It quotes no `hidden` column."""
    if not table.guessed_encoding:
        return []
    names, secret = table.cells.column_names, set(map(table.find, hidden))
    judged = [(name, True) for name in names if not name.isascii()]
    for name, column in zip(names, table.cells.columns, strict=True):
        foreign = column.filter(~flags(pc.string_is_ascii(column)))[:_CELLS_JUDGED]
        judged += [(cell, name not in secret) for cell in foreign.to_pylist()]
    doubtful = [
        (cell[max(0, found.start() - 15) :], may_show)
        for cell, may_show in judged
        if (found := GARBLED.search(cell))
    ]
    if len(doubtful) <= DOUBTFUL_SHARE * len(judged):
        return []
    shown = list(dict.fromkeys(cell for cell, may_show in doubtful if may_show))[:5]
    where = f": {some(shown)}" if shown else " in columns that are not released"
    return [
        Finding(
            "encoding",
            f"{quoted(file) if file else 'The table'} is not Unicode. It was read as "
            f"Windows-1252, and looks garbled{where}.",
            "Name its encoding, such as gbk, shift_jis, cp1251 or cp1250, or save it as UTF-8.",
        )
    ]


def row_findings(table: Table, targets: Sequence[str]) -> list[Finding]:
    """Findings for rows that were left out as not being data, or that may have been lost."""
    findings = []
    if rows := table.odd_rows:
        where = on_lines([table.line(row) for row in rows], len(rows))
        findings.append(
            Finding(
                "odd_row",
                f"The table seems to hold types, units or totals on {where}, which "
                f"{'is' if len(rows) == 1 else 'are'} left out.",
                "If so, accept this. If an example was left out, move it to the middle of the "
                "table.",
            )
        )
    if set(targets) & set(headings_among_values(table.cells)):
        findings.append(
            Finding(
                "odd_row",
                "The target's heading is also one of its values, so the first line may be an "
                "example and not a header.",
                "Add a first line with the column names. If it is one, accept this.",
            )
        )
    if lines := _joined_rows(table, targets[0]):
        findings.append(
            Finding(
                "odd_row",
                f"A quoted cell on {on_lines(lines, len(lines))} seems to hold further rows of "
                "the table, with their labels.",
                "Close or remove the stray quotation mark; inside a quoted cell, write it twice.",
            )
        )
    return findings


def _joined_rows(table: Table, target: str) -> list[int]:
    """The lines where a quoted cell has swallowed further complete rows with labels."""
    separator, cells = table.separator, table.cells
    if separator is None or isinstance(table.lines, range):
        return []
    place, lines = cells.column_names.index(target), []
    labels = set(pc.unique(cells[target]).to_pylist())
    figures = matches(cells[target][:1000], r"^[-+\d.]*$").all()
    for column in cells.columns:
        broken = pc.and_(pc.match_substring(column, "\n"), pc.match_substring(column, separator))
        rows = np.flatnonzero(flags(broken))
        if not len(rows):
            continue
        for row, values in zip(rows.tolist(), cells.take(rows).to_pylist(), strict=True):
            parts = [line.split(separator) for line in separator.join(values.values()).split("\n")]
            if all(
                len(part) == cells.num_columns
                and (part[place] in labels or (figures and re.fullmatch(r"[-+\d.]+", part[place])))
                for part in parts
            ):
                lines.append(table.line(row))
    return sorted(set(lines))
