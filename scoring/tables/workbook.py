"""Excel workbooks, with each value turned into the text that a CSV of it would hold."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain, islice
from typing import IO, Any

import numpy as np

from scoring.tables.errors import InvalidFile
from scoring.tables.grid import EMPTY, Grid, Record, gather
from scoring.tables.header import HEAD_ROWS, find_header
from scoring.tables.messages import SHOWN, on_lines, some
from scoring.tables.parquet import without_midnight
from scoring.tables.table import MAX_ROW_BYTES, Limits

_SHEET_ROWS = 2**20
_PARSED_PARTS = re.compile(
    r"worksheets/|sharedStrings|styles|workbook|Content_Types|docProps/.*xml"
)


def read_workbook(stream: IO[bytes], limits: Limits, expect: Sequence[str]) -> Grid:
    import openpyxl

    _check_row_sizes(stream)
    with warnings.catch_warnings():
        # Its warnings are about styles and extensions, which do not change a value.
        warnings.filterwarnings("ignore", module="openpyxl")
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        with closing(book):
            return _grid(_records(_only_sheet(book, limits), limits), limits, expect)


def _check_row_sizes(stream: IO[bytes]) -> None:
    """Refuse huge rows: openpyxl loads a row, or a part without rows, at many times its size."""
    with zipfile.ZipFile(stream) as archive:
        for member in archive.infolist():
            if member.file_size <= MAX_ROW_BYTES or not _PARSED_PARTS.search(member.filename):
                continue
            with archive.open(member) as part:
                while len(block := part.read(MAX_ROW_BYTES // 2)) == MAX_ROW_BYTES // 2:
                    if not any(mark in block for mark in (b"row>", b"<row ", b"si>")):
                        raise InvalidFile(
                            "The workbook is too large: a single row or its formatting takes "
                            "megabytes. Save the sheet as CSV."
                        )


def _only_sheet(book: Any, limits: Limits) -> Any:
    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    filled = [sheet for sheet in visible if next(_records(sheet, limits), None)]
    if not filled:
        raise InvalidFile(EMPTY)
    if len(filled) > 1:
        raise InvalidFile(
            f"The workbook has {len(filled):,} filled sheets: "
            f"{some([sheet.title for sheet in filled])}. Keep only the one with the table."
        )
    return filled[0]


def _records(sheet: Any, limits: Limits) -> Iterator[Record]:
    # Many programs state a wrong size for the sheet, which would cut rows off.
    sheet.reset_dimensions()
    size = 0
    for line, values in enumerate(sheet.iter_rows(values_only=True), start=1):
        if line > _SHEET_ROWS:
            raise InvalidFile("The sheet has more rows than a workbook can. Save it as CSV.")
        # An empty cell takes no room in the file, and a repeated text is stored once.
        size += 8 * len(values)
        limits.check_bytes(size)
        if values.count(None) == len(values):
            continue
        row = ["" if value is None else _text(value) for value in values]
        size += sum(map(len, row))
        limits.check_bytes(size)
        while row and not row[-1]:
            row.pop()
        if row:
            limits.check_columns(len(row))
            yield line, row


def _grid(records: Iterator[Record], limits: Limits, expect: Sequence[str]) -> Grid:
    head = list(islice(records, HEAD_ROWS))
    width = max(len(row) for _, row in head)
    padded = [row + [""] * (width - len(row)) for _, row in head]
    margin = min(next(place for place, cell in enumerate(row) if cell) for row in padded)
    place = find_header([row[margin:] for row in padded], expect)
    stray: list[int] = []

    def body() -> Iterator[Record]:
        for count, (line, row) in enumerate(chain(head[place + 1 :], records)):
            limits.check_bytes(8 * count * width)
            if len(row) > width:
                stray.append(line)
            yield line, row[:width] + [""] * (width - len(row))

    columns, lines = gather(islice(body(), limits.first), width)
    problem = (
        f"There are cells to the right of the table on {on_lines(stray[:SHOWN], len(stray))}. "
        "Clear them, or give their column a name."
    )
    columns = [without_midnight(column) for column in columns]
    return Grid(padded[place], columns, np.asarray(lines), problems=(problem,) if stray else ())


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    if isinstance(value, datetime.datetime):
        return value.isoformat(sep=" ")
    return str(value).strip()
