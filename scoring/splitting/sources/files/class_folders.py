"""A folder of files for each class."""

import re
from collections.abc import Collection, Iterator
from posixpath import splitext

import numpy as np
import pyarrow as pa

from scoring.formats.archive import Archive
from scoring.formats.files import Files
from scoring.formats.paths import quoted_path, some_paths
from scoring.formats.pictures import pictures_among
from scoring.leaks.findings import Finding
from scoring.splitting.sources import folders
from scoring.splitting.sources.source import FILE, Examples, Reading, Source
from scoring.tables import Table
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import some
from scoring.tasks.kinds import kind_of
from scoring.tasks.shapes import Shapes

LABEL = "label"
_ANNOTATIONS = (".json", ".xml", ".txt")
_PICTURES = re.compile(r"(?i)(jpeg)?images?|imgs?")
_ANSWERS = re.compile(r"(?i)labels?|masks?|annotations?|segmentation(class|object)|gt")


def read(files: Files, reading: Reading) -> Source | None:
    if not (isinstance(files, Archive) and files.holds_examples):
        return None
    return source_of(files, reading)


def source_of(files: Archive, reading: Reading, *, masks: Collection[int] = ()) -> Source:
    """`masks` lie among the examples, and are not examples themselves."""
    classes = folders.classes({n: path for n, path in enumerate(files.paths) if n not in masks})
    if all(any(map(name.fullmatch, {*classes.values()})) for name in (_PICTURES, _ANSWERS)):
        raise InvalidFile(
            "The zip has a folder of pictures and one of their answers, but no pairs were found. "
            "Name each mask after its picture, and give each class in it one value."
        )
    if not classes:
        lacks_pictures = not pictures_among(files) and bool(files.ending_in(*_ANNOTATIONS))
        raise InvalidFile(
            "The zip has neither a folder for each class, nor a table with a column of file "
            f"paths, nor annotations in a known form. It holds {some_paths(files.paths)}."
            + " If these hold boxes, add their pictures."
            * lacks_pictures
        )
    if reading.plan and issubclass(kind := kind_of(reading.plan.metric), Shapes):
        raise InvalidFile(
            f"The zip has a folder for each class, and no {kind.noun}. Add their files, or a table "
            f"with each image's path and, as numbers in one cell, its {kind.noun}."
        )
    numbers = sorted(classes)
    paths = [files.paths[number] for number in numbers]
    return Source(
        form="a folder for each class",
        summary=f"{len(numbers):,} files in class folders",
        table=Table(pa.table({FILE: paths, LABEL: [classes[number] for number in numbers]})),
        made=(LABEL,),
        metric="accuracy",
        # A folder named “none” or “NA” is a class like any other.
        settled={} if reading.plan and reading.plan.missing else {"missing": ()},
        parts=folders.parts_of(paths),
        examples=Examples(FILE, np.array(numbers)),
        findings=(
            *_misread_classes(files, [*dict.fromkeys(classes.values())]),
            *(_annotations_beside(files, classes) if not reading.plan else ()),
        ),
    )


def _annotations_beside(files: Archive, examples: Collection[int]) -> Iterator[Finding]:
    """Until a metric is chosen, the pictures may as well be meant for detection."""
    stems = {splitext(files.paths[n])[0] for n in pictures_among(files) if n in examples}
    paths = [files.paths[number] for number in files.ending_in(".xml", ".txt")]
    if beside := [path for path in paths if splitext(path)[0] in stems]:
        yield Finding(
            "annotations_beside",
            f"Files such as {quoted_path(beside[0])} lie beside the pictures. If they hold the "
            "boxes to predict, choose a metric for boxes.",
            "With any other metric they are left out.",
        )


def _misread_classes(archive: Archive, classes: list[str]) -> tuple[Finding, ...]:
    doubtful = [name for name in classes if not name.isascii()]
    if not (archive.guessed_encoding and doubtful):
        return ()
    text = f"The names in the zip are not Unicode. As CP437, some classes read {some(doubtful)}."
    remedy = "If that is wrong, name the encoding, such as cp850, cp866, gbk or shift_jis."
    return (Finding("encoding", text, remedy),)
