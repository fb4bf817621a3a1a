"""COCO results: a JSON list of detections, or a whole COCO file whose annotations have scores."""

import json
import re
from array import array
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from scoring.formats.files import Files
from scoring.formats.paths import some_paths
from scoring.tables import Table
from scoring.tables.errors import InvalidFile, refusing_damage
from scoring.tables.table import folded
from scoring.tasks.field_forms.detections import Detections, Notation, as_table, takes_detections
from scoring.tasks.field_forms.picture_names import picture_rows, unknown_pictures
from scoring.tasks.field_forms.released import TestSet

COCO = Notation(
    "COCO results",
    box_format="xywh",
    in_fractions=False,
    class_column="coco_id",
    rule=(
        'Write each detection like {"image_id": 7, "category_id": 1, "bbox": [x, y, width, '
        'height], "score": 0.9}, with the top left corner and the size in pixels.'
    ),
)
_KEYS = ("image_id", "category_id", "bbox", "score")
_SECTIONS = {"info", "licenses", "images", "categories", "annotations"}
_START = re.compile(r'\s*(\[\s*\]\s*$|(\[\s*)?\{\s*")')
# Python needs up to 60 bytes for each value of a JSON text.
_MOST_VALUES = 25_000_000


def read(files: Files, test: TestSet) -> Table | None:
    if not takes_detections(test):
        return None
    numbers = files.ending_in(".json") if files.paths[1:] else range(len(files.paths))
    results = [number for number in numbers if _are_results(files, number, test)]
    if results[1:]:
        names = some_paths([files.paths[number] for number in results])
        raise InvalidFile(f"The zip holds several COCO files: {names}. Put only one in it.")
    if not results:
        return None
    document = _document(files, results[0])
    with files.naming(results[0]):
        return as_table(_detections(document, test), test)


def _are_results(files: Files, number: int, test: TestSet) -> bool:
    """Whether the file starts as COCO's do, and not with a row of the table."""
    start = files.start(number)
    text = start.decode(json.detect_encoding(start), "ignore")
    if not _START.match(text):
        return False
    if "{" not in text:
        return True
    try:
        first = json.JSONDecoder().raw_decode(text, text.index("{"))[0]
    except (ValueError, RecursionError):  # It is longer than the start, or damaged.
        first = dict.fromkeys(re.findall(r'"([^"\\]{1,100})"\s*:', text))
    if text.lstrip().startswith("{") and next(iter(first), "") in _SECTIONS - _columns(test):
        return True
    # A cell of the table never has four values, since each box has a confidence.
    is_box = isinstance(box := first.get("bbox"), list) and len(box) == 4
    is_row = _columns(test) <= {*map(folded, first)}
    if is_row and not (is_box and folded(test.task.columns[0]) == "bbox"):
        return False
    return bool({"bbox", "category_id", "segmentation", "annotations"} & {*first})


def _columns(test: TestSet) -> set[str]:
    return {*map(folded, (test.task.id_column, *test.task.columns))}


def _document(files: Files, number: int) -> Any:
    values = sum(sum(map(block.count, (b",", b"[", b"{"))) for block in files.blocks(number))
    if values > _MOST_VALUES:
        raise InvalidFile(
            f"{files.named(number)} has over {_MOST_VALUES:,} values. Keep only the most "
            "confident detections, and leave out their “segmentation”."
        )
    return files.json(number, _as_detection)


def _as_detection(fields: dict[str, Any]) -> Any:
    """A detection as a tuple of what is read, so that its mask takes no memory."""
    return tuple(map(fields.get, _KEYS)) if "image_id" in fields else fields


def _detections(document: Any, test: TestSet) -> Detections:
    whole = document if isinstance(document, dict) else {"annotations": document}
    entries = whole.get("annotations")
    # A whole file without any is a list of pictures, such as the one in test.zip.
    if not isinstance(entries, list) or ("images" in whole and not entries):
        raise InvalidFile(f"The JSON has no list of detections. {COCO.rule}")
    has_classes = test.task.params.box_classes
    pictures, classes, values = [], [], array("d")
    for place, entry in enumerate(entries, start=1):
        if fault := _fault(entry, has_classes=has_classes):
            raise InvalidFile(f"Detection {place:,} {fault}. {COCO.rule}")
        picture, number, box, score = entry
        try:
            values.extend((*box, score))
        except (TypeError, OverflowError):
            fault = "has something else where a number belongs"
            raise InvalidFile(f"Detection {place:,} {fault}. {COCO.rule}") from None
        pictures.append(picture)
        classes.append(number)
    table = np.array(values).reshape(-1, 5)
    with refusing_damage("The JSON has an id or a name that is not Unicode. Export it again."):
        return Detections(
            COCO,
            rows=_rows(pictures, dict(_names(whole.get("images"), "file_name")), test),
            classes=pa.array(map(_text, classes), pa.string()),
            confidences=table[:, 4],
            boxes=table[:, :4],
            place=lambda box: f"detection {box + 1:,}",
            class_names=dict(_names(whole.get("categories"), "name")),
        )


def _fault(entry: Any, *, has_classes: bool) -> str | None:
    if not isinstance(entry, tuple) or not isinstance(entry[0], int | str | float):
        return "has no “image_id”"
    _, number, box, score = entry
    if not isinstance(box, list) or len(box) != 4:
        return "has no “bbox” of four numbers"
    if score is None:
        return "has no “score”"
    if has_classes and (number == "" or not isinstance(number, int | str | float)):
        return "has no “category_id”"
    return None


def _text(value: Any) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _names(entries: Any, key: str) -> Iterator[tuple[str, str]]:
    """The ids and the names in a whole file's list of pictures or classes."""
    for entry in entries if isinstance(entries, list) else ():
        if isinstance(entry, dict) and isinstance(name := entry.get(key), str) and "id" in entry:
            yield _text(entry["id"]), name.encode().decode()


def _rows(pictures: list[Any], file_names: dict[str, str], test: TestSet) -> Any:
    """A whole file has ids of its own, so the names of its pictures decide where they are known."""
    places = {picture: place for place, picture in enumerate(dict.fromkeys(pictures))}
    names = list(map(_text, places))
    rows = picture_rows(names, test, files_first=False)
    if file_names:
        own_names = [file_names.get(name, name) for name in names]
        if ((own_rows := picture_rows(own_names, test, files_first=True)) >= 0).any():
            names, rows = own_names, own_rows
    if (rows < 0).any():
        raise unknown_pictures([names[place] for place in np.flatnonzero(rows < 0)], test)
    return rows[np.array([places[picture] for picture in pictures], np.intp)]
