"""Detects a column that is a copy of a text to be predicted.

An honest input may hold its answer, as in extraction, or often equal it, as in correcting
spelling. So a column counts only where it is the answer in nearly every row that it fills.
"""

from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.leaks.sample import ERRORS_LEFT, FEWEST_ROWS, Answer
from scoring.leaks.values import gaps
from scoring.tasks.kinds.text import MAX_CHARACTERS, Text
from scoring.tasks.task import Task

_ROWS_JUDGED = 1_000


def copies_text(task: Task, column: pa.Array, answer: Answer) -> str | None:
    """A description of how the column copies the answers, or None. Rows are in random order."""
    rows = np.flatnonzero(~gaps(column))[:_ROWS_JUDGED]
    cells = pc.utf8_slice_codeunits(column.take(rows), 0, MAX_CHARACTERS).to_pylist()
    texts = answer.cells.take(rows).to_pylist()
    if len(set(texts)) < FEWEST_ROWS:
        return None
    enough = (1 - ERRORS_LEFT) * len(rows)
    alone = Text(replace(task, targets=(answer.name,)))
    frames = Counter(
        frame
        for cell, label in zip(cells, texts, strict=True)
        for frame in {
            cell.replace(text, "", 1) for text in (label, *alone.answers(label)) if text in cell
        }
    )
    if max(frames.values(), default=0) >= enough:
        return f"holds a copy of “{answer.name}” in nearly every row that it fills"
    if not task.metric.rows or not task.metric.higher_is_better:
        return None
    # Such a metric may ignore case or punctuation, and so score an altered copy as the answer.
    truth = alone.truth_of(pa.table({answer.name: texts}))
    pred = np.array(cells, dtype=object)[:, None]
    best = alone.row_values(truth, alone.perfect_predictions(truth))
    if np.sum(alone.row_values(truth, pred) == best) >= enough:
        return f"scores as well as “{answer.name}” itself in nearly every row that it fills"
    return None
