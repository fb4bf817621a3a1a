"""Reads and writes COCO's JSON. Polygons, which are most of it, are never parsed without need."""

import codecs
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import msgspec
from msgspec import Raw, Struct

from scoring.formats.files import Files
from scoring.tables.decoding import WESTERN, encoding_named, is_utf8
from scoring.tables.errors import InvalidFile, refusing_damage

Id = int | str
Value = TypeVar("Value")
_NO_NUMBER = re.compile(rb"(?<=[:,\[\s])(NaN|-?Infinity)(?=\s*[,\]}])")
# Fields that could tell where a picture came from.
_OLD_NAMES = re.compile(r"(?i)file|url|path|image|img")
_NOTHING = Raw(b"null")


class Image(Struct, gc=False):
    id: Id
    file_name: str = ""
    coco_url: str | None = None
    width: float | str | None = None
    height: float | str | None = None
    license: Any = None


class Annotation(Struct, gc=False):
    image_id: Id
    category_id: Id
    bbox: list[float] | None = None
    iscrowd: bool | int | None = None
    segmentation: Raw = _NOTHING


class Category(Struct, omit_defaults=True):
    id: Id
    name: Id | None = None
    supercategory: Any = None
    keypoints: Any = None
    skeleton: Any = None


_ANNOTATION = msgspec.json.Decoder(Annotation, strict=False)
_FIELDS = msgspec.json.Decoder(dict[str, Raw])


class Document:
    """One file, whose sections are parsed when they are asked for."""

    def __init__(self, files: Files, number: int) -> None:
        self._name, self.content = files.named(number), _utf8(files, number)
        self.sections: dict[str, Raw] = {}
        if b'"file_name"' not in self.content and b'"image_id"' not in self.content:
            return
        with refusing_damage(f"{self._name} is not COCO’s JSON. Export it again."):
            try:
                self.sections = self._sections()
            except msgspec.DecodeError as error:
                place = re.search(r"byte (\d+)", str(error))
                end = int(place[1]) if place else len(self.content)
                line = self.content.count(b"\n", 0, end) + 1
                character = end - self.content.rfind(b"\n", 0, end)
                raise InvalidFile(
                    f"{self._name} is damaged or cut off: its JSON breaks on line {line:,}, at "
                    f"character {character:,}. Export it again."
                ) from None

    def _sections(self) -> dict[str, Raw]:
        try:
            return _FIELDS.decode(self.content)
        except msgspec.DecodeError:  # Python writes NaN, which JSON does not have.
            self.content = bytearray(_NO_NUMBER.sub(b"null", self.content))
            return _FIELDS.decode(self.content)

    @property
    def has_boxes(self) -> bool:
        """Captions, lists of test pictures and panoptic segments have none."""
        return (
            {"images", "annotations"} <= {*self.sections}
            and (b'"bbox"' in self.content or b'"segmentation"' in self.content)
            and b'"segments_info"' not in self.content
        )

    def section(self, name: str, item: type[Value]) -> list[Value]:
        kind: Any = list[item] | None  # type: ignore[valid-type]
        with refusing_damage(f"“{name}” in {self._name} cannot be read. Export it again."):
            try:
                raw = self.sections.get(name, _NOTHING)
                return msgspec.json.decode(raw, type=kind, strict=False) or []
            except msgspec.ValidationError as error:
                raise InvalidFile(
                    f"In {self._name}, {_fault(name, str(error))}. Correct it, or export the file "
                    "again as COCO JSON."
                ) from None

    def licenses(self) -> dict[str, dict[str, Any]]:
        """The licences by their ids; none if they are faulty, since no box depends on them."""
        try:
            return {str(one.pop("id", "")): one for one in self.section("licenses", dict[str, Any])}
        except InvalidFile:
            return {}


def _fault(section: str, error: str) -> str:
    if not (place := re.search(r"`\$\[(\d+)\](?:\.(\w+))?", error)):
        return f"“{section}” is not a list"
    entry = f"entry {int(place[1]) + 1:,} of “{section}”"
    if lacking := re.search(r"missing required field `(\w+)`", error):
        return f"{entry} has no “{lacking[1]}”"
    return f"{entry} has a faulty “{place[2]}”" if place[2] else f"{entry} is not an object"


def _utf8(files: Files, number: int) -> bytearray:
    content = bytearray()
    for block in files.blocks(number):
        content += block
    unicode = json.detect_encoding(content[:4])
    if unicode.startswith("utf-8") and is_utf8(content):
        del content[: len(codecs.BOM_UTF8) if unicode == "utf-8-sig" else 0]
        return content
    other = encoding_named(files.encoding or WESTERN) if unicode == "utf-8" else unicode
    with refusing_damage(f"{files.named(number)} is not text. Save it in UTF-8."):
        return bytearray(content.decode(other), "utf-8")


def box_of(annotation: Annotation) -> Sequence[float]:
    """The annotation's box, or else the one around its polygons. ValueError if it has neither."""
    if annotation.bbox:
        return annotation.bbox
    try:
        polygons = msgspec.json.decode(annotation.segmentation, type=list[list[float]])
        xs, ys = ([value for one in polygons for value in one[axis::2]] for axis in (0, 1))
        return min(xs), min(ys), round(max(xs) - min(xs), 10), round(max(ys) - min(ys), 10)
    except (msgspec.DecodeError, ValueError):
        raise ValueError("is missing") from None


def image_id(annotation: Raw) -> str:
    return str(_ANNOTATION.decode(annotation).image_id)


def renumbered(raw: Raw, *, ids: Mapping[str, int], categories: Mapping[str, int]) -> bytes:
    """An annotation with new `ids`, and with every field that pycocotools needs."""
    old = _ANNOTATION.decode(raw)
    box = box_of(old)
    others = _FIELDS.decode(raw)
    fields: dict[str, Any] = {
        **ids,
        "category_id": categories[str(old.category_id)],
        "bbox": box,
        "iscrowd": int(bool(old.iscrowd)),
    }
    kept = {
        name: value
        for name, value in others.items()
        if not (name in fields or _OLD_NAMES.search(name) or value == _NOTHING)
    }
    return msgspec.json.encode({**fields, "area": box[2] * box[3], **kept})


def written(
    images: Sequence[Mapping[str, Any]],
    categories: Sequence[Category],
    licenses: Sequence[Any] = (),
    annotations: bytes | bytearray = b"",
) -> bytes:
    """A whole file. `annotations` are written already, with commas between them."""
    sections = {"info": {}, "licenses": licenses, "categories": categories, "images": images}
    start = msgspec.json.encode(sections)
    return b"".join([start[:-1], b',"annotations":[', annotations, b"]}"])
