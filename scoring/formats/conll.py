"""CoNLL files: a word on each line, beside its tags, and an empty line after each sentence."""

import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from scoring.tables.errors import InvalidFile
from scoring.tables.messages import counted, quoted

UD_COLUMNS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
UD_TAGS = UD_COLUMNS[2:8]
NO_TAG = "_"
MOST_WORDS = 5_000
_MOST_COLUMNS = _MOST_COMMENTS = 100
SPAN_TAG = re.compile(r"O|[BIMELSUW](-\S+)?")
# The share of the first lines that must agree. A damaged line among them is then named.
AGREEING = 0.8
_WORD_NUMBER = re.compile(r"\d+([-.]\d+)?")
_NEW_DOCUMENT = re.compile(r"-DOCSTART-|#\s*(newdoc|begin document)")
_SPACES = re.compile(r"[ \t]+")


@dataclass(frozen=True)
class Layout:
    width: int
    tabs: bool
    numbered: bool = False
    """Whether the first column numbers the words of a sentence, so that the second holds them."""
    tags: frozenset[str] = frozenset()
    """The last column's values on the first lines."""

    @property
    def universal(self) -> bool:
        """Whether it is CoNLL-U, or its forerunner with the same ten columns."""
        return self.numbered and self.width == len(UD_COLUMNS)

    @property
    def word(self) -> int:
        return int(self.numbered)

    def fields(self, line: str) -> list[str]:
        if self.tabs and len(fields := line.rstrip(" \t").split("\t")) == self.width:
            return fields
        fields = line.split()
        return fields if len(fields) == self.width else _SPACES.split(line.strip(" \t"))

    def is_comment(self, line: str) -> bool:
        """Whether a line that starts with “#” before a sentence is not its first word."""
        fields = self.fields(line)
        if self.numbered or len(fields) != self.width:
            return True
        last = fields[-1]
        is_tag = last in self.tags or last == "#" or SPAN_TAG.fullmatch(last)
        return fields[0] == "#" and "\t" not in line and not is_tag


@dataclass(frozen=True)
class Sentence:
    line: int
    """The line of its first word."""
    lines: list[str]
    rows: list[list[str]]
    """The fields of its words. CoNLL-U's multiword lines and empty nodes are not among them."""
    comments: list[str]
    opens_document: bool

    def line_of(self, word: int) -> int:
        if len(self.rows) == len(self.lines):
            return self.line + word
        return self.line + [line.split()[0] for line in self.lines].index(
            self.rows[word][0].strip()
        )

    def column(self, place: int) -> str:
        """A column's values with a space between them. A space within one becomes “_”."""
        values = [row[place] for row in self.rows]
        if (joined := " ".join(values)).split() == values:
            return joined
        return " ".join("_".join(value.split()) or "_" for value in values)


def opening_rows(lines: Sequence[str], layout: Layout) -> list[list[list[str]]]:
    """The fields of each run of lines, without comments and without the lines that do not fit."""
    runs: list[list[list[str]]] = [[]]
    for line in lines:
        if not line.strip():
            runs.append([])
        elif _is_plain(line) and len(fields := layout.fields(line)) == layout.width:
            runs[-1].append([field.strip() for field in fields])
    return list(filter(None, runs))


def layout_of(lines: Sequence[str]) -> Layout | None:
    """The columns on which a file's first lines agree, if they do."""
    plain = [line.rstrip(" \t") for line in lines if line.strip() and _is_plain(line)]
    if not plain:
        return None
    tabs = sum("\t" in line for line in plain) > len(plain) / 2
    widths = Counter(len(line.split("\t" if tabs and "\t" in line else None)) for line in plain)
    ((width, count),) = widths.most_common(1)
    if count < AGREEING * len(plain) or width > _MOST_COLUMNS:
        return None
    runs = opening_rows(lines, layout := Layout(width, tabs))
    rows = [row for run in runs for row in run]
    numbers = sum(bool(_WORD_NUMBER.fullmatch(row[0])) for row in rows)
    restarts = sum(bool(re.match(r"[01]\b", run[0][0])) for run in runs)
    numbered = width > 2 and numbers >= AGREEING * len(rows) and restarts >= AGREEING * len(runs)
    return replace(layout, numbered=numbered, tags=frozenset(row[-1] for row in rows))


def _is_plain(line: str) -> bool:
    return not line.startswith(("#", "-DOCSTART-"))


def sentences(utf8: bytes, layout: Layout, on_line: Callable[[int], str]) -> Iterator[Sentence]:
    """A file's sentences. InvalidFile names, by `on_line`, a line that does not fit the layout."""
    lines: list[str] = []
    comments: list[str] = []
    opens = False
    for number, line in enumerate(_lines(utf8), start=1):
        if line.strip() and not line.startswith("-DOCSTART-"):
            if lines or line[0] != "#" or not layout.is_comment(line):
                lines.append(line)
            elif len(comments) < _MOST_COMMENTS:
                comments.append(line)
                opens |= bool(_NEW_DOCUMENT.match(line))
            if len(lines) > MOST_WORDS:
                raise InvalidFile(
                    f"{on_line(number - MOST_WORDS)} starts a sentence of over {MOST_WORDS:,} "
                    "words. Put an empty line after each sentence."
                )
            continue
        if lines:
            first = number - len(lines)
            if rows := _rows(lines, first, layout, on_line):
                yield Sentence(first, lines, rows, comments, opens)
            lines, comments, opens = [], [], False
        opens |= line.startswith("-DOCSTART-")


def _lines(utf8: bytes) -> Iterable[str]:
    for line in io.TextIOWrapper(io.BytesIO(utf8), "utf-8", newline="\n"):
        yield line.rstrip("\n")
    yield ""


def _rows(
    lines: list[str], first: int, layout: Layout, on_line: Callable[[int], str]
) -> list[list[str]]:
    rows = []
    for place, row in enumerate(map(layout.fields, lines)):
        rows.append(row)
        if len(row) != layout.width:
            raise InvalidFile(
                f"{on_line(first + place)} has {counted(len(row), 'column')}, and the others have "
                f"{layout.width}: {quoted(lines[place])}. Give each word all its columns, and "
                "put tabs between them if a word has a space."
            )
    if not layout.universal:
        return rows
    return [row for row in rows if "-" not in row[0] and "." not in row[0]]
