"""Tagged sentences in CoNLL or CoNLL-U files."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import groupby

import numpy as np
import pyarrow as pa

from scoring.formats import conll
from scoring.formats.conll import AGREEING, NO_TAG, SPAN_TAG, UD_COLUMNS, UD_TAGS, Layout
from scoring.formats.files import Files
from scoring.formats.texts import Texts
from scoring.metrics import Accepts, Array
from scoring.splitting.sources import folders
from scoring.splitting.sources.source import Reading, Source, Written
from scoring.splitting.sources.texts import text_files
from scoring.tables import Table
from scoring.tables.errors import InvalidFile
from scoring.tables.header import is_number
from scoring.tables.messages import quoted, some

TOKENS, TAGS, DOCUMENT = "tokens", "tags", "document"
MOST_SENTENCES = 2_000_000
_MOST_LOOKED_AT = 50_000
_SUFFIXES = (".conll", ".conllu", ".iob", ".iob2", ".bio", ".bioes", ".bmes")
_EMPTY_LINE = re.compile(rb"\n[ \t\r]*\n|\r[ \t]*\r")
_COLUMN_NAME = re.compile(rf"{'|'.join(UD_TAGS)}|ner|chunk|pos|column\d+")
_PHRASES = {"NP", "VP", "PP"}
_SENTENCE_TEXT = re.compile(r"#\s*text\s*=")


@dataclass
class _Sentences:
    """The sentences of all files, in order."""

    tokens: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    written: list[str] = field(default_factory=list)
    documents: list[int] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)


def read(files: Files, reading: Reading) -> Source | None:
    texts = Texts(files)
    if not (layouts := _layouts(texts)):
        return None
    number, layout = next(iter(layouts.items()))
    rows = [row for run in conll.opening_rows(texts.opening_lines(number), layout) for row in run]
    columns = _tag_columns(rows, layout)
    place = _chosen_column(columns, reading)
    found, spans = _Sentences(), {}
    for number, own in layouts.items():
        start = len(found.tokens)
        _read_file(texts, number, own, place, reading, found)
        spans[number] = slice(start, len(found.tokens))
        if reading.first and len(found.tokens) > _MOST_LOOKED_AT:
            texts.cut = True
            break
    text_files.refuse_copies(texts, {number: found.tokens[at] for number, at in spans.items()})
    counts = [at.stop - at.start for at in spans.values()]
    parts = text_files.parts_by_row([texts.plain_path(number) for number in spans], counts)
    documents = _document_names(found, parts)
    cells = pa.table({**documents, TOKENS: found.tokens, TAGS: found.tags})
    form = "CoNLL-U" if layout.universal else "CoNLL"
    size = text_files.amount(texts, len(cells), "sentence")
    return Source(
        form=form,
        summary=f"{size} in {form}{_tags_told(columns, place)}",
        table=Table(cells, np.array(found.lines), guessed_encoding=texts.guessed_encoding),
        made=(TAGS,),
        metric="span_f1" if _are_spans([row[place] for row in rows]) else "tag_accuracy",
        accepts=(Accepts.TAGS,),
        settled=text_files.repeats_together(reading),
        group=next(iter(documents), None),
        parts=parts,
        findings=text_files.left_out(texts, layouts, form),
        train_files=partial(_train_files, found.written, universal=layout.universal),
        test_files=partial(_test_files, universal=layout.universal),
    )


def _layouts(texts: Texts) -> dict[int, Layout]:
    """The layout of each file of tagged sentences."""

    @cache
    def layout_of(number: int) -> Layout | None:
        is_named = texts.plain_path(number).lower().endswith(_SUFFIXES)
        if not (is_named or _EMPTY_LINE.search(texts.ascii_start(number))):
            return None
        layout = conll.layout_of(lines := texts.opening_lines(number))
        if not layout or layout.width < 2:
            return None
        return layout if is_named or _is_tagged(lines, layout) else None

    numbers = text_files.files_in_form(texts, layout_of)
    layouts = {number: layout for number in numbers if (layout := layout_of(number))}
    for number, layout in layouts.items():
        if layout.width != (width := layouts[numbers[0]].width):
            raise InvalidFile(
                f"{texts.named(numbers[0])} has {width} columns, and {texts.named(number)} has "
                f"{layout.width}. Keep only the files of one data set in the zip."
            )
    return layouts


def _is_tagged(lines: Sequence[str], layout: Layout) -> bool:
    """Whether these are words with tags, and not a table that has some empty lines."""
    runs = conll.opening_rows(lines, layout)
    rows = [row for run in runs for row in run]
    if len(runs) < 2 or len(rows) < 1.5 * len(runs):
        return False
    if layout.universal:
        return True
    columns = list(zip(*rows, strict=True))[layout.word + 1 :]
    if spans := [column for column in columns if _are_spans(column)]:
        return bool(SPAN_TAG.fullmatch(spans[0][0]))
    words, tags = [row[layout.word] for row in rows], columns[-1]
    # A header has a name that no row repeats, unless it stands above each run of rows.
    has_header = tags.count(tags[0]) == 1 or len({tuple(run[0]) for run in runs}) == 1
    are_words = sum(" " not in word and not is_number(word) for word in words) > len(words) / 2
    are_tags = len({*tags}) <= len(tags) / 2 and not all(map(is_number, tags))
    return are_words and are_tags and len(runs) > 2 and not has_header


def _are_spans(tags: Sequence[str]) -> bool:
    fitting = [tag for tag in tags if SPAN_TAG.fullmatch(tag)]
    has_kinds = any("-" in tag or tag == "O" for tag in fitting)
    return has_kinds and len(fitting) >= AGREEING * len(tags)


def _tag_columns(rows: list[list[str]], layout: Layout) -> dict[str, int]:
    """The places of the columns that could be the target, by name. The default comes first."""
    if layout.universal:
        return {name: UD_COLUMNS.index(name) for name in ("upos", *UD_TAGS)}
    values = dict(list(enumerate(zip(*rows, strict=True)))[layout.word + 1 :])
    varied = [place for place in values if len({*values[place]}) > 1]
    spans = [place for place in values if _are_spans(values[place])]
    chunks = [at for at in spans if len({tag[2:] for tag in values[at]} & _PHRASES) > 1]
    entities = sorted({*spans} - {*chunks}, key=lambda place: (place not in varied, place))
    plain = sorted({*varied} - {*spans}, key=lambda place: len({*values[place]}))
    named = {"ner": entities, "chunk": chunks, "pos": plain}
    columns = {name: places[0] for name, places in named.items() if places}
    columns |= {f"column{place + 1}": place for place in values}
    default = (entities or chunks or varied[::-1] or [layout.width - 1])[0]
    return dict(sorted(columns.items(), key=lambda column: column[1] != default))


def _chosen_column(columns: dict[str, int], reading: Reading) -> int:
    name = reading.plan.targets[0].casefold() if reading.plan and reading.plan.targets else ""
    if name in columns:
        return columns[name]
    if _COLUMN_NAME.fullmatch(name) and len({*columns.values()}) > 1 and not reading.first:
        raise InvalidFile(
            f"The upload has no column of tags that is known as {quoted(name)}. Name the target "
            f"after one of {some(list(columns), 10)}."
        )
    return next(iter(columns.values()))


def _tags_told(columns: dict[str, int], chosen: int) -> str:
    names = {place: name for name, place in reversed(columns.items())}
    others = [name for place, name in sorted(names.items()) if place != chosen]
    if not others:
        return ""
    return (
        f", with “{names[chosen]}” as their tags. To predict another column, name the target "
        f"after it: {some(others, 10)}"
    )


def _read_file(
    texts: Texts, number: int, layout: Layout, place: int, reading: Reading, found: _Sentences
) -> None:
    start, on_line = len(found.tokens), partial(texts.on_line, number)
    utf8 = texts.utf8(number, first=bool(reading.first))
    for sentence in conll.sentences(utf8, layout, on_line):
        if len(found.tokens) == start or sentence.opens_document:
            document = len(found.tokens)
        if len(found.tokens) == MOST_SENTENCES:
            raise InvalidFile(f"The upload has over {MOST_SENTENCES:,} sentences. Use fewer.")
        # Other comments may hold the source's ids.
        kept = filter(_SENTENCE_TEXT.match, sentence.comments) if layout.universal else ()
        found.written.append("\n".join([*kept, *(line.strip(" ") for line in sentence.lines)]))
        found.tokens.append(sentence.column(layout.word))
        found.tags.append(sentence.column(place))
        found.documents.append(document)
        found.lines.append(sentence.line)
    tags = {tag for cell in found.tags[start:] for tag in cell.split()}
    is_test = any(map(folders.is_test, texts.paths[number].split("/")[-2:]))
    if tags == {NO_TAG} or (is_test and len(tags) == 1):
        found.tags[start:] = [""] * (len(found.tags) - start)  # Its tags have been blanked out.
    elif reading.plan and reading.plan.metric == "span_f1" and not reading.first:
        odd = {tag for tag in tags if not SPAN_TAG.fullmatch(tag)}
        for row in range(start, len(found.tags)) if odd else ():
            if strays := [tag for tag in found.tags[row].split() if tag in odd]:
                raise InvalidFile(
                    f"{on_line(found.lines[row])} starts a sentence with the tag "
                    f"{quoted(strays[0])}, which marks no span as B-kind, I-kind and O do. Correct "
                    "it, or choose “Accuracy of tags”."
                )


def _document_names(found: _Sentences, parts: Sequence[str] | None) -> dict[str, list[str]]:
    """The column of each sentence's document, if the documents are enough to split by."""
    sizes = Counter(found.documents)
    in_parts = Counter(parts[first] for first in sizes) if parts else Counter({"": len(sizes)})
    if (
        len(sizes) < text_files.FEWEST_GROUPS
        or max(sizes.values()) > len(found.tokens) / 5
        or min(in_parts.values()) < 2
    ):
        return {}
    names = []
    for first, _ in groupby(found.documents):
        # A name made of the words tells nothing of the source's order.
        words = "\n".join(found.tokens[first : first + sizes[first]]).encode()
        names += [f"d{hashlib.sha256(words).hexdigest()[:10]}"] * sizes[first]
    return {DOCUMENT: names}


def _train_files(written: list[str], cells: pa.Table, rows: Array, *, universal: bool) -> Written:
    return _file("train", cells, [written[row] for row in rows], universal=universal)


def _test_files(cells: pa.Table, *, universal: bool) -> Written:
    if TOKENS not in cells.column_names:
        return ()
    write = _untagged_words if universal else lambda words: words.replace(" ", "\n")
    return _file("test", cells, [*map(write, cells[TOKENS].to_pylist())], universal=universal)


def _untagged_words(words: str) -> str:
    rest = f"\t{NO_TAG}" * (len(UD_COLUMNS) - 2)
    lines = (f"{place}\t{word}{rest}" for place, word in enumerate(words.split(" "), start=1))
    return "\n".join([f"# text = {words}", *lines])


def _file(part: str, cells: pa.Table, sentences: list[str], *, universal: bool) -> Written:
    if universal:
        pairs = zip(cells.column(0).to_pylist(), sentences, strict=True)
        sentences = [f"# sent_id = {name}\n{sentence}" for name, sentence in pairs]
    text = "".join(f"{sentence}\n\n" for sentence in sentences)
    return [(f"{part}.conll{'u' * universal}", text.encode())]
