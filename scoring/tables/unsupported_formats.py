"""Recognises files that are not tables where one is needed, to name the format and the remedy."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from scoring.tables.errors import InvalidFile
from scoring.tables.messages import some
from scoring.tables.table import folded

FORMATS = "Save it as CSV, TSV, JSON Lines, Parquet, xlsx or rds; plain, gzipped or zipped."
_SENTENCES = (
    "Make a table with a row for each sentence: its words in one column and its tags in another, "
    "each with spaces between them."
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
PICTURE_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".gif", ".bmp", ".tif", ".tiff", ".webp"),
    *(".ppm", ".pgm"),
)


def _refusal(what: str, remedy: str) -> InvalidFile:
    return InvalidFile(f"The file is {what}, which cannot be used here. {remedy}")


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
        raise _refusal("COCO’s JSON", "To split it, put it into one zip with its pictures.")
    flat = not any(isinstance(value, dict) for value in fields.values())
    if flat and expect and not {*map(folded, expect)} & {*map(folded, fields)}:
        remedy = f"Write a table with a row for each id, and the columns {some(list(expect))}."
        raise _refusal("one JSON object from ids to values", remedy)
