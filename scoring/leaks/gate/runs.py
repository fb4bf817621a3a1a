"""Detects data in a text: a long run of lines, or of values, that have the same shape."""

import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator

import numpy as np

from scoring.leaks.gate.pairing import Hidden
from scoring.tables.table import folded

# A run is long if it has this many lines or values, or as many as there are test rows.
LONG_RUN, SHORTEST_RUN = 30, 15
# The first rows of a table, as a notebook shows them, have fewer values than this.
LONG_WRAPPED_RUN = 120
# A record may span this many lines, or this many values and punctuation marks.
RECORD_LINES, RECORD_TOKENS = 12, 128
_LINE_START = 300

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_WORD = r"[^\W\d](?:-?\w)*"
_TOKEN = re.compile(rf"({_WORD})|({_NUMBER})|([^\w\s])\3*")
_ENCODED = re.compile(r"[A-Za-z0-9+/]{130}|\d{40}")


def long_run(text: str, hidden: Hidden) -> str | None:
    """A description of the text's long run, for a message; None if it has none."""
    rows = max(len(hidden.cells), SHORTEST_RUN)
    long, wrapped = min(LONG_RUN, rows), min(LONG_WRAPPED_RUN, max(rows, LONG_RUN))
    for lines in _sections(text, hidden.columns):
        values = [_value_shapes(line, hidden) for line in lines]
        # Where the labels are texts, any words may be one.
        have_values = [bool(hidden.lists or re.search("[Lid]", shapes)) for shapes in values]
        by_marks = _longest_run(map(_line_shape, lines), have_values, RECORD_LINES)
        by_words = _longest_run((len(line.split()) for line in lines), [True] * len(lines), 1)
        if max(by_marks, by_words) >= long:
            return "like-shaped lines"
        if _repeats("\n".join([*values, ""]), long) or _repeats("".join(values), wrapped):
            return "like-shaped values"
    return "encoded data" if _ENCODED.search(text) else None


def _line_shape(line: str) -> str:
    """The line's indentation and punctuation, with `w` for any words and `9` for any numbers."""
    shape = re.sub(_NUMBER, "9", re.sub(_WORD, "w", line.strip()[:_LINE_START]))
    shape = re.sub(r"9(?:[ \t,;]*9)+", "9", shape)
    shape = re.sub(r"[w9](?:\s*[w9])+", "w", shape)
    return line[: len(line) - len(line.lstrip())] * (shape != "9") + re.sub(r"\s+", "", shape)


def _sections(text: str, columns: Collection[str]) -> Iterator[list[str]]:
    """The non-empty lines, in sections that each start with a new column's name.

    A description of the columns, one to a line, thus does not count as a run.
    """
    described: deque[str] = deque(maxlen=RECORD_LINES)
    lines: list[str] = []
    for line in filter(str.strip, text.splitlines()):
        first = re.search(r"\w*[^\W\d]\w*", line[:_LINE_START])
        name = first and folded(first[0])
        if name and name in columns and name not in described:
            described.append(name)
            yield lines
            lines = []
        lines.append(line)
    yield lines


def _longest_run(shapes: Iterable[object], have_values: Iterable[bool], within: int) -> int:
    """The most lines with a value in a run where each line has the shape of a recent one.

    Lines of plain words, as on a slide, do not count, and `within` of them in a row end the run.
    """
    recent: deque[object] = deque(maxlen=within)
    longest = run = wordy = 0
    for shape, has_value in zip(shapes, have_values, strict=True):
        wordy = 0 if has_value else wordy + 1
        run = has_value + (run if shape in recent and wordy < within else 0)
        longest = max(longest, run)
        recent.append(shape)
    return longest


def _value_shapes(line: str, hidden: Hidden) -> str:
    """The line with a letter for each token, and its punctuation kept.

    L is a label, _ a column's name, w any other words, i an integer and d a decimal.
    """

    def shape(token: re.Match[str]) -> str:
        word, number, mark = token.groups()
        if word:
            word = word.casefold()
            return "L" if word in hidden.classes else "_" if folded(word) in hidden.columns else "w"
        return mark or ("d" if "." in number else "i")

    return re.sub("w+", "w", "".join(map(shape, _TOKEN.finditer(line))))


def _repeats(shapes: str, times: int) -> bool:
    """Whether some pattern that holds a value is repeated `times` times in a row."""
    codes = np.frombuffer(shapes.encode("ascii", "replace"), np.uint8)
    for period in range(1, min(RECORD_TOKENS, len(codes) // times) + 1):
        breaks = np.flatnonzero(np.r_[True, codes[period:] != codes[:-period], True])
        for start in breaks[:-1][np.diff(breaks) >= (times - 1) * period]:
            if re.search("[Lwid]", shapes[start : start + period]):
                return True
    return False
