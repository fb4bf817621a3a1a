"""Recognises formats that are not supported, to name the format and say how to convert it."""

import re
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath
from statistics import mode
from typing import Any

from scoring.tables.errors import InvalidFile
from scoring.tables.messages import some
from scoring.tables.table import folded

FORMATS = "Save it as CSV, TSV, JSON Lines, Parquet or xlsx, plain, gzipped or zipped."
_SENTENCES = (
    "Make a table with a row for each sentence: its words in one column and its tags in another, "
    "each with spaces between them."
)
_SHAPES = (
    "Put one table into the zip, with a row for each image: its path and, as numbers in one cell, "
    "its boxes or its mask."
)
_TAGGED = rb"(?:[^\s,;]\S*[ \t]+|[,;][ \t]+)(?:\S+[ \t]+){0,8}(?:O|[BIESLUM]-\S+)[ \t]*"
# A pattern for the start of a file, the name of its format, and the remedy.
_WRAPPED = (
    (rb"\s*(```|~~~)", "in a Markdown fence", "Remove the lines that open and close the fence."),
    (
        rb'\s*(?:(?:#|//).*\n\s*+)++(\[\s*)?\{\s*"[^"\n]*"\s*:',
        "JSON below a comment",
        "Remove the comment.",
    ),
)
_TEXTS = (
    *_WRAPPED,
    (rb"(?i)(\s|%.*\n)*+@relation\s", "an ARFF file", FORMATS),
    (rb"(?i)\s*<(!doctype html|html|table)[\s>]", "a web page", FORMATS),
    (rb"\s*<\?xml\s", "an XML document", FORMATS),
    (rb"[-+\d.,]+( qid:\d+)?( \d+:[-+\d.eE]+){2,} *\n[-+\d]", "a LIBSVM file", FORMATS),
    (rb"version https://git-lfs", "a Git LFS pointer to a file", FORMATS),
    (rb"(?:%b\n){1,500}+\n%b(\n|$)" % (_TAGGED, _TAGGED), "in CoNLL’s form", _SENTENCES),
    (rb"(?:#.*\n)*+1(\t[^\t\n]+){9}\n(?:\d.*\n)++\n[#1]", "in CoNLL-U’s form", _SENTENCES),
    (
        rb"(?:\S+[ \t]+Q?0[ \t]+\S+[ \t]+-?\d+[ \t]*(\n|$)){4}",
        "a list of TREC qrels",
        "Add a first line that names its columns, such as “query round doc grade”, with the same "
        "separator.",
    ),
    (
        rb"(?:\S+[ \t]+Q0(?:[ \t]+\S+){4}[ \t]*(\n|$)){2}",
        "a TREC run",
        "Write a CSV with a header and only the query and the item, best first within each query.",
    ),
)
_IMAGE_FOLDER = re.compile(r"(?i)(jpeg)?images?|imgs?")
_ANSWER_FOLDER = re.compile(r"(?i)labels?|masks?|annotations?|segmentation(class|object)|gt")
PICTURE_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".gif", ".bmp", ".tif", ".tiff", ".webp"),
    *(".ppm", ".pgm"),
)
_ANNOTATIONS = {".json": "COCO’s JSON", ".xml": "VOC’s XML", ".txt": "YOLO’s texts"}
_NOTE = re.compile(r"(?i)read_?me|licen[cs]e")
_LANGUAGE = re.compile(r"\.([a-z]{2}|src|tgt|trg|source|target)")


def _refusal(what: str, remedy: str) -> InvalidFile:
    return InvalidFile(f"The file is {what}, which cannot be read. {remedy}")


def refuse_other_texts(text: bytes) -> None:
    _refuse_any(_TEXTS, text)


def refuse_wrapped(text: bytes) -> None:
    """Refuse only fences and comments: predictions one a line may resemble any other format."""
    _refuse_any(_WRAPPED, text)


def _refuse_any(forms: Sequence[tuple[bytes, str, str]], text: bytes) -> None:
    for pattern, what, remedy in forms:
        if re.match(pattern, text):
            raise _refusal(what, remedy)


def refuse_lone_object(fields: dict[str, Any], expect: Collection[str]) -> None:
    """Refuse a JSON file of one object, unless that is a row with the expected columns."""
    if isinstance(data := fields.get("data"), list) and "'paragraphs':" in str(data[:1]):
        remedy = "Write an object for each question, with its “context”, “question” and “answers”."
        raise _refusal("SQuAD’s nested JSON", remedy)
    if {"images", "annotations"} <= set(fields):
        raise _refusal("COCO’s JSON", _SHAPES)
    flat = not any(isinstance(value, dict) for value in fields.values())
    if flat and expect and not {*map(folded, expect)} & {*map(folded, fields)}:
        remedy = f"Write a table with a row for each id, and the columns {some(list(expect))}."
        raise _refusal("one JSON object from ids to values", remedy)


def refuse_aligned_texts(names: Sequence[str]) -> None:
    """Refuse a zip of parallel texts, such as train.en and train.de. For a zip with no table."""
    paths = [PurePosixPath(name) for name in names]
    paths = [path for path in paths if _LANGUAGE.fullmatch(path.suffix)]
    if len({path.with_suffix("") for path in paths}) < len(paths):
        raise InvalidFile(
            f"The zip holds aligned texts, which cannot be read: {some(list(map(str, paths)))}. "
            "Make one table with a column for each side, and a row for each pair of lines."
        )


def refuse_annotations(names: Sequence[str], classes: Collection[str]) -> None:
    """Refuse a zip of images with annotation files or mask pictures, and no table.

    `classes` names its folders, which are not classes if they hold images and their masks.
    """
    if classes:
        folders = (_IMAGE_FOLDER, _ANSWER_FOLDER)
        if not all(any(map(folder.fullmatch, classes)) for folder in folders):
            return
        form = "masks saved as pictures"
    else:
        suffixes = [PurePosixPath(name).suffix.lower() for name in names if not _NOTE.search(name)]
        beside = [suffix for suffix in suffixes if suffix in _ANNOTATIONS]
        if not (beside and {*PICTURE_SUFFIXES} & {*suffixes}):
            return
        form = _ANNOTATIONS[mode(beside)]
    raise InvalidFile(
        f"The zip seems to hold images with {form}, which cannot be read. {_SHAPES} For classes, "
        "give each class a folder."
    )
