"""CSV and its relatives.

Arrow parses a file that has one row on each line. The standard library's slower reader takes the
others, because it can tell on which line each row starts.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.csv as arrow_csv

from scoring.tables import misfit_header
from scoring.tables.decoding import ROW_TOO_LONG
from scoring.tables.errors import InvalidFile
from scoring.tables.grid import EMPTY, Grid, Record, gather
from scoring.tables.header import HEAD_ROWS, expected_names, find_header, is_number, usual_width
from scoring.tables.messages import SHOWN, counted, on_lines
from scoring.tables.quoting import quotes_are_text
from scoring.tables.table import MAX_ROW_BYTES, Limits

# In order of preference: where both fit, the commas of a semicolon file are decimal commas.
_SEPARATORS = "\t;,|"
_ASCII_SPACES = b" \t\v\f\x1c\x1d\x1e\x1f"
_HEAD_CELLS = 200_000
_PIECE_BYTES = 8 * MAX_ROW_BYTES

csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_ROW_BYTES))


@dataclass
class _Records:
    """The non-empty rows of a text from `offset` on. `offset` and `line` advance with reading."""

    text: bytes
    separator: str
    quoted: bool
    offset: int = 0
    line: int = 1
    cut: bool = False

    def __post_init__(self) -> None:
        self.start, self.first_line = self.offset, self.line

    def __iter__(self) -> Iterator[Record]:
        for row in csv.reader(
            self._lines(),
            delimiter=self.separator,
            skipinitialspace=True,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
        ):
            if self.cut and self.offset >= len(self.text):
                return
            if self.line - self.first_line > 1:
                self._check_quotes()
            if "".join(row).strip():
                yield self.first_line, row
            self.start, self.first_line = self.offset, self.line

    def _lines(self) -> Iterator[str]:
        text = self.text
        empty_rows = re.compile(rb"[ \t\n%s]*\n" % self.separator.encode())
        while self.offset < len(text):
            if self.offset == self.start and (empty := empty_rows.match(text, self.offset)):
                self.line = self.first_line = self.line + text.count(b"\n", *empty.span())
                self.offset = self.start = empty.end()
            begin = self.offset
            self.offset = text.find(b"\n", begin) + 1 or len(text)
            self.line += 1
            if self.offset - self.start > MAX_ROW_BYTES:
                raise InvalidFile(f"The row on line {self.first_line} {ROW_TOO_LONG}")
            yield text[begin : self.offset].decode()

    def _check_quotes(self) -> None:
        """Refuse an unclosed quotation mark, which would silently swallow the rows after it."""
        raw = self.text[self.start : self.offset].decode().replace(" ", "")
        try:
            next(csv.reader([raw], delimiter=self.separator, strict=True))
        except csv.Error:
            raise InvalidFile(
                f"A quotation mark in the row on line {self.first_line} is not closed. Close or "
                "remove it; inside a quoted cell, write it twice."
            ) from None


@dataclass
class _Head:
    """The first rows as parsed with one separator, and the offset and line after each."""

    separator: str
    quoted: bool = True
    rows: list[list[str]] = field(default_factory=list)
    ends: list[tuple[int, int]] = field(default_factory=list)
    failure: InvalidFile | None = None


def read_delimited(text: bytes, limits: Limits, expect: Sequence[str], *, cut: bool) -> Grid:
    line_count = text.count(b"\n") + 1
    limits.check_rows(line_count)
    head, place = _head_and_header(text, limits, expect, cut=cut)
    offset, line = head.ends[place]
    header = _full_header(head, place, quoted_start=text[offset : offset + 1] == b'"')
    parse = partial(_parse, text, head, place, limits, rows=line_count - line + 1, cut=cut)
    # Only an organizer's table may leave columns to be filled in.
    if limits.prose and (empty := misfit_header.unfilled(header, head.rows[place + 1 :], expect)):
        grid = parse(header[:-empty])
        if not grid.problems:
            blank = pa.chunked_array([pa.repeat("", len(grid.lines))])
            return replace(grid, header=header, columns=[*grid.columns, *[blank] * empty])
    return parse(header)


def _parse(
    text: bytes, head: _Head, place: int, limits: Limits, header: list[str], *, rows: int, cut: bool
) -> Grid:
    """The cells below the head's row `place`, which are on so many lines."""
    offset, line = head.ends[place]
    # Empty cells cost more memory than their one byte of text.
    if rows * len(header) > limits.bytes // 2:
        limits.check_bytes(2 * text.count(head.separator.encode()))
    # Arrow would keep the quotation marks of a cell that starts with a space.
    spaced = head.separator == " " or (head.quoted and b'"' in text and b' "' in text)
    if not spaced:
        if limits.first is None:
            columns = _parse_regular(text, offset, head, len(header), rows)
        else:
            columns = _parse_start(text, offset, head, len(header), limits.first, cut=cut)
        if columns:
            lines = range(line, line + len(columns[0]))
            trimmed = _has_no_spaces(text, offset, head.separator)
            return Grid(header, columns, lines, head.separator, trimmed=trimmed)
    records = _Records(text, head.separator, head.quoted, offset=offset, line=line, cut=cut)
    return _parse_irregular(records, header, limits)


def _has_no_spaces(text: bytes, start: int, separator: str) -> bool:
    """Whether no cell from `start` on can hold white space, given one row on each line."""
    if b'"' in text and separator.isspace():
        return False
    spaces = _ASCII_SPACES.replace(separator.encode(), b"")
    return all(text.find(space, start) < 0 for space in spaces) and text.isascii()


def _head_and_header(
    text: bytes, limits: Limits, expect: Sequence[str], *, cut: bool
) -> tuple[_Head, int]:
    """The first rows under the best separator, and which of them is the header."""
    heads = {mark: _head(text, mark, limits, cut=cut) for mark in f"{_SEPARATORS} "}
    readings = {mark: head.rows for mark, head in heads.items()}
    if not _is_spaced(heads[" "]):
        del heads[" "]
        if found := misfit_header.with_other_separator(readings, expect):
            header, separator = found
            limits.check_columns(len(header))
            return replace(heads[separator], rows=[header, *readings[separator][1:]]), 0
    head = max(heads.values(), key=lambda head: _separator_score(head, limits, expect))
    if not head.rows:
        raise head.failure or InvalidFile(EMPTY)
    limits.check_columns(max(map(len, head.rows)))
    return head, find_header(head.rows, expect)


def _is_spaced(head: _Head) -> bool:
    """Whether spaces are the separator: rows have equal lengths and one column is all numbers.

    The test is strict because spaces also occur between words.
    """
    rows = [[cell for cell in row if cell] for row in head.rows]
    body = rows[1:]
    return (
        len({len(row) for row in body}) == 1
        and 1 < len(rows[0]) in (len(body[0]), len(body[0]) - 1)
        and not any(mark in cell for cell in rows[0] for mark in _SEPARATORS)
        and not any(cell[-1] in _SEPARATORS for row in body for cell in row)
        and any(all(map(is_number, column)) for column in zip(*body, strict=True))
    )


def _head(text: bytes, separator: str, limits: Limits, *, cut: bool) -> _Head:
    head = _Head(separator)
    if separator != "," and text.find(separator.encode(), 0, MAX_ROW_BYTES) < 0:
        return head
    if separator == "\t":
        head.quoted = not quotes_are_text(text, cut=cut, prose=limits.prose)
    records = _Records(text, separator, head.quoted)
    cells = 0
    try:
        for _, row in islice(records, HEAD_ROWS):
            head.rows.append([cell.strip() for cell in row])
            head.ends.append((records.offset, records.line))
            cells += len(row)
            if cells > _HEAD_CELLS or len(row) > limits.columns or records.offset > MAX_ROW_BYTES:
                break
    except InvalidFile as failure:
        head.failure = failure
    return head


def _separator_score(
    head: _Head, limits: Limits, expect: Sequence[str]
) -> tuple[int, bool, int, bool]:
    """How well a separator explains the first rows; more is better."""
    split = [row for row in head.rows if len(row) > 1]
    names = max((expected_names(row[: limits.columns], expect) for row in split), default=0)
    width, rows = usual_width(split)
    if 2 * rows < len(head.rows) and not names:
        rows = 0
    # A header that is one cell short belongs to a table with row names.
    rows += any(len(row) == width - 1 for row in split[:1]) if rows else 0
    # A wrong separator may find more rows, in the lines of quoted cells, but some will not fit.
    explains_all = rows == len(head.rows) > 1 and not head.failure
    return names if names > 1 else 0, explains_all, rows, not rows and head.separator == ","


def _full_header(head: _Head, place: int, *, quoted_start: bool) -> list[str]:
    """The header, with a blank for the column of row names that R's write.table leaves out."""
    header, body = head.rows[place], head.rows[place + 1 :]
    has_row_names = (
        body
        and (quoted_start or head.separator != ",")
        and all(len(row) == len(header) + 1 for row in body)
        and any(row[-1] for row in body)
        and len({row[0] for row in body}) == len(body)
    )
    if has_row_names:
        return ["", *header]
    while not header[-1] and all(len(row) < len(header) for row in body):
        header = header[:-1]
    return header


def _parse_regular(text: bytes, start: int, head: _Head, width: int, rows: int) -> list[Any] | None:
    """The columns, if the text from `start` on is exactly that many rows of that many cells.

    Arrow needs a copy of the text, so it gets a piece at a time. Neighbouring pieces share a line:
    a cell that is still open at the cut swallows it, and the rows come out too few.
    """
    pieces: list[pa.Table] = []
    while True:
        cut = _next_line(text, start + _PIECE_BYTES)
        piece = _parse_piece(memoryview(text)[start : _next_line(text, cut)], head, width)
        if piece is None:
            return None
        if cut == len(text):
            table = pa.concat_tables([*pieces, piece])
            return list(table.columns) if table.num_rows == rows else None
        pieces.append(piece[:-1])
        start = cut


def _parse_start(
    text: bytes, start: int, head: _Head, width: int, rows: int, *, cut: bool
) -> list[Any] | None:
    """The columns of up to so many rows, if each line is a row that is not empty."""
    end, lines = start, 0
    while lines <= rows and end < len(text):
        end, lines = _next_line(text, end), lines + 1
    empty_row = re.compile(rb'\n[ \t"%s]*+(?:\n|$)' % head.separator.encode())
    if empty_row.search(text, start - 1, end - (end < len(text))):
        return None
    table = _parse_piece(memoryview(text)[start:end], head, width)
    if table is None or table.num_rows != lines:
        return None
    # The last line of a text that was cut may be the start of a longer row.
    return list(table[: min(rows, lines - cut)].columns)


def _next_line(text: bytes, place: int) -> int:
    return text.find(b"\n", place) + 1 or len(text)


def _parse_piece(body: memoryview, head: _Head, width: int) -> Any:
    """A `pyarrow.Table`, or None if a row has another width."""
    names, block = [str(place) for place in range(width)], max(MAX_ROW_BYTES, 2**12 * width)
    # Give Arrow a copy: if one of its threads frees Python's memory at exit, the process aborts.
    owned = pa.allocate_buffer(len(body))
    pa.FixedSizeBufferWriter(owned).write(body)
    try:
        return arrow_csv.read_csv(
            pa.BufferReader(owned),
            # Threads would each keep the memory that they have used.
            arrow_csv.ReadOptions(column_names=names, block_size=block, use_threads=False),
            arrow_csv.ParseOptions(
                delimiter=head.separator, quote_char=head.quoted and '"', newlines_in_values=True
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        return None


def _parse_irregular(records: _Records, header: list[str], limits: Limits) -> Grid:
    width = len(header)
    shown: list[Record] = []
    widths: Counter[int] = Counter()

    def fitting() -> Iterator[Record]:
        for line, row in records:
            if len(row) == width:
                yield line, row
            elif len(row) > width and not "".join(row[width:]).strip():
                yield line, row[:width]
            else:
                widths[len(row)] += 1
                if len(shown) < SHOWN:
                    shown.append((line, row))

    columns, lines = gather(islice(fitting(), limits.first), width)
    ragged = widths.total()
    where = f"{counted(ragged, 'row')}: {on_lines([line for line, _ in shown], ragged)}"
    problem = (
        f"The header has {counted(width, 'column')}, but the number of cells is different in "
        f"{where}. Remove lines that are not data, and put quotation marks around a cell that "
        "holds the separator."
    )
    if len(widths) == 1 and ragged > 1 and not len(lines):
        problem = misfit_header.explained(header, records.separator, shown[0][1], where)
    return Grid(header, columns, lines, records.separator, (problem,) if ragged else ())
