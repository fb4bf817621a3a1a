"""The test sentences of a ready split of tags, which say how many tags each row needs."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa

from scoring.formats import conll
from scoring.leaks.gate import Hidden
from scoring.leaks.gate.contents import label
from scoring.metrics import Accepts, Array
from scoring.splitting.ready_examples import train_or_test
from scoring.splitting.released import Released
from scoring.tables import read_written, write_csv
from scoring.tables.errors import InvalidFile
from scoring.tables.lists import with_spaces
from scoring.tasks.task import Task

_OPENING_LINES = 1_000


def sentence_lengths(task: Task, hidden: Hidden, offered: Released) -> Array | None:
    """The number of words that the test data has for each row of the solution, if it shows that.

    InvalidFile if the test data has the tags too, or the same sentences in another order.
    """
    if task.metric.accepts is not Accepts.TAGS or task.targets[1:]:
        return None
    tags = np.array(hidden.cells[task.targets[0]].to_pylist(), object)[hidden.scored]
    needed, fitting = _word_counts(tags), []
    are_telling = np.array([len({*cell.split()}) > 1 for cell in tags])
    for name, cells in _columns(offered):
        if len(cells) != len(hidden.cells):
            continue
        are_right = np.array(cells, object)[hidden.scored] == tags
        if are_right[are_telling].sum() > are_telling.sum() / 2:
            raise InvalidFile(f"{name} holds the true tags. Attach a version without them.")
        lengths = _word_counts(np.array(cells, object))
        if Counter(needed.tolist()) <= Counter(lengths.tolist()):
            fitting.append((name, lengths))
    in_order = [lengths for _, lengths in fitting if (lengths[hidden.scored] == needed).all()]
    if fitting and not in_order:
        raise InvalidFile(
            f"{fitting[0][0]} has sentences of the same lengths as the solution file, but in other "
            "rows. Give each row of the solution file the tags of its own sentence."
        )
    return next(iter(in_order), None)


def tag_each_word(sample_path: Path, lengths: Array) -> None:
    """Repeat the sample's tag for each word. A CoNLL submission is then held to these lengths."""
    sample = read_written(sample_path)
    place, tag = sample.num_columns - 1, sample.columns[-1][0].as_py().split()[0]
    cells = pa.array([" ".join([tag] * length) for length in lengths])
    write_csv(sample.set_column(place, sample.column_names[place], cells), sample_path)


def _word_counts(cells: Array) -> Array:
    return np.array([len(cell.split()) for cell in cells])


def _columns(offered: Released) -> Iterator[tuple[str, list[str]]]:
    """Whatever could be the sentences, each after the name of its file."""
    table = offered.key().test
    for column in table.columns if table else ():
        yield "The test table", with_spaces(column).to_pylist()
    for part in offered.parts:
        if part.kind == "text" and train_or_test(part) == "test":
            yield from ((label(part.trail), cells) for cells in _columns_of_text(part.text))


def _columns_of_text(text: str) -> Iterator[list[str]]:
    """The lines of a text and, if it is in CoNLL's form, its columns."""
    lines = text.replace("\r\n", "\n").rstrip().split("\n")
    yield lines
    if layout := conll.layout_of(lines[:_OPENING_LINES]):
        with suppress(InvalidFile):
            found = list(conll.sentences("\n".join(lines).encode(errors="replace"), layout, str))
            for place in range(layout.width):
                yield [sentence.column(place) for sentence in found]
