"""Tables with a row for each box: in a zip with their pictures, or one by itself."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from posixpath import basename

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring import tables
from scoring.formats.annotated import HEIGHT, WIDTH
from scoring.formats.archive import Archive
from scoring.formats.files import Files
from scoring.formats.paths import is_data_table, quoted_path
from scoring.leaks.findings import Finding
from scoring.metrics import Accepts, Array
from scoring.splitting.sources.boxes import detection, object_lists
from scoring.splitting.sources.boxes.box_classes import (
    BoxClass,
    class_name,
    classes_file,
    classes_found,
    only_these,
)
from scoring.splitting.sources.boxes.box_columns import (
    BoxColumns,
    box_columns,
    may_be_header,
    repeats_pictures,
    wants_boxes,
)
from scoring.splitting.sources.boxes.detection import BOXES, Annotated, Box, Picture, Size
from scoring.splitting.sources.source import FILE, Reading, Source, Written
from scoring.tables import Table
from scoring.tables.cells import EMPTY_OR_MISSING, positions
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import counted, some
from scoring.tables.writing import csv_rows

FORM = "a table with a row for each box"
_MOST_TABLES = 20
_LINES_ABOVE_THE_HEADER = 5
_BATCH_ROWS = 10_000
_NO_BOX = {*EMPTY_OR_MISSING, "[]"}


@dataclass
class _Rows:
    """The rows of one picture."""

    size: Size | None
    boxes: list[Box] = field(default_factory=list)


def read(files: Files, reading: Reading) -> Source | None:
    if reading.plan and not wants_boxes(reading.plan):
        return None
    if isinstance(files, Archive) and (source := object_lists.read(files, reading)):
        return source
    if detection.has_pictures(files):
        return _with_pictures(files, reading)
    numbers = _tables(files) if isinstance(files, Archive) else [0]
    if len(numbers) != 1 or (isinstance(files, Archive) and files.holds_examples):
        return None
    if not _may_have_boxes(files, numbers[0], reading):
        return None
    try:
        sample = _sample(files, numbers[0], reading)
    except InvalidFile:
        return None  # The reader of ordinary tables will say what is wrong.
    if not sample or not (reading.plan or repeats_pictures(*sample)):
        return None
    return _alone(files, numbers[0], sample[1], reading)


def _tables(files: Files) -> list[int]:
    return [number for number, path in enumerate(files.paths) if is_data_table(path)]


def _may_have_boxes(files: Files, number: int, reading: Reading) -> bool:
    """Judged by the header. A table that is not text is opened only for a metric of boxes."""
    lines = list(filter(str.strip, files.opening_lines(number)))
    if not lines:
        return bool(reading.plan)
    return len(lines) > 1 and any(map(may_be_header, lines[:_LINES_ABOVE_THE_HEADER]))


def _sample(files: Files, number: int, reading: Reading) -> tuple[Table, BoxColumns] | None:
    """The first rows and the columns' roles, if this is a table of boxes."""
    with files.unpacked(number) as path:
        table = tables.preview(path, max_bytes=files.max_bytes, encoding=files.encoding)
    columns = box_columns(table, reading.plan)
    return (table, columns) if columns else None


def _rows(
    files: Files, number: int, columns: BoxColumns, reading: Reading
) -> tuple[Table, list[str]]:
    """The rows, which for a first look are those of some pictures; and all pictures' names."""
    with files.unpacked(number) as path:
        table = tables.read_table(
            path,
            max_bytes=files.max_bytes,
            encoding=files.encoding,
            lists=() if columns.box[1:] else columns.box,
        )
        table.require(*columns.names)
    detection.require_few_in_all(len(table.cells))
    names = pc.unique(table.cells[columns.picture]).to_pylist()
    if len(chosen := reading.sample(names)) < len(names):
        rows = np.flatnonzero(positions(table.cells[columns.picture], pa.array(chosen)) >= 0)
        lines = np.array([table.line(row) for row in rows.tolist()])
        table = replace(table, cells=table.cells.take(rows), lines=lines)
    return table, names


def _by_picture(files: Files, number: int, table: Table, columns: BoxColumns) -> dict[str, _Rows]:
    pictures: dict[str, _Rows] = {}
    is_box_size = True
    for row, cells in enumerate(_records(table, columns.names)):
        name, size = cells[columns.picture], [cells[side] for side in columns.size]
        values = [cells[one] for one in columns.box]
        label = class_name(cells[columns.label]) if columns.label else detection.ONLY_CLASS
        if name not in pictures:
            pictures[name] = _Rows(detection.stated_size(*size) if size else None)
        if _NO_BOX.issuperset(values) and name:
            continue
        try:
            if not (name and label):
                raise ValueError("lacks its picture or its class")
            values = values if values[1:] else re.split(r"[\s,]+", values[0].strip("[]() "))
            numbers = detection.box_numbers(values, columns.box_format)
        except ValueError as error:
            where = f" of {files.named(number)}" if files.paths[number] else ""
            raise InvalidFile(
                f"The box on line {table.line(row):,}{where} {error}. Correct or remove that row."
            ) from None
        pictures[name].boxes.append(Box(label, numbers))
        is_box_size = is_box_size and _is_size_of(numbers, size)
    # Beside two corners, “width” and “height” may be the box's own.
    return {n: _Rows(None, one.boxes) for n, one in pictures.items()} if is_box_size else pictures


def _records(table: Table, names: Sequence[str]) -> Iterator[dict[str, str]]:
    for batch in table.cells.select(names).to_batches(_BATCH_ROWS):
        for record in batch.to_pylist():
            yield {name: cell.strip() for name, cell in record.items()}


def _is_size_of(numbers: str, size: Sequence[str]) -> bool:
    if not (size and (sides := detection.stated_size(*size))):
        return True
    left, _, third, _ = map(float, numbers.split())
    return min(abs(third - left - sides[0]), abs(third - sides[0])) <= 1


def _with_pictures(files: Archive, reading: Reading) -> Source | None:
    numbers = _tables(files)
    if len(numbers) > _MOST_TABLES:
        return None
    numbers = [number for number in numbers if _may_have_boxes(files, number, reading)]
    if not numbers or detection.table_comes_first(files, reading):
        return None
    samples = {n: sample for n in numbers if (sample := _sample(files, n, reading))}
    return _joined(files, samples, reading) if samples else None


def _joined(
    files: Archive, samples: dict[int, tuple[Table, BoxColumns]], reading: Reading
) -> Source:
    found, first = Annotated(files, reading), next(iter(samples.values()))[1]
    named: set[int | None] = set()
    for number, (_, columns) in samples.items():
        if (columns.box_format, not columns.label) != (first.box_format, not first.label):
            raise InvalidFile(
                f"{files.named(number)} has other columns for its boxes than "
                f"{files.named(min(samples))}. Give both the same, or remove one."
            )
        table, names = _rows(files, number, columns, reading)
        named.update(found.index.find(name, source=number) for name in names if reading.first)
        for name, rows in _by_picture(files, number, table, columns).items():
            if (picture := found.index.find(name, source=number)) is None:
                found.absent.append(name)
            else:
                found.add(Picture(picture, number, rows.size, rows.boxes))
    classes = classes_found(found.labels())
    words = {one.name: one.word for one in classes}
    source, _ = found.source(FORM, first.box_format, words, total=len(named - {None}))
    return replace(
        source,
        findings=(*source.findings, *_unused_columns(samples[min(samples)][0], first)),
        train_files=_Writer(source.table, first, classes).with_pictures,
    )


def _alone(files: Files, number: int, columns: BoxColumns, reading: Reading) -> Source:
    """Teams get the pictures in another way, and find them by their names. So those are kept."""
    table, names = _rows(files, number, columns, reading)
    pictures = _by_picture(files, number, table, columns)
    for name, rows in pictures.items():
        detection.require_few_boxes(quoted_path(name), len(rows.boxes))
    classes = classes_found({box.label for one in pictures.values() for box in one.boxes})
    words = {one.name: one.word for one in classes}
    boxes = [detection.cell_of(rows.boxes, words) for rows in pictures.values()]
    cells = {columns.picture: list(pictures), BOXES: boxes}
    joined, own_ids = Table(pa.table(cells)), {"id_column": columns.picture, "keep_ids": True}
    return Source(
        form=FORM,
        summary=f"the boxes of {counted(len(names), 'picture')}, with a row for each box",
        table=joined,
        made=(BOXES,),
        metric=detection.METRIC,
        accepts=() if reading.first else (Accepts.BOXES,),
        settled=detection.settled(columns.box_format) | own_ids,
        findings=tuple(_unused_columns(table, columns)),
        train_files=_Writer(joined, replace(columns, size=()), classes).alone,
    )


def _unused_columns(table: Table, columns: BoxColumns) -> Iterator[Finding]:
    known = {*columns.names, *table.unnamed}
    if unused := [name for name in table.cells.column_names if name not in known]:
        yield Finding(
            "columns_left_out",
            f"Left out, because they are not part of a box: {some(unused)}.",
            "If one holds the boxes’ classes, give its name as the target.",
        )


@dataclass(frozen=True)
class _Writer:
    """Writes train with a row for each box. A picture without any has one row, left empty."""

    joined: Table
    columns: BoxColumns
    classes: list[BoxClass]

    def with_pictures(self, cells: pa.Table, rows: Array) -> Written:
        pictures = list(map(basename, cells[FILE].to_pylist()))
        return self._files("train/annotations.csv", pictures, rows)

    def alone(self, cells: pa.Table, rows: Array) -> Written:
        return self._files("train_boxes.csv", cells.column(0).to_pylist(), rows)

    def _files(self, name: str, pictures: Sequence[str], rows: Array) -> Written:
        columns, names = self.columns, {one.word: one.name for one in self.classes}
        header, sides = columns.names, (WIDTH, HEIGHT) if columns.size else ()
        lines, shown = [csv_rows([pa.array([one]) for one in header])], set()
        records, batch = self.joined.cells.take(rows).to_pylist(), []
        for picture, record in zip(pictures, records, strict=True):
            start, words = [picture, *map(record.get, sides)], record[BOXES].split()
            shown.update(words[::5])
            for place in range(0, len(words), 5):
                word, *box = words[place : place + 5]
                label = [names[word]] if columns.label else []
                batch.append([*start, *label, *(box if columns.box[1:] else [_as_list(box)])])
            if not words:
                batch.append(start + [""] * (len(header) - len(start)))
            if len(batch) > _BATCH_ROWS or record is records[-1]:
                lines.append(csv_rows(list(map(pa.array, zip(*batch, strict=True)))))
                batch.clear()
        yield name, b"".join(lines)
        yield classes_file(only_these(self.classes, {names[word] for word in shown}))


def _as_list(numbers: Sequence[str]) -> str:
    return f"[{', '.join(numbers)}]"
