"""Pictures with an XML file of boxes for each, as in Pascal VOC."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import pyarrow as pa

from scoring.formats.archive import Archive
from scoring.formats.files import Files
from scoring.formats.paths import normal_path, stem
from scoring.metrics import Array
from scoring.splitting.sources.boxes import detection
from scoring.splitting.sources.boxes.box_classes import (
    BoxClass,
    class_name,
    classes_file,
    classes_found,
    only_these,
)
from scoring.splitting.sources.boxes.detection import Annotated, Box, Picture
from scoring.splitting.sources.source import Reading, Source, Written
from scoring.tables.errors import InvalidFile

FORM = "VOC XML"
_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_ROOT = re.compile(r"<annotation[\s>]")
_PROBED = Reading(first=50)
_TOO_DEEP = "/".join("*" * 12)


def read(files: Files, reading: Reading) -> Source | None:
    numbers = files.ending_in(".xml")
    if not (numbers and detection.has_pictures(files)):
        return None
    starts = ("".join(files.opening_lines(number)) for number in _PROBED.sample(numbers))
    if not any(_ROOT.search(start) and "<bndbox" in start for start in starts):
        return None
    if detection.table_comes_first(files, reading):
        return None
    found = Annotated(files, reading)
    pairs = [
        (number, picture)
        for number in reading.sample(numbers)
        if found.index.has(name := stem(files.paths[number]))
        and (picture := _probable_picture(found, number, name)) is not None
    ]
    beside = detection.lie_beside(files, pairs)
    if found.is_for_another_form([picture for _, picture in pairs], beside=beside):
        return None
    for number in reading.sample(numbers):
        _add(found, number)
    classes = classes_found(found.labels())
    words = {one.name: one.word for one in classes}
    named = sum(found.index.has(stem(files.paths[number])) for number in numbers)
    source, sources = found.source(FORM, "xyxy", words, total=named or len(numbers))
    return replace(source, train_files=partial(_train_files, files, sources, classes))


def _probable_picture(found: Annotated, number: int, name: str) -> int | None:
    """The picture that the file's own name tells. Only its text can decide between several."""
    try:
        return found.index.for_file(number, name)
    except InvalidFile:
        return None


def _add(found: Annotated, number: int) -> None:
    files, own_name = found.files, stem(found.files.paths[number])
    text = detection.own_text(files, number)
    if not (_ROOT.search(text) or found.index.has(own_name)):
        return
    root = _parsed(files, number, text)
    # <filename> is often left over from before the files were renamed, so the file's name wins.
    stated = normal_path(root.findtext("filename", "").strip()).rpartition("/")[2]
    agrees = stem(stated).casefold() == own_name.casefold() and found.index.has(stated)
    name = stated if agrees or not found.index.has(own_name) else own_name
    if (picture := found.index.for_file(number, name)) is None:
        found.absent.append(stated or own_name)
        found.read.add(number)
        return
    size = detection.stated_size(root.findtext("size/width"), root.findtext("size/height"))
    found.add(Picture(picture, number, size, list(_boxes(files, number, root))))


def _parsed(files: Files, number: int, text: str) -> Element:
    # Entities, which could expand without limit or name other files, need a document type.
    if "<!DOCTYPE" in text:
        raise InvalidFile(
            f"{files.named(number)} has a <!DOCTYPE>, which is not read. Remove that."
        )
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        blank_lines = text[: len(text) - len(text.lstrip())].count("\n")
        raise InvalidFile(
            f"{files.named(number)} is damaged or cut off: its XML breaks on line "
            f"{error.position[0] + blank_lines:,}. Export it again, or remove it."
        ) from None
    if root.tag != "annotation" or root.find(_TOO_DEEP) is not None:
        raise InvalidFile(
            f"{files.named(number)} is not an <annotation> as VOC has it. Export it again as "
            "Pascal VOC, or remove it."
        )
    return root


def _objects(root: Element) -> list[Element]:
    return [*root.iterfind("object"), *root.iterfind("objects/object")]


def _boxes(files: Files, number: int, root: Element) -> Iterator[Box]:
    """The objects' boxes. Those of their parts, such as a person's hands, lie deeper."""
    for place, thing in enumerate(_objects(root), start=1):
        name, frames = class_name(thing.findtext("name", "")), thing.findall("bndbox")
        difficult = thing.findtext("difficult", "").strip().lower() in ("1", "true")
        try:
            if not (name and frames):
                raise ValueError("lacks its <name> or its <bndbox>")
            for frame in frames:
                numbers = detection.box_numbers(map(frame.findtext, _CORNERS), "xyxy")
                yield Box(name, numbers, difficult)
        except ValueError as error:
            raise InvalidFile(
                f"In {files.named(number)}, the box of object {place:,} {error}. Correct or "
                "remove that object."
            ) from None


def _train_files(
    files: Archive, sources: Sequence[int], classes: list[BoxClass], cells: pa.Table, rows: Array
) -> Written:
    names = set()
    for (row_id, name, width, height), row in zip(detection.released(cells), rows, strict=True):
        old = _parsed(files, sources[row], files.text(sources[row]))
        new = Element("annotation")
        SubElement(new, "folder").text = detection.FOLDER.rstrip("/")
        SubElement(new, "filename").text = name
        size = SubElement(new, "size")
        SubElement(size, "width").text = str(width)
        SubElement(size, "height").text = str(height)
        SubElement(size, "depth").text = old.findtext("size/depth") or "3"
        SubElement(new, "segmented").text = "0"
        new.extend(_objects(old))
        names |= {class_name(thing.findtext("name", "")) for thing in _objects(new)}
        ElementTree.indent(new)
        yield (
            f"train/Annotations/{row_id}.xml",
            f"{ElementTree.tostring(new, 'unicode')}\n".encode(),
        )
    yield classes_file(only_these(classes, names))
