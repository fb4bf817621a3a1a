"""Pictures with a text of boxes for each, as YOLO reads them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from posixpath import dirname

import pyarrow as pa

from scoring.formats.archive import Archive
from scoring.formats.files import Files
from scoring.formats.paths import stem
from scoring.leaks.findings import Finding
from scoring.metrics import Array
from scoring.splitting.sources.boxes import detection, yolo_names
from scoring.splitting.sources.boxes.box_classes import BoxClass, classes_file, classes_named
from scoring.splitting.sources.boxes.detection import MOST_CLASSES, Annotated, Box, Picture
from scoring.splitting.sources.boxes.yolo_names import Declared
from scoring.splitting.sources.source import Reading, Source, Written
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import counted

FORM = "YOLO texts"
_LINE = re.compile(r"\s*\d+(\.0*(e\+00)?)?(\s+[-+]?\d*\.?\d+([eE][-+]?\d+)?){4,}+\s*")
_PROBED = Reading(first=50)
# A box may reach past the picture's edge, but not this far.
_LEAST, _MOST = -1, 2


def read(files: Files, reading: Reading) -> Source | None:
    texts = files.ending_in(".txt")
    if not (texts and detection.has_pictures(files)):
        return None
    filled = [number for number in texts if files.members[number].file_size]
    if not any(_starts_with_box(files, number) for number in _PROBED.sample(filled)):
        return None
    if detection.table_comes_first(files, reading):
        return None
    found = Annotated(files, reading)
    pairs = [(text, found.index.for_file(text)) for text in texts]
    matched = [(text, picture) for text, picture in pairs if picture is not None]
    beside = detection.lie_beside(files, matched)
    if found.is_for_another_form([picture for _, picture in matched], beside=beside):
        return None
    for text in reading.sample([text for text, picture in pairs if picture is None]):
        if _starts_with_box(files, text):
            found.absent.append(stem(files.paths[text]))
            found.read.add(text)
    if not matched and found.is_for_another_form(found.index.numbers, beside=True):
        return None
    return _source(found, matched, yolo_names.declared(files))


def _starts_with_box(files: Files, number: int) -> bool:
    first = next(filter(str.strip, files.opening_lines(number)), "")
    return bool(_LINE.fullmatch(first))


def _source(found: Annotated, matched: list[tuple[int, int]], declared: Declared) -> Source:
    files = found.files
    # In a folder without any text, the pictures are unlabelled and not background.
    with_text = {picture for _, picture in matched}
    labelled = {dirname(files.paths[picture]) for picture in with_text}
    background = [
        (picture, picture)
        for picture in found.index.numbers
        if picture not in with_text and dirname(files.paths[picture]) in labelled
    ]
    pairs = [*matched, *background]
    for text, picture in found.reading.sample(pairs):
        boxes = [] if text == picture else list(_boxes(files, text, declared))
        found.add(Picture(picture, text, None, boxes))
    found.read.update(declared.files)
    highest = max(found.labels(), default=0)
    classes = classes_named(declared.names or [str(number) for number in range(highest + 1)])
    words = {number: one.word for number, one in enumerate(classes)}
    source, sources = found.source(FORM, "cxcywh", words, total=len(pairs))
    return replace(
        source,
        findings=(*source.findings, *_without_text(len(background))),
        train_files=partial(_train_files, files, sources, classes, declared),
    )


def _without_text(count: int) -> Iterator[Finding]:
    if count:
        yield Finding(
            "pictures_without_text",
            f"No text belongs to {counted(count, 'picture')} among the labelled ones. As in YOLO, "
            "such a picture has no boxes.",
            "If nobody has labelled them, remove them and start again with the new zip.",
        )


def _boxes(files: Archive, number: int, declared: Declared) -> Iterator[Box]:
    for place, line in enumerate(detection.own_text(files, number).split("\n"), start=1):
        if words := line.split():
            try:
                yield Box(_class(words[0], declared), _numbers(words[1:], declared))
            except ValueError as error:
                raise InvalidFile(
                    f"In {files.named(number)}, the box on line {place:,} {error}. Write “class "
                    "xcentre ycentre width height”, with the class counted from 0 and the others "
                    "as fractions of the picture."
                ) from None


def _class(word: str, declared: Declared) -> int:
    try:
        number = float(word)
    except ValueError:
        number = -1
    if not (0 <= number < MOST_CLASSES and number % 1 == 0):
        raise ValueError("does not start with the number of a class")
    if declared.names and number >= len(declared.names):
        raise ValueError(
            f"has the class {number:.0f}, but the names in {declared.where} end at "
            f"{len(declared.names) - 1}"
        )
    return int(number)


def _numbers(words: list[str], declared: Declared) -> str:
    """The box of a line, which is the one around it if the line is a polygon."""
    try:
        values = list(map(float, words[:4] if declared.keypoints else words))
    except ValueError:
        raise ValueError("has something else where a number belongs") from None
    if len(values) < 4 or len(values) % 2:
        raise ValueError(f"has {len(values)} numbers after its class")
    if not all(_LEAST <= value <= _MOST for value in values):
        raise ValueError("has a number far outside 0 to 1")
    if len(values) > 4:
        xs, ys = values[::2], values[1::2]
        centre = (min(xs) + max(xs)) / 2, (min(ys) + max(ys)) / 2
        values = [round(value, 10) for value in (*centre, max(xs) - min(xs), max(ys) - min(ys))]
    return detection.box_numbers(values, "cxcywh")


def _train_files(
    files: Archive,
    sources: Sequence[int],
    classes: list[BoxClass],
    declared: Declared,
    cells: pa.Table,
    rows: Array,
) -> Written:
    highest = 0
    for row_id, row in zip(cells.column(0).to_pylist(), rows, strict=True):
        has_text = files.paths[sources[row]].lower().endswith(".txt")
        text = files.text(sources[row]) if has_text else ""
        lines = [(int(float(w[0])), w[1:]) for w in map(str.split, text.split("\n")) if w]
        highest = max([highest, *(number for number, _ in lines)])
        written = "".join(f"{number} {' '.join(values)}\n" for number, values in lines)
        yield f"train/labels/{row_id}.txt", written.encode()
    # Without names, a higher number would show that hidden rows have such a class.
    shown = classes if declared.names else classes[: highest + 1]
    yield "train/data.yaml", yolo_names.data_yaml([one.name for one in shown], declared)
    yield classes_file(shown)
