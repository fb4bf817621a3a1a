"""Infers from the names of classes their order, and which of two is the positive one."""

import math
import re
from collections.abc import Iterable, Sequence

_YES = {"1", "true", "t", "yes", "y", "positive", "pos", "+", "ja", "oui", "si", "sí", "wahr"}
_NO = {"0", "false", "f", "no", "n", "negative", "neg", "-", "none", "normal", "healthy", "other"}
_NEGATIONS = ("no", "not", "non", "un")


def _number(name: str) -> float | None:
    try:
        value = float(name)
    except ValueError:
        return None
    return value if math.isfinite(value) and "_" not in name else None


def all_numbers(classes: Iterable[str]) -> bool:
    return all(_number(name) is not None for name in classes)


def in_order(classes: Iterable[str]) -> tuple[str, ...]:
    """Sort by value if all are numbers, else as text."""
    names = sorted(set(classes))
    return tuple(sorted(names, key=float) if all_numbers(names) else names)


def named_positive(classes: Sequence[str]) -> str | None:
    """The positive one of two sorted classes, if their names show it; otherwise None.

    That is the larger number if the other is 0 or negative, or the word that means yes.
    """
    if all_numbers(classes):  # 1 and 2 stay open: in a survey, 1 is often yes and 2 no.
        return classes[-1] if (_number(classes[0]) or 0) <= 0 else None
    first, last = (name.strip().casefold() for name in classes)
    if last not in _YES and _means_yes(first, rival=last):
        return classes[0]
    return classes[-1] if _means_yes(last, rival=first) else None


def _means_yes(name: str, *, rival: str) -> bool:
    opening = re.split(r"[\s_-]", rival)[0]
    is_denied = any(opening == word or rival == word + name for word in _NEGATIONS)
    return name in _YES or is_denied or (rival in _NO and name not in _NO)


def positive_per_target(typed: str | None, classes: Sequence[Sequence[str]]) -> list[str]:
    """The parameter `positive` for each target. It is one name, or one each between commas."""
    parts = [part.strip() for part in (typed or "").split(",")]
    if len(parts) == len(classes) > 1 and not find_class(typed or "", classes[0]):
        return parts
    return [typed or ""] * len(classes)


def find_class(typed: str, classes: Sequence[str]) -> str | None:
    """The one class that this spelling means: “Yes” for “yes”, “1.0” or “TRUE” for “1”."""
    if typed in classes:
        return typed
    matches = [name for name in classes if _meaning(name) == _meaning(typed)]
    return matches[0] if len(matches) == 1 else None


def _meaning(name: str) -> str | float:
    word = name.strip().casefold()
    number = _number(word)
    return {"true": 1.0, "false": 0.0}.get(word, word) if number is None else number
