"""The classes of boxes: their words in the cells, and classes.csv."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache

import pyarrow as pa

from scoring.formats import annotated
from scoring.tables.cells import canonical, numbers
from scoring.tables.writing import csv_rows

_CONTROLS = re.compile(r"[\x00-\x1f\x7f\u200b\ufeff]")


@dataclass(frozen=True)
class BoxClass:
    word: str
    name: str
    coco_id: int
    yolo_index: int


@lru_cache(maxsize=4096)
def class_name(text: str) -> str:
    """A name that is typed for each box, without differences that nobody can see."""
    return " ".join(unicodedata.normalize("NFC", _CONTROLS.sub(" ", text)).split())


def classes_named(names: Sequence[str], coco_ids: Sequence[int] | None = None) -> list[BoxClass]:
    """The classes, each with a word that the metric reads as that class and no other."""
    names = [_CONTROLS.sub(" ", name).strip() for name in names]
    words = [annotated.class_word(name.replace(annotated.CROWD, " crowd")) for name in names]
    fractions = numbers(pa.array(words, pa.string())) % 1 > 0
    words = [
        f"class_{word}".rstrip("_") if is_fraction or not word else word
        for word, is_fraction in zip(words, fractions, strict=True)
    ]
    meanings = canonical(pa.array(words, pa.string())).to_pylist()
    taken, repeats = {*meanings}, dict.fromkeys(meanings, 0)
    for place, meaning in enumerate(meanings):
        repeats[meaning] += 1
        if repeats[meaning] > 1:
            while (word := f"{meaning}_{repeats[meaning]}") in taken:
                repeats[meaning] += 1
            words[place] = word
    ids = range(1, len(names) + 1) if coco_ids is None else coco_ids
    return list(map(BoxClass, words, names, ids, range(len(names))))


def classes_found(names: Collection[str]) -> list[BoxClass]:
    """The classes of a source that does not declare them, with 9 before 10."""
    return classes_named(sorted(names, key=lambda name: (name.zfill(20 * name.isdecimal()), name)))


def only_these(classes: Sequence[BoxClass], names: Collection[str]) -> list[BoxClass]:
    """Those with these names, numbered afresh so that no gap shows another.

    Classes that are numbers keep them, since a detector gives back what it was trained on.
    """
    kept = [one for one in classes if one.name in names]
    if are_numbers(names):
        return [BoxClass(one.word, one.name, int(one.name), int(one.name)) for one in kept]
    return [BoxClass(one.word, one.name, place + 1, place) for place, one in enumerate(kept)]


def are_numbers(names: Collection[str]) -> bool:
    return all(re.fullmatch(r"0|[1-9][0-9]{0,8}", name) for name in names)


def classes_file(classes: Sequence[BoxClass]) -> tuple[str, bytes]:
    rows = [(one.word, one.name, str(one.coco_id), str(one.yolo_index)) for one in classes]
    columns = zip(annotated.CLASS_COLUMNS, *rows, strict=True)
    return annotated.CLASSES, csv_rows([pa.array(column) for column in columns])
