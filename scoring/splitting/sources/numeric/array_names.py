"""Tells from their names which arrays are the examples and the labels of which part."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from scoring.formats.arrays import StoredArray
from scoring.formats.paths import some_paths
from scoring.splitting.sources import folders
from scoring.tables.errors import InvalidFile

_LABELS = re.compile(r"ys?|labels?|lbls?|targets?")
_EXAMPLES = re.compile(r"xs?|data|images?|imgs?|features?|feats?|inputs?|samples|embeddings?")
_DESCRIPTIONS = re.compile(r"names?|ids?|map|mean|std")
_PART = re.compile(r"(train(?:ing)?|test(?:ing)?|val(?:id(?:ation)?)?)")
_UNNAMED = {"arr_0": "x", "arr_1": "y"}
REMEDY = "Name them X and y, or x_train, y_train, x_test and y_test."


@dataclass(frozen=True)
class Pair:
    part: str
    examples: StoredArray
    labels: StoredArray | None


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z]+", _PART.sub(r" \1 ", name.lower()))


def _role(array: StoredArray) -> str | None:
    """“x” or “y”. An array without a name is known by that of its .npz, or else by its place."""
    names = [array.key]
    if array.key in _UNNAMED and len(array.files.paths) == 1:
        names = array.path.split("/")[-2:-1]
    elif array.key in _UNNAMED and len(array.files.paths) == len(_UNNAMED):
        return _UNNAMED[array.key]
    words = _words(" ".join(names))
    if any(map(_DESCRIPTIONS.fullmatch, words)):
        return None
    if any(map(_LABELS.fullmatch, words)):
        return "y"
    return "x" if any(map(_EXAMPLES.fullmatch, words)) or folders.is_part(" ".join(words)) else None


def _part(array: StoredArray) -> str:
    for step in reversed(array.path.split("/")):
        if folders.is_part(name := " ".join(_words(step))):
            return folders.part_named(name)
    return "train"


def pairs_among(arrays: Sequence[StoredArray]) -> list[Pair]:
    """Each part's examples and labels, train first; [] if no arrays are named like both."""
    found: dict[tuple[str, str], list[StoredArray]] = defaultdict(list)
    for array in arrays:
        if role := _role(array):
            found[_part(array), role].append(array)
    if {role for _, role in found} != {"x", "y"}:
        return []
    for (part, role), rivals in found.items():
        if len(rivals) > 1:
            raise InvalidFile(
                f"Several arrays could be the {'labels' if role == 'y' else 'examples'}: "
                f"{some_paths([array.path for array in rivals])}. Keep only one."
            )
        if (part, "x") not in found:
            raise InvalidFile(f"The labels {rivals[0].named} have no examples. {REMEDY}")
    return [
        Pair(part, found[part, "x"][0], next(iter(found.get((part, "y"), ())), None))
        for part in ("train", "validation", "test")
        if (part, "x") in found
    ]
