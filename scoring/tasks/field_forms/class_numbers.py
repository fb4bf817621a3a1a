"""The classes that a detector's numbers stand for. Only classes.csv and train are consulted."""

from collections import Counter
from collections.abc import Collection, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.formats.annotated import CLASS_COLUMNS, CLASSES, class_word
from scoring.tables.cells import canonical, hashes
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import SHOWN, listed, some
from scoring.tasks.field_forms.released import TestSet
from scoring.tasks.forms.boxes import BoxForm

_WORD, _NAME, *_NUMBERINGS = CLASS_COLUMNS


def class_words(
    given: pa.Array, names: Mapping[str, str], column: str, test: TestSet, form: BoxForm | None
) -> pa.Array:
    """The word that a cell has for each of the `given` numbers, which are those of `column`.

    `names` are the file's own for its numbers. Where they are the competition's, they decide.
    """
    encoded = pc.dictionary_encode(canonical(given))
    used = encoded.dictionary.to_pylist()
    classes = test.released(CLASSES)
    if classes is None or not {*CLASS_COLUMNS} <= {*classes.column_names}:
        named = [class_word(names.get(number, number)) for number in used]
        words = named if _in_train(named, form) else list(map(class_word, used))
    elif not (words := _words_by_name(used, names, column, rows := classes.to_pylist())):
        by_number = {row[column]: row[_WORD] for row in rows}
        trained = set() if test.task.any_form else _in_train(list(by_number.values()), form)
        boxes = Counter(dict(zip(used, np.bincount(encoded.indices).tolist(), strict=True)))
        _require_numbering(boxes, column, rows, trained)
        words = [by_number[number] for number in used]
    return pa.array(words, pa.string()).take(encoded.indices)


def _in_train(words: Collection[str], form: BoxForm | None) -> set[str]:
    codes, known = hashes(pa.array(words, pa.string())).tolist(), {*(form.classes if form else ())}
    return {word for word, code in zip(words, codes, strict=True) if code in known}


def _words_by_name(
    used: list[str], names: Mapping[str, str], column: str, classes: list[dict[str, str]]
) -> list[str]:
    """The words for the file's own names; none if it has no name that classes.csv has."""
    by_name = {class_word(row[key]): row[_WORD] for key in (_WORD, _NAME) for row in classes}
    own = {number: class_word(names.get(number, "")) for number in used}
    if not any(name in by_name for name in own.values()):
        return []
    if unknown := [name or number for number, name in own.items() if name not in by_name]:
        raise InvalidFile(f"{CLASSES} has no class {some(unknown)}. Leave out those boxes.")
    # Two classes may have one name.
    by_both = {(row[column], class_word(row[_NAME])): row[_WORD] for row in classes}
    return [by_both.get((number, name), by_name[name]) for number, name in own.items()]


def _require_numbering(
    boxes: Counter[str], column: str, classes: list[dict[str, str]], trained: set[str]
) -> None:
    """Refuse numbers that classes.csv lacks, or that fit train's classes better if moved by one.

    `boxes` counts the boxes that have each number.
    """
    known = [row[column] for row in classes]
    usual = {row[column] for row in classes if row[_WORD] in trained} or {*known}
    remedy = f"Use the numbers of “{column}” in {CLASSES}: {listed(known[:SHOWN], len(known))}."
    if ("0" in boxes) != ("0" in usual):
        step, start = (1, "0 in place of 1") if "0" in boxes else (-1, "1 in place of 0")
        fitting_if_moved = {str(int(number) - step) for number in usual if number.isdecimal()}
        if 2 * _count_outside(boxes, fitting_if_moved) < _count_outside(boxes, usual):
            raise InvalidFile(f"The classes seem to be counted from {start}. {remedy}")
    if unknown := sorted(boxes.keys() - known, key=lambda number: (len(number), number)):
        fitting = [name for name in _NUMBERINGS if {*boxes} <= {row[name] for row in classes}]
        cause = f" The numbers look like those of “{fitting[0]}”." if fitting else ""
        raise InvalidFile(f"There is no class {some(unknown)}.{cause} {remedy}")


def _count_outside(boxes: Counter[str], numbers: set[str]) -> int:
    return sum(count for number, count in boxes.items() if number not in numbers)
