"""Files whose lines belong together, and whose names differ in one word: news.en and news.fr."""

import re
from collections import defaultdict
from functools import partial

import pyarrow as pa

from scoring import metrics
from scoring.formats.files import Files
from scoring.formats.paths import some_paths
from scoring.formats.texts import Texts, as_lines, lines_of
from scoring.leaks.findings import Finding
from scoring.splitting.plan import Plan
from scoring.splitting.sources import folders
from scoring.splitting.sources.source import Reading, Source, Written
from scoring.splitting.sources.texts import text_files
from scoring.tables import Table
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import counted, some

FORM = "aligned texts"
_MOST_FILES = 500
_INPUTS = ("src", "source", "article", "document", "complex", "question", "en", "eng")
_OUTPUTS = ("tgt", "trg", "target", "dst", "ref", "summary", "simple", "answer")
_SUFFIXED = re.compile(r"(?i)(?P<start>.+)\.(?P<side>[a-z]+([-_][a-z]{2,4})?)(?P<end>)")
# The first or the last word of a name, as in src-train, train_en and source.
_WORDED = (
    re.compile(r"(?i)(?P<start>(.*/)?)(?P<side>[a-z]+)(?P<end>([-_.][^/.]*)?)"),
    re.compile(r"(?i)(?P<start>.*[-_.])(?P<side>[a-z]+)(?P<end>)"),
)
_LANGUAGE = re.compile(r"[a-z]{2}([-_][a-z]{2,4})?")
_THREE_LETTERS = re.compile(r"[a-z]{3}(_[a-z]{4})?")
_FILE_TYPES = re.compile(r"py|md|js|ts|sh|rb|rs|go|cc|hh|db|xz|ps|ui|in|txt|[ct]sv|xml|log|ids|idx")

Sides = dict[str, int]
"""Files that are aligned with each other, by the name of their column."""


def read(files: Files, reading: Reading) -> Source | None:
    texts = Texts(files)
    if not 1 < len(texts.paths) <= _MOST_FILES or not (corpora := _corpora(texts)):
        return None
    names = _shared_sides(texts, corpora)
    corpora = {stem: {name: sides[name] for name in names} for stem, sides in corpora.items()}
    tables = [_pairs(texts, sides, first=bool(reading.first)) for sides in corpora.values()]
    firsts = [sides[names[0]] for sides in corpora.values()]
    starts = [table.column(0)[:1000].to_pylist() for table in tables]
    text_files.refuse_copies(texts, dict(zip(firsts, starts, strict=True)))
    cells = pa.concat_tables(tables)
    size = text_files.amount(texts, len(cells), "line")
    read_files = [number for sides in corpora.values() for number in sides.values()]
    plan = reading.plan
    fits_a_line = not plan or not (plan.targets[1:] or metrics.get(plan.metric).per_class)
    return Source(
        form=FORM,
        summary=f"{size} of {FORM}: {some(names, 10)}",
        table=Table(cells, range(1, len(cells) + 1), guessed_encoding=texts.guessed_encoding),
        target=names[-1],
        metric="chrf",
        settled=text_files.repeats_together(reading) | ({"lines": True} if fits_a_line else {}),
        parts=text_files.parts_by_row(list(corpora), map(len, tables)),
        findings=(*_extra_sides(names, plan), *text_files.left_out(texts, read_files, FORM)),
        train_files=lambda cells, rows: _files("train", names, cells),
        test_files=partial(_files, "test", names),
    )


def _corpora(texts: Texts) -> dict[str, Sides]:
    """The aligned files, by their path without the word in which they differ."""
    if suffixed := _named_like(_SUFFIXED, texts):
        return suffixed
    for pattern in _WORDED:
        # Elsewhere than in a suffix, two letters are seldom a language.
        corpora = _named_like(pattern, texts)
        if corpora and not any({*sides}.isdisjoint(_INPUTS) for sides in corpora.values()):
            return corpora
    return {}


def _named_like(pattern: re.Pattern[str], texts: Texts) -> dict[str, Sides]:
    by_stem: dict[str, Sides] = defaultdict(dict)
    for number in range(len(texts.paths)):
        path = re.sub(r"(?i)\.txt$", "", texts.plain_path(number))
        name = None if text_files.is_note(path) else pattern.fullmatch(path)
        if name and (not name["end"] or folders.is_part(name["end"])):
            stem = name["start"].rstrip("-_.") + name["end"].lstrip("-_.")
            by_stem[stem].setdefault(name["side"].lower(), number)
    corpora = {}
    for stem, files in by_stem.items():
        # Most suffixes of three letters are types of file, and not languages.
        has_english = any(name.startswith("eng") for name in files)
        sides = {
            name: number
            for name, number in files.items()
            if name in (*_INPUTS, *_OUTPUTS)
            or _LANGUAGE.fullmatch(name)
            or (has_english and _THREE_LETTERS.fullmatch(name))
            if not _FILE_TYPES.fullmatch(name)
        }
        if len(sides) > 1:
            corpora[stem] = sides
    # A few such names among many other files are chance.
    return corpora if 5 * sum(map(len, corpora.values())) >= len(texts.paths) else {}


def _shared_sides(texts: Texts, corpora: dict[str, Sides]) -> list[str]:
    """The columns that all parts have. The likeliest target comes last."""
    shared = set.intersection(*map(set, corpora.values()))
    if len(shared) < 2:
        paths = [texts.paths[number] for sides in corpora.values() for number in sides.values()]
        raise InvalidFile(
            f"The zip holds aligned texts with different suffixes: {some_paths(paths)}. Keep "
            "those of one pair of languages, such as train.en and train.fr."
        )
    stem = next(iter(corpora)).lower()

    def likelihood(name: str) -> tuple[bool, bool, bool, str]:
        comes_second = any(f"{other}-{name}" in stem for other in shared)
        return name in _OUTPUTS, comes_second, name not in _INPUTS, name

    return sorted(shared, key=likelihood)


def _extra_sides(names: list[str], plan: Plan | None) -> tuple[Finding, ...]:
    """A finding if teams get several texts for a row, of which one may be another answer."""
    hidden = {name.lower() for name in (*plan.targets, *plan.drop)} if plan else {*names}
    if len(given := [name for name in names if name not in hidden]) < 2:
        return ()
    kind = "target_leak" if given[-1] in _OUTPUTS else "several_sides"
    text = f"Teams get {some(given, 10)} for each test row."
    return (Finding(kind, text, "Leave out those that they should not see.", given[-1]),)


def _pairs(texts: Texts, sides: Sides, *, first: bool) -> pa.Table:
    columns, counts = {}, {}
    for name, number in sides.items():
        columns[name], counts[name] = _lines(texts, number, first=first)
    if texts.cut:
        rows = min(map(len, columns.values()))
        return pa.table({name: lines[:rows] for name, lines in columns.items()})
    # Empty lines at the end count as far as another file needs them.
    rows = max(map(len, columns.values()))
    if rows > min(counts.values()):
        told = " and ".join(
            f"{texts.named(number)} has {counted(counts[name], 'line')}"
            for name, number in sides.items()
        )
        raise InvalidFile(
            f"The texts are not aligned: {told}. Give each example one line in every file."
        )
    empty = pa.array([""] * (rows - min(map(len, columns.values()))), pa.string())
    return pa.table(
        {name: pa.chunked_array([lines, empty])[:rows] for name, lines in columns.items()}
    )


def _lines(texts: Texts, number: int, *, first: bool) -> tuple[pa.Array, int]:
    """The lines up to the last that is filled, and the count of all. Only LF ends a line."""
    content = texts.limited(number, first=first)
    if b"\r" in content and b"\n" in content:
        content = content.replace(b"\r", b" ")
    end = b"\n" if b"\n" in content else b"\r"
    count = content.count(end) + bool(content and not content.endswith(end))
    utf8 = texts.decoded(number, content).rstrip()
    return lines_of(utf8).cast(pa.string())[: None if utf8 else 0], count


def _files(part: str, names: list[str], cells: pa.Table) -> Written:
    for name in filter(cells.column_names.__contains__, names):
        yield f"{part}.{name}", as_lines(cells[name])
