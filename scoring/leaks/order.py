"""Ids, file names and orders of rows that predict an answer."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.leaks.findings import Finding
from scoring.leaks.ranks import correlation, numbers_within, ranks, text_ranks
from scoring.leaks.sample import FEWEST_ROWS, Answer
from scoring.tables.cells import matches, only_numbers
from scoring.tasks.task import Task

# An id should carry no information, so any clear similarity between neighbours counts.
ID_LIKENESS = 0.1
ID_SIGMAS = 4.5
_FILE_NAME = r"(?i)\.(jpe?g|png|gif|bmp|tiff?|webp|dcm|nii|wav|mp3|flac|ogg|mp4|txt|npy|json|pdf)$"


def id_leak(task: Task, column: str, what: str) -> Finding:
    remedy = "Let the rows get fresh ids" if column == task.id_column else "Leave this column out"
    return Finding(
        "id_leak",
        f"The values of “{column}” predict {what}: rows with similar names or numbers are alike.",
        f"{remedy}. If teams need these names to find files, rename the files at random instead.",
        column,
    )


def holds_file_names(column: pa.Array) -> bool:
    start = column[:FEWEST_ROWS]
    return only_numbers(start) is None and bool(matches(start, _FILE_NAME).mean() > 0.5)


def naming_columns(cells: pa.Table, id_column: str) -> list[pa.Array]:
    """The columns by which a row may name its file."""
    names = cells.column_names
    return [cells[name] for name in names if name == id_column or holds_file_names(cells[name])]


def names_predict(column: pa.Array, answer: Answer) -> bool:
    """Whether sorting by these ids or file names, as text, words or numbers, sorts the answer."""
    words = pc.replace_substring_regex(column, r"\d+", "")
    keys = (text_ranks(column), text_ranks(words), numbers_within(column))
    return any(order_predicts(answer.take(np.argsort(key, kind="stable"))) for key in keys)


def order_predicts(answer: Answer, *, lag: int = 1) -> bool:
    """Whether rows that are `lag` apart have more similar answers than chance allows."""
    pairs = len(answer.codes) - lag
    if pairs < FEWEST_ROWS:
        return False
    if answer.values is not None:
        ranked = ranks(answer.values)
        likeness, error = correlation(ranked[lag:], ranked[:-lag]), pairs**-0.5
    else:
        shares = np.bincount(answer.codes) / len(answer.codes)
        chance = (shares**2).sum()
        agreed = (answer.codes[lag:] == answer.codes[:-lag]).sum()
        # The few rows of a rare class are often neighbours by luck.
        if agreed - chance * pairs < 5:
            return False
        likeness = (agreed / pairs - chance) / (1 - chance)
        spread = chance + chance**2 - 2 * (shares**3).sum()
        error = np.sqrt(spread / pairs) / (1 - chance)
    return bool(likeness > max(ID_LIKENESS, ID_SIGMAS * error))
