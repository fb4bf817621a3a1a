"""Predicted tags in CoNLL's form: a word and its tag on each line, in the order of the test set."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa

from scoring.formats import conll
from scoring.formats.conll import NO_TAG, UD_COLUMNS, UD_TAGS, Layout
from scoring.formats.files import Files
from scoring.formats.texts import Texts
from scoring.metrics import Accepts
from scoring.tables import Table
from scoring.tables.errors import InvalidFile
from scoring.tables.header import HEAD_ROWS
from scoring.tables.json_rows import is_json
from scoring.tables.messages import counted, quoted
from scoring.tables.table import folded
from scoring.tasks import wrappers
from scoring.tasks.field_forms.id_cells import id_cells
from scoring.tasks.field_forms.released import TestSet
from scoring.tasks.task import Task

_WORD_COLUMNS = ("tokens", "words")
_IN_ORDER = "Keep the sentences and words of the test file, in their order."


def read(files: Files, test: TestSet) -> Table | None:
    task, texts = test.task, Texts(files, test.most_items)
    if task.metric.accepts is not Accepts.TAGS or task.columns[1:] or len(files.paths) != 1:
        return None
    lines = texts.opening_lines(0)
    if is_json(texts.ascii_start(0)) or _has_header(lines, task):
        return None
    if not (layout := conll.layout_of(lines)):
        return None
    words = _test_words(test)
    runs = conll.opening_rows(lines, layout)
    starts_alike = words and runs and runs[0][0][layout.word] in words[0][:1]
    if len(runs) < 2 and not starts_alike:
        return None
    utf8 = texts.utf8(0)
    if task.lines and utf8.count(b"\n") < len(test.ids):
        return None
    on_line = partial(texts.on_line, 0)
    return _table(conll.sentences(utf8, layout, on_line), layout, test, words, on_line)


def _has_header(lines: Sequence[str], task: Task) -> bool:
    names = {*map(folded, (*task.id_columns, *task.columns))}
    return any(
        names <= {folded(name.strip("\"' ")) for name in re.split(r"[,;\t|]", line)}
        for line in lines[:HEAD_ROWS]
    )


def _test_words(test: TestSet) -> list[list[str]] | None:
    """Each test sentence's words, if they are released."""
    if test.cells is None:
        return None
    name = next(filter(None, map(Table(test.cells).find, _WORD_COLUMNS)), None)
    if name is None:
        return None
    if lists := wrappers.lists_in(test.cells[name]):
        return [["_".join(word.split()) for word in words or ()] for words in lists]
    return [cell.split() for cell in test.cells[name].to_pylist()]


def _sample_lengths(test: TestSet) -> list[int] | None:
    """Each test sentence's length, if the sample submission has a tag for each word."""
    if (sample := test.released("sample_submission.csv")) is None:
        return None
    lengths = [len(cell.split()) for cell in sample.columns[-1].to_pylist()]
    return lengths if len(lengths) == len(test.ids) and len({*lengths}) > 1 else None


def _table(
    sentences: Iterator[conll.Sentence],
    layout: Layout,
    test: TestSet,
    words: list[list[str]] | None,
    on_line: Callable[[int], str],
) -> Table:
    (name,), rows = test.task.columns, len(test.ids)
    place = -1
    if layout.universal:
        place = UD_COLUMNS.index(name.casefold() if name.casefold() in UD_TAGS else "upos")
    lengths = [*map(len, words)] if words else _sample_lengths(test)
    tags, lines = [], []
    for row, sentence in enumerate(islice(sentences, rows)):
        if words:
            _require_words(sentence, layout, words[row], on_line)
        if lengths:
            _require_length(sentence, lengths[row], on_line)
        tags.append(sentence.column(place))
        lines.append(sentence.line)
    if (count := len(tags) + sum(1 for _ in islice(sentences, rows))) != rows:
        amount = "at least " * (count == 2 * rows) + counted(count, "sentence")
        raise InvalidFile(
            f"The file has {amount}, and the test set has {rows:,}. "
            f"{_IN_ORDER} Put an empty line after each sentence."
        )
    are_words = words and sum(map(list.__eq__, map(str.split, tags), words)) > rows / 2
    if (are_words and layout.width == 1) or not "".join(tags).strip(f"{NO_TAG} "):
        column = f"the column {UD_COLUMNS[place].upper()}" if layout.universal else "a last column"
        raise InvalidFile(f"The file has words but no tags. Put each word’s tag in {column}.")
    return Table(id_cells(test).append_column(name, pa.array(tags)), np.array(lines))


def _require_words(
    sentence: conll.Sentence, layout: Layout, words: list[str], on_line: Callable[[int], str]
) -> None:
    given = sentence.column(layout.word).split()
    # A file of tags alone has no words to compare.
    pairs = zip(given, words, strict=False) if layout.width > 1 else ()
    for place, (said, word) in enumerate(pairs):
        if said != word:
            raise InvalidFile(
                f"{on_line(sentence.line_of(place))} has the word {quoted(said)}, where the test "
                f"set has {quoted(word)}. {_IN_ORDER} Put the word first and its tag last."
            )


def _require_length(sentence: conll.Sentence, length: int, on_line: Callable[[int], str]) -> None:
    if (given := len(sentence.rows)) != length:
        raise InvalidFile(
            f"{on_line(sentence.line)} starts a sentence of {counted(given, 'word')}, and the "
            f"test set’s has {length:,}. {_IN_ORDER} Put an empty line after each sentence."
        )
