"""Asks whether NA and the like mean a missing target, or a class such as North America."""

import re
from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc

from scoring.metrics.class_names import all_numbers, named_positive
from scoring.tables.cells import MISSING, missing
from scoring.tables.messages import counted, quoted, some
from scoring.tasks.kind import Kind
from scoring.tasks.questions import Choice, OpenQuestion, Question

_COMMON_SHARE = 0.15
_VALUES_JUDGED = 1_000
# These are plausible class names even in a few rows: North America, or “not applicable”.
_ABBREVIATIONS = ("NA", "N/A", "n/a")


def require_no_doubtful_missing(kind: type[Kind], labels: pa.Table) -> None:
    """OpenQuestion if one of the usual spellings of a missing target may well be a class."""
    if kind.missing != MISSING or kind.numeric:
        return
    found = {name: _spellings(labels[name]) for name in labels.column_names}
    present = [spelling for spelling in MISSING if any(spelling in own for own in found.values())]
    for name, counts in found.items():
        if doubtful := _possible_classes(labels[name], counts, lists=kind.as_written):
            rows = counted(sum(counts[spelling] for spelling in doubtful), "row")
            kept = [doubtful, *([one] for one in doubtful if len(doubtful) > 1)]
            choices = [
                Choice([one for one in present if one not in own], f"Keep {some(own)} as a class")
                for own in kept
            ]
            choices.append(Choice(present, "Leave these rows out"))
            text = f"{quoted(name)} is {some(doubtful)} in {rows}. Is that a class, or missing?"
            raise OpenQuestion(Question("missing", text, tuple(choices)))


def _spellings(column: pa.ChunkedArray) -> Counter[str]:
    return Counter(column.filter(pc.is_in(column, pa.array(MISSING))).to_pylist())


def _possible_classes(column: pa.ChunkedArray, counts: Counter[str], *, lists: bool) -> list[str]:
    """The spellings of a missing value that could be one more class, if the classes are words."""
    if not counts:
        return []
    cells = pc.unique(column.filter(~missing(column)))[:_VALUES_JUDGED].to_pylist()
    classes = sorted({*re.findall(r"[^ |;,]+", " ".join(cells))} if lists else cells)
    if all_numbers(classes) or (len(classes) == 2 and named_positive(classes)):
        return []
    builds = Counter(map(_character_pattern, classes))
    return [
        spelling
        for spelling, count in sorted(counts.items())
        if (spelling in _ABBREVIATIONS and len(classes) > 2)
        or count >= _COMMON_SHARE * len(column)
        or builds[_character_pattern(spelling)] > len(classes) / 2
    ]


def _character_pattern(name: str) -> str:
    """The pattern of a name's characters: “AA” for both NA and EU, and “.” for punctuation."""
    return "".join("A" if c.isupper() else "a" if c.isalnum() else "." for c in name)
