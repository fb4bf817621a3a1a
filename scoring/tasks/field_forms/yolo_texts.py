"""A zip of YOLO texts, one named after each picture that has a box, as Ultralytics saves them."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa

from scoring.formats.files import Files
from scoring.formats.paths import is_table, some_paths, stem
from scoring.metrics import Array
from scoring.metrics.boxes import MAX_BOXES
from scoring.tables import Table
from scoring.tables.cells import number_text
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import counted, quoted
from scoring.tasks.field_forms.detections import Detections, Notation, as_table, takes_detections
from scoring.tasks.field_forms.picture_names import picture_rows, unknown_pictures
from scoring.tasks.field_forms.released import TestSet

YOLO = Notation(
    "YOLO texts",
    box_format="cxcywh",
    in_fractions=True,
    class_column="yolo_index",
    rule=(
        "Write each box on a line as “class xcentre ycentre width height confidence”, in "
        "fractions of the picture."
    ),
)
_VALUES = 6
_BOX_LINE = re.compile(r"\s*\S+(\s+[-+]?[\d.][-+\d.,eE]*){4,}\s*")
_MOST_BYTES = MAX_BOXES * _VALUES * 64


def read(files: Files, test: TestSet) -> Table | None:
    if not takes_detections(test) or not (texts := files.ending_in(".txt")):
        return None
    rows = picture_rows([stem(files.paths[number]) for number in texts], test, files_first=True)
    known = np.array(texts)[rows >= 0].tolist()
    # A zip of one file may be the table, or a prediction on each line.
    if not files.paths[1:] and not (_starts_with_box(files, 0) and (known or not test.task.lines)):
        return None
    # A text that is no picture's and holds no box is a note, such as classes.txt.
    strays = [n for n, row in zip(texts, rows, strict=True) if row < 0]
    if strays := [number for number in strays if _starts_with_box(files, number)]:
        raise unknown_pictures([stem(files.paths[number]) for number in strays], test)
    if not known:
        return None
    _require_one_answer(files, known, rows[rows >= 0])
    return as_table(_detections(files, known, rows[rows >= 0]), test)


def _starts_with_box(files: Files, number: int) -> bool:
    first = next(filter(str.strip, files.opening_lines(number)), "")
    return bool(_BOX_LINE.fullmatch(first)) and "," not in first.split()[0]


def _require_one_answer(files: Files, texts: list[int], rows: Array) -> None:
    counts = Counter(rows.tolist())
    twice = sorted((row, files.paths[n]) for n, row in zip(texts, rows, strict=True))
    if twice := [(row, path) for row, path in twice if counts[row] > 1]:
        raise InvalidFile(
            f"The zip has several texts for one picture: {some_paths([p for _, p in twice])}. "
            "Zip the “labels” folder of only one run."
        )
    if tables := list(filter(is_table, files.paths)):
        raise InvalidFile(
            f"The zip holds both YOLO texts and a table: {some_paths(tables)}. Send only one."
        )


def _detections(files: Files, texts: list[int], rows: Array) -> Detections:
    parts = [_boxes(files, number) for number in texts]
    counts = [len(part) for part in parts]
    values, numbers = np.vstack(parts), np.repeat(texts, counts)
    return Detections(
        YOLO,
        rows=rows.repeat(counts),
        classes=number_text(pa.array(values[:, 1] + 0.0)),
        confidences=values[:, 6],
        boxes=values[:, 2:6],
        place=lambda box: f"line {values[box, 0]:.0f} of {files.named(numbers[box])}",
    )


def _boxes(files: Files, number: int) -> Array:
    """A row for each box: the number of its line, and then its values."""
    if len(next(files.blocks(number, _MOST_BYTES + 1), b"")) > _MOST_BYTES:
        raise InvalidFile(
            f"{files.named(number)} is too long for the {MAX_BOXES:,} boxes that a picture may "
            f"have. Keep the most confident ones. {YOLO.rule}"
        )
    rows = []
    for place, line in enumerate(files.text(number).split("\n"), start=1):
        try:
            if values := list(map(float, line.split())):
                rows.append([place, *values])
        except ValueError:
            raise _refusal(files, number, place, f"is not only numbers: {quoted(line)}") from None
        if values and (fault := _fault(values)):
            raise _refusal(files, number, place, fault)
    return np.array(rows, float).reshape(-1, 1 + _VALUES)


def _fault(values: list[float]) -> str | None:
    if len(values) == _VALUES - 1:
        return "has no confidence. In Ultralytics, predict with save_txt=True and save_conf=True"
    if len(values) != _VALUES:
        return f"has {counted(len(values), 'number')}, and a box has {_VALUES}"
    return None if values[0].is_integer() else "does not start with the number of a class"


def _refusal(files: Files, number: int, line: int, fault: str) -> InvalidFile:
    return InvalidFile(f"Line {line:,} of {files.named(number)} {fault}. {YOLO.rule}")
