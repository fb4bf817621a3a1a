"""Whether a text holds data: a long run of like-shaped lines, or of like-shaped values."""

import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator

import numpy as np

from scoring.leaks.gate.pairing import Hidden
from scoring.tables.table import folded

# A run is long from this many lines or values on, or from as many as there are test rows.
LONG_RUN, SHORTEST_RUN = 30, 15
# The first rows of a table, as a notebook shows them, have fewer values than this.
LONG_WRAPPED_RUN = 120
# A record may take this many lines, or this many values and marks.
RECORD_LINES, RECORD_TOKENS = 12, 128
_DESCRIPTION_LENGTH = 300

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_WORD = r"[^\W\d](?:-?\w)*"
_TOKEN = re.compile(rf"({_WORD})|({_NUMBER})|(\n)\s*|([^\w\s])\4*")
_ENCODED = re.compile(r"[A-Za-z0-9+/]{130}|\d{40}")


def long_run(text: str, hidden: Hidden) -> str | None:
    """What the run consists of, if there is one."""
    rows = max(len(hidden.cells), SHORTEST_RUN)
    lines = list(_without_column_list(text, hidden.columns))
    by_marks = _longest(map(_line_shape, lines), within=RECORD_LINES)
    by_words = _longest((len(line.split()) for line in lines), within=1)
    if max(by_marks, by_words) >= min(LONG_RUN, rows):
        return "like-shaped lines"
    shapes = _value_shapes("\n".join(lines), hidden)
    wrapped = min(LONG_WRAPPED_RUN, max(rows, LONG_RUN))
    if _repeats(shapes, min(LONG_RUN, rows)) or _repeats(shapes.replace("\n", ""), wrapped):
        return "like-shaped values"
    return "encoded data" if _ENCODED.search(text) else None


def _line_shape(line: str) -> str:
    """Its indentation and its marks, with `w` for any words and `9` for any numbers."""
    shape = re.sub(_NUMBER, "9", re.sub(_WORD, "w", line.strip()[:300]))
    shape = re.sub(r"9(?:[ \t,;]*9)+", "9", shape)
    shape = re.sub(r"[w9](?:\s*[w9])+", "w", shape)
    return line[: len(line) - len(line.lstrip())] * (shape != "9") + re.sub(r"\s+", "", shape)


def _without_column_list(text: str, columns: Collection[str]) -> Iterator[str]:
    """The filled lines. Short ones that each start with another column describe the data."""
    described: deque[str] = deque(maxlen=RECORD_LINES)
    for line in filter(str.strip, text.splitlines()):
        first = re.search(r"\w*[^\W\d]\w*", line) if len(line) <= _DESCRIPTION_LENGTH else None
        name = first and folded(first[0])
        if name and name in columns and name not in described and len(columns) > RECORD_LINES:
            described.append(name)
        else:
            yield line


def _longest(shapes: Iterable[object], *, within: int) -> int:
    """The most lines in a row of which each is shaped like one of the last few."""
    recent: deque[object] = deque(maxlen=within)
    longest = run = 0
    for shape in shapes:
        run = run + 1 if shape in recent else 1
        longest = max(longest, run)
        recent.append(shape)
    return longest


def _value_shapes(text: str, hidden: Hidden) -> str:
    """A letter for each value: a label, other words, an integer or a decimal. Marks stay."""

    def shape(token: re.Match[str]) -> str:
        word, number, end, mark = token.groups()
        if word:
            word = word.casefold()
            return "L" if word in hidden.classes else "_" if folded(word) in hidden.columns else "w"
        return end or mark or ("d" if "." in number else "i")

    return re.sub("w+", "w", "".join(map(shape, _TOKEN.finditer(text))))


def _repeats(shapes: str, times: int) -> bool:
    """Whether some pattern that holds a value stands so many times in a row."""
    codes = np.frombuffer(shapes.encode("ascii", "replace"), np.uint8)
    for period in range(1, min(RECORD_TOKENS, len(codes) // times) + 1):
        breaks = np.flatnonzero(np.r_[True, codes[period:] != codes[:-period], True])
        for start in breaks[:-1][np.diff(breaks) >= (times - 1) * period]:
            if re.search("[Lwid]", shapes[start : start + period]):
                return True
    return False
