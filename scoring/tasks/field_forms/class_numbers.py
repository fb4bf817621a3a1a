"""The classes that a detector's numbers stand for. Only classes.csv and train are consulted."""

from collections.abc import Collection, Mapping

import pyarrow as pa
import pyarrow.compute as pc

from scoring.formats.annotated import CLASS_COLUMNS, CLASSES, class_word
from scoring.tables.cells import canonical, hashes
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import listed, some
from scoring.tasks.field_forms.released import TestSet
from scoring.tasks.forms.boxes import BoxForm

_WORD, _NAME, *_NUMBERINGS = CLASS_COLUMNS
_CLASSES_SHOWN = 10


def class_words(
    given: pa.Array, names: Mapping[str, str], column: str, test: TestSet, form: BoxForm | None
) -> pa.Array:
    """The word that a cell has for each of the `given` numbers, which are those of `column`.

    `names` are the file's own for its numbers. Where they are the competition's, they decide.
    """
    encoded = pc.dictionary_encode(given)
    used = canonical(encoded.dictionary).to_pylist()
    classes = test.released(CLASSES)
    if classes is None or not {*CLASS_COLUMNS} <= {*classes.column_names}:
        named = [class_word(names.get(number, number)) for number in used]
        words = named if _in_train(named, form) else list(map(class_word, used))
    else:
        words = _listed_words(used, names, column, classes.to_pylist(), form)
    return pa.array(words, pa.string()).take(encoded.indices)


def _in_train(words: Collection[str], form: BoxForm | None) -> set[str]:
    codes, known = hashes(pa.array(words, pa.string())).tolist(), {*(form.classes if form else ())}
    return {word for word, code in zip(words, codes, strict=True) if code in known}


def _listed_words(
    used: list[str],
    names: Mapping[str, str],
    column: str,
    classes: list[dict[str, str]],
    form: BoxForm | None,
) -> list[str]:
    by_number = {row[column]: row[_WORD] for row in classes}
    by_name = {class_word(row[key]): row[_WORD] for key in (_WORD, _NAME) for row in classes}
    own = [class_word(names.get(number, "")) for number in used]
    if any(name in by_name for name in own):
        if unknown := [name or n for name, n in zip(own, used, strict=True) if name not in by_name]:
            raise InvalidFile(f"{CLASSES} has no class {some(unknown)}. Leave out those boxes.")
        name_of = {row[column]: class_word(row[_NAME]) for row in classes}
        pairs = zip(used, own, strict=True)
        return [by_number[n] if name_of.get(n) == name else by_name[name] for n, name in pairs]
    trained = _in_train(list(by_number.values()), form)
    _require_numbering({*used}, column, classes, trained)
    return [by_number[number] for number in used]


def _require_numbering(
    used: set[str], column: str, classes: list[dict[str, str]], trained: set[str]
) -> None:
    """Refuse numbers that classes.csv lacks, or that fit train's classes only when moved by one."""
    known = [row[column] for row in classes]
    usual = {row[column] for row in classes if row[_WORD] in trained} or {*known}
    if used <= usual:
        return
    remedy = f"Use the numbers of “{column}” in {CLASSES}: {_some_numbers(known)}."
    for step, start in ((1, "0 in place of 1"), (-1, "1 in place of 0")):
        moved = {str(int(n) + step) if n.isdecimal() and len(n) < 10 else n for n in used}
        if moved <= usual and ("0" in used if step > 0 else "0" in usual - used):
            raise InvalidFile(f"The classes seem to be counted from {start}. {remedy}")
    if unknown := sorted(used - {*known}, key=lambda number: (len(number), number)):
        fitting = [name for name in _NUMBERINGS if used <= {row[name] for row in classes}]
        cause = f" The numbers look like those of “{fitting[0]}”." if fitting else ""
        raise InvalidFile(f"There is no class {some(unknown)}.{cause} {remedy}")


def _some_numbers(numbers: list[str]) -> str:
    return listed(numbers[:_CLASSES_SHOWN], len(numbers))
