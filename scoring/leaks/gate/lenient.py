"""Lenient readers for tables that `read_table` would refuse, but that a student could read."""

import csv
import json
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from itertools import zip_longest
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from scoring.metrics import Array
from scoring.tables import Table
from scoring.tables.table import Limits

UTF16 = (b"\xff\xfe", b"\xfe\xff")
COLUMNAR = (b"PAR1\x15", b"ARROW1")
NO_TABLE = Table(pa.table({}))
TOO_MANY = "is one of too many small tables to search"
_BINARY = re.compile(rb"[\0-\x06]")
_SEPARATORS = ",;\t|"
# A line is cut into at most this many columns, since it may be prose.
_LOOSE_COLUMNS = 200

_PIECES = {
    "file names": r"(?P<piece>[^/]*)$",
    "file stems": r"(?:^|/)(?P<piece>[^/.]*)[^/]*$",
    "folder names": r"(?P<piece>[^/]*)/[^/]*$",
    "outer folder names": r"(?P<piece>[^/]*)/[^/]*/[^/]*$",
    "outermost folder names": r"(?P<piece>[^/]*)/[^/]*/[^/]*/[^/]*$",
    "the first word of file names": r"(?:^|/)(?P<piece>[^/._ -]*)[._ -][^/]*$",
    "the rest of file names": r"(?:^|/)[^/._ -]*[._ -](?P<piece>[^/]*)\.\w+$",
    "the start of file names": r"(?:^|/)(?P<piece>[^/]*)[._ -][^/._ -]+\.\w+$",
    "the last word of file names": r"(?P<piece>[^/._ -]+)\.\w+$",
    "file extensions": r"\.(?P<piece>\w+)$",
}


def is_text(start: bytes) -> bool:
    return start.startswith(UTF16) or not _BINARY.search(start)


def decoded(content: bytes, encoding: str | None) -> str:
    """The content as text: Unicode if possible, and otherwise in `encoding`."""
    try:
        return content.decode("utf-16" if content.startswith(UTF16) else "utf-8-sig")
    except UnicodeDecodeError:
        named = "utf-16" if content.startswith(UTF16) else encoding or "cp1252"
        return content.decode(named, errors="replace")


def stacked(texts: Sequence[str]) -> tuple[str, Array]:
    """The texts joined, with a shared header only once; and the line on which each text ends."""
    bodies = [text.strip().replace("\r\n", "\n") + "\n" for text in texts]
    header = bodies[0][: bodies[0].index("\n") + 1]
    if all(body.startswith(header) for body in bodies):
        bodies[1:] = [body.removeprefix(header) for body in bodies[1:]]
    return "".join(bodies), np.cumsum([body.count("\n") for body in bodies])


def with_columns(table: Table, more: pa.Table) -> Table:
    names = [*table.cells.column_names, *more.column_names]
    return Table(pa.table(dict(zip(names, [*table.cells.columns, *more.columns], strict=True))))


def path_table(names: Sequence[str]) -> Table:
    """A table of an archive's paths and their pieces, of which one may be an id and one a label."""
    paths = pa.array([str(PurePosixPath(name)) for name in names], pa.string())
    columns = {"file paths": paths}
    for name, pattern in _PIECES.items():
        columns[name] = pc.struct_field(pc.extract_regex(paths, pattern), 0).fill_null("")
    return Table(pa.table(columns))


def unpacked_size(path: Path) -> int:
    with zipfile.ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist())


def is_workbook(path: Path) -> bool:
    with zipfile.ZipFile(path) as archive:
        return "xl/workbook.xml" in archive.namelist()


def sheets_as_csv(path: Path, limits: Limits) -> Iterator[tuple[str, Path]]:
    """Every sheet, hidden or not, with its title if there are several."""
    import openpyxl

    with path.open("rb") as stream, TemporaryDirectory() as folder:
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        copy = Path(folder, "sheet")
        with closing(book):
            for sheet in book.worksheets:
                sheet.reset_dimensions()
                _write_rows(sheet.iter_rows(values_only=True), copy, limits)
                yield sheet.title if len(book.worksheets) > 1 else "", copy


def highlights(path: Path) -> bool:
    """Whether the rows of a sheet differ in colour or font, judged by some below its headings."""
    import openpyxl

    def looks(row: Sequence[Any]) -> frozenset[object]:
        cells = (cell for cell in row if cell.value is not None)
        return frozenset((c.fill.fgColor.value, c.font.b, c.font.i, c.font.color) for c in cells)

    with path.open("rb") as stream, closing(openpyxl.load_workbook(stream, read_only=True)) as book:
        sheets = (sheet.iter_rows(min_row=4, max_row=300, max_col=200) for sheet in book.worksheets)
        return any(len(set(filter(None, map(looks, rows)))) > 1 for rows in sheets)


def _write_rows(rows: Iterator[Sequence[Any]], path: Path, limits: Limits) -> None:
    width = written = 0
    with path.open("w", encoding="utf-8", newline="") as out:
        writer = csv.writer(out)
        for row in rows:
            width = max(width, len(row))
            written += writer.writerow([*row, *[None] * (width - len(row))])
            limits.check_bytes(written)


def columnar_size(path: Path, head: bytes) -> int:
    import pyarrow.parquet as pq

    if not head.startswith(b"PAR1"):
        return path.stat().st_size
    facts = pq.read_metadata(path)
    groups = [facts.row_group(place) for place in range(facts.num_row_groups)]
    stored: int = sum(group.total_byte_size for group in groups)
    return max(stored, int(facts.num_rows * facts.num_columns))


def columnar_notes(path: Path, head: bytes) -> str:
    """A Parquet file's metadata, such as a frame's `attrs`, without the schema of pandas."""
    import pyarrow.parquet as pq

    notes = (pq.read_schema(path).metadata if head.startswith(b"PAR1") else None) or {}
    return "\n".join(decoded(value, None) for key, value in notes.items() if key != b"pandas")


def flat_columns(path: Path, head: bytes) -> Table:
    """A Parquet or Feather file, without the columns that hold lists or pictures."""
    import pyarrow.parquet as pq

    cells = pq.read_table(path) if head.startswith(b"PAR1") else pa.ipc.open_file(path).read_all()
    cells, columns = cells.flatten(), {}
    for name, column in zip(cells.column_names, cells.columns, strict=True):
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            columns[name] = column.cast(pa.string()).fill_null("")
    return Table(pa.table(columns))


def opened_text(path: Path) -> IO[str]:
    with path.open("rb") as stream:
        encoding = "utf-16" if stream.read(2) in UTF16 else "utf-8-sig"
    return path.open(encoding=encoding, errors="replace")


def loose_rows(path: Path) -> Table:
    """Any text as cells: each line is cut at the commonest separator, or else at its spaces."""
    with opened_text(path) as text:
        numbered = {n: line for n, line in enumerate(map(str.strip, text), start=1) if line}
    lines = list(numbered.values())
    counts = {mark: sum(mark in line for line in lines) for mark in _SEPARATORS}
    mark = max(counts, key=counts.__getitem__)
    separator = mark if 2 * counts[mark] > len(lines) else None
    rows = (line.split(separator, _LOOSE_COLUMNS) for line in lines)
    columns = [[cell.strip(' "') for cell in cells] for cells in zip_longest(*rows, fillvalue="")]
    named = {f"column {n}": cells for n, cells in enumerate(columns, start=1)}
    return Table(pa.table(named), np.array(list(numbered), np.int64))


def _is_json(head: bytes) -> bool:
    return head.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith((b"{", b"["))


def json_tables(path: Path, head: bytes) -> list[Table]:
    """The tables in a JSON document or in JSON lines; [] if the file is neither."""
    if not _is_json(head):
        return []
    with opened_text(path) as text:
        try:
            document = json.load(text)
        except ValueError:
            text.seek(0)
            document = []
            for line in text:
                with suppress(ValueError):
                    document.append(json.loads(line))
    return [as_text(frame) for frame in _frames(document) if len(frame)]


def _frames(value: Any) -> Iterator[pd.DataFrame]:
    if isinstance(value, list):
        yield pd.json_normalize([row for row in value if isinstance(row, dict)])
        yield pd.DataFrame([row for row in value if isinstance(row, list)], dtype=object)
        yield pd.DataFrame({"value": [v for v in value if not isinstance(v, dict | list)]})
    elif isinstance(value, dict):
        inner = {key: part for key, part in value.items() if isinstance(part, dict | list)}
        plain = [(key, part) for key, part in value.items() if key not in inner]
        yield pd.DataFrame(plain, columns=["key", "value"], dtype=object)
        if len(inner) > _LOOSE_COLUMNS or _are_records(list(inner.values())):
            records = {key: _keyed(part) for key, part in inner.items()}
            yield pd.DataFrame.from_dict(records, orient="index").reset_index(names="_key")
            return
        columns = {key: pd.Series(_keyed(part), dtype=object) for key, part in inner.items()}
        yield pd.DataFrame(columns).reset_index(names="_key")
        for part in inner.values():
            yield from _frames(part)


def _keyed(part: Any) -> dict[str, Any]:
    return part if isinstance(part, dict) else {str(n): cell for n, cell in enumerate(part)}


def _are_records(parts: list[Any]) -> bool:
    return len(parts) > 2 * max(map(len, parts), default=0)


def as_text(frame: pd.DataFrame) -> Table:
    def text(cell: Any) -> str:
        is_empty = cell is None or cell != cell or isinstance(cell, dict | list | bytes)
        return "" if is_empty else str(cell).strip().encode(errors="replace").decode()

    columns = {text(name): pa.array(map(text, cells), pa.string()) for name, cells in frame.items()}
    return Table(pa.table(columns))
