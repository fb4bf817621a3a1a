"""Finds a number, such as -999, that stands for a missing value in a numeric target."""

import re
from collections.abc import Mapping

import numpy as np

from scoring.leaks.findings import Finding
from scoring.metrics import Array
from scoring.tables.messages import counted, listed, quoted
from scoring.tasks.task import Task

_NINES = re.compile(r"-?99+(\.9+)?")
_NEGATIVE_CODE = re.compile(r"-(1|9|\d00+|(\d)\2\2+|99+8|32768|2147483648)")
_FEWEST_VALUES = 4
_STEPS_APART = 5
_LONGEST_SCALE = 11


def sentinels(task: Task, truths: Mapping[str, Array]) -> list[Finding]:
    """Findings for codes that lie far from all other values, unlike a cap or a heap of zeros."""
    if not task.kind.numeric:
        return []
    findings = []
    for target, column in zip(task.targets, np.vstack(list(truths.values())).T, strict=True):
        if codes := _codes(column):
            names = listed(list(codes), len(codes))
            text = (
                f"{quoted(target)} is {names} in {counted(sum(codes.values()), 'row')}, apart from "
                "its other values. That may stand for a missing value, but is scored as a number."
            )
            remedy = (
                f"If so, enter {names} under “missing”, beside any other spelling of a missing "
                "target, such as NA."
            )
            findings.append(Finding("sentinel", text, remedy, target))
    return findings


def _codes(column: Array) -> dict[str, int]:
    """Each value that looks like a code and lies apart from the rest, with its number of rows."""
    values, counts = np.unique(column, return_counts=True)
    low, high = 0, len(values)
    while low < high and _is_code(values[low]):
        low += 1
    while low < high and _is_code(values[high - 1]):
        high -= 1
    rest = values[low:high]
    if len(rest) < _FEWEST_VALUES:
        return {}
    return {
        _spelt(values[place]): int(counts[place])
        for place in (*range(low), *range(high, len(values)))
        if _lies_apart(values[place], rest) and (counts[place] > 1 or abs(values[place]) >= 999)
    }


def _spelt(value: float) -> str:
    return f"{value:.15g}"


def _is_code(value: float) -> bool:
    return any(code.fullmatch(_spelt(value)) for code in (_NINES, _NEGATIVE_CODE))


def _lies_apart(value: float, rest: Array) -> bool:
    gap = max(rest[0] - value, value - rest[-1])
    if value < 0 <= rest[0]:  # A negative value in a quantity that has no others.
        # A rating scale may start at -1, but has few steps.
        counts = len(rest) > _LONGEST_SCALE and (rest == rest.round()).all()
        return bool(counts or gap > _STEPS_APART * np.median(np.diff(rest[:20])))
    return bool(gap > rest[-1] - rest[0])
