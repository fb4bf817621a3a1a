"""Pictures with Hugging Face's metadata.jsonl, whose lines list each picture's `objects`."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa

from scoring.formats.archive import Archive
from scoring.metrics import Array
from scoring.splitting.sources.boxes import detection
from scoring.splitting.sources.boxes.box_classes import (
    BoxClass,
    are_numbers,
    class_name,
    classes_file,
    classes_found,
    only_these,
)
from scoring.splitting.sources.boxes.detection import BOXES, FOLDER, Annotated, Box, Picture
from scoring.splitting.sources.source import Reading, Source, Written
from scoring.tables.errors import InvalidFile

FORM = "Hugging Face’s metadata.jsonl"
_OBJECTS = re.compile(rb'"objects"\s*:\s*\{[^{}]*"bbox"')
_CLASS_KEYS = ("categories", "category", "labels", "label", "category_id")


def read(files: Archive, reading: Reading) -> Source | None:
    numbers = [
        number
        for number in files.ending_in("metadata.jsonl")
        if _OBJECTS.search(files.start(number).replace(b"\0", b""))
    ]
    if not numbers or detection.table_comes_first(files, reading):
        return None
    found, named, keys = Annotated(files, reading), set[int | None](), set()
    for number in numbers:
        lines = [one for one in enumerate(files.text(number).split("\n"), 1) if one[1].strip()]
        if reading.first:
            named |= {found.index.find(_file_name(text), source=number) for _, text in lines}
        keys |= {_add(found, number, *line) for line in reading.sample(lines)}
    classes = classes_found(found.labels())
    words = {one.name: one.word for one in classes}
    # Nothing in the file says what the four numbers are, so the metric settles that or asks.
    source, _ = found.source(FORM, None, words, total=len(named - {None}))
    key = min(keys - {""}, default="")
    return replace(source, train_files=partial(_train_files, source.table.cells, classes, key))


def _file_name(line: str) -> str:
    """The picture that a line names; “” if it cannot be read."""
    try:
        return str(json.loads(line)["file_name"])
    except (ValueError, KeyError, TypeError, RecursionError):
        return ""


def _add(found: Annotated, number: int, line: int, text: str) -> str:
    """Add a line's picture. Return the key of its classes, or “”."""
    try:
        row = json.loads(text)
        name, objects = row["file_name"].strip(), row["objects"]
        key = next((key for key in _CLASS_KEYS if key in objects), "")
        boxes = _boxes(objects["bbox"], objects[key] if key else None)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise InvalidFile(
            f"Line {line:,} of {found.files.named(number)} cannot be read. It needs a “file_name”, "
            "and “objects” with the lists “bbox” and “categories”: four numbers and a class for "
            "each box."
        ) from None
    if (picture := found.index.find(name, source=number)) is None:
        found.absent.append(name)
    else:
        size = detection.stated_size(row.get("width"), row.get("height"))
        found.add(Picture(picture, number, size, boxes))
    return key


def _boxes(frames: Any, labels: Any) -> list[Box]:
    labels = [detection.ONLY_CLASS] * len(frames) if labels is None else labels
    if not all(isinstance(one, list) for one in (frames, labels, *frames)):
        raise TypeError
    if not all(isinstance(label, int | str) for label in labels):
        raise TypeError
    return [
        Box(class_name(str(label).encode().decode()), detection.box_numbers(frame, None))
        for label, frame in zip(labels, frames, strict=True)
    ]


def _train_files(
    joined: pa.Table, classes: Sequence[BoxClass], key: str, cells: pa.Table, rows: Array
) -> Written:
    names, lines = {one.word: one.name for one in classes}, []
    boxes = joined[BOXES].take(rows).to_pylist()
    shown = {names[word] for cell in boxes for word in cell.split()[::5]}
    # A column has one type, so the classes are numbers only if all of them are.
    as_came = int if are_numbers(shown) else str
    for (_, name, width, height), cell in zip(detection.released(cells), boxes, strict=True):
        words = cell.split()
        frames = [list(map(float, words[at + 1 : at + 5])) for at in range(0, len(words), 5)]
        labels = {key: [as_came(names[word]) for word in words[::5]]} if key else {}
        row = {"file_name": FOLDER + name, "width": width, "height": height}
        lines.append(json.dumps(row | {"objects": {"bbox": frames, **labels}}) + "\n")
    yield "train/metadata.jsonl", "".join(lines).encode()
    yield classes_file(only_these(classes, shown))
