"""The cells of a class list or a sheet of marks, before anything is known about its columns."""

from collections.abc import Sequence
from dataclasses import dataclass

from competition.courses.rules import columns
from scoring.leaks.misreading import encoding_findings
from scoring.tables import FilePath
from scoring.tables.errors import InvalidFile
from scoring.tables.reading import scan
from scoring.tables.table import Limits

MAX_BYTES = 10 * 2**20
MAX_STUDENTS = 5000


@dataclass(frozen=True)
class ListFile:
    cells: dict[str, list[str]]
    # The line of the file on which each row starts.
    lines: list[int]
    # Warnings that the text may have been read in the wrong encoding.
    doubts: list[str]


def load(path: FilePath, expected: Sequence[str], *, encoding: str | None = None) -> ListFile:
    """Every cell as text. Unlike a table's, headings may repeat and numbers may be in doubt."""
    table = scan(path, Limits(MAX_BYTES), expected, encoding=encoding)
    if table.problems:
        raise InvalidFile(*table.problems)
    if table.cells.num_rows > MAX_STUDENTS:
        raise InvalidFile(f"The file can have at most {MAX_STUDENTS:,} rows.")
    cells: dict[str, list[str]] = {}
    for place, heading in enumerate(table.cells.column_names):
        column = table.cells.column(place).to_pylist()
        if cells.setdefault(heading, column) != column:
            cells[columns.numbered(heading, place)] = column
    doubts = [f"{f.text} {f.remedy}" for f in encoding_findings(table, hidden=())]
    return ListFile(cells, [table.line(row) for row in range(table.cells.num_rows)], doubts)
