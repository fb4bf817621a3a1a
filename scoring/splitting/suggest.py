"""First guesses for the form that sets up a competition. The organizer confirms them."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.metrics.texts import UNSPACED
from scoring.splitting.ids import find_id, is_saved_index
from scoring.tables import Table
from scoring.tables.alphabets import Alphabet
from scoring.tables.cells import matches, missing, only_numbers
from scoring.tables.repeats import value_codes
from scoring.tasks import item_lists, wrappers
from scoring.tasks.guess_shapes import metric_for_shapes
from scoring.tasks.id_names import rival_ids
from scoring.tasks.kinds.text import TAGS

TARGET_NAMES = (
    *("target", "label", "labels", "outcome", "response", "survived", "class", "species"),
    *("diagnosis", "churn", "y", "price"),
)
MOST_NUMBERED_CLASSES = 10
FEWEST_TEXTS = 20
RARE_SHARE = 0.2


@dataclass(frozen=True)
class Suggestion:
    target: str
    id_column: str | None
    metrics: dict[str, str]  # for each column, a metric that suits it as the target


def suggest(table: Table, *, ready: bool = False) -> Suggestion:
    """Guess from a table's first rows. In a `ready` solution, a doubtful id is left open."""
    cells = table.with_lists_joined(table.list_columns, item_lists.join_label_lists).cells
    in_doubt = ready and rival_ids(cells.column_names)
    id_column = None if in_doubt else find_id(cells)
    candidates = [
        name
        for name in cells.column_names
        if name != id_column and not is_saved_index(name, cells[name])
    ] or cells.column_names
    named = [column for name in TARGET_NAMES if (column := table.find(name)) in candidates]
    if table.find("x"):  # Beside an x, a y is a coordinate unless it comes last.
        named = [column for column in named if column != table.find("y")]
    return Suggestion(
        target=next(iter(named), None) or candidates[-1],
        id_column=id_column,
        metrics={
            name: _metric_for_answers(name, table.cells[name]) or _metric_for(name, cells[name])
            for name in cells.column_names
        },
    )


def _metric_for_answers(name: str, column: pa.Array) -> str | None:
    """A metric if the cells are lists of true answers; otherwise None.

    Unlike lists of labels, they are in a column named like “answer”, or their items seldom repeat.
    """
    if not column[0].as_py().startswith(("[", "{")) or not (lists := wrappers.lists_in(column)):
        return None
    if "answer" in name.lower() or wrappers.mostly(column, "answer_start"):
        return "token_f1"
    texts = pa.array([text for items in lists for text in set(items or ())], pa.string())
    if wrappers.are_words(lists) or len(texts.unique()) < max(FEWEST_TEXTS, 0.8 * len(texts)):
        return None
    return "chrf" if _holds_sentences(texts) else "token_f1"


def _metric_for(name: str, column: pa.Array) -> str:
    if (values := only_numbers(column)) is None:
        if shapes := metric_for_shapes(name, column):
            return shapes
        column = column.filter(~missing(column))
        values = only_numbers(column)
    # Telling numbers apart by their text is slow, and a table may have 10,000 columns of them.
    counts = np.unique(value_codes(column) if values is None else values, return_counts=True)[1]
    if len(counts) == 2:
        return "roc_auc" if counts.min() < RARE_SHARE * len(column) else "accuracy"
    if values is not None:
        few = len(counts) <= min(MOST_NUMBERED_CLASSES, len(column) / 2)
        return "accuracy" if few and (values == values.round()).all() else "rmse"
    if matches(column, TAGS).all() and matches(column, r"\s").any():
        return "span_f1"
    varied = len(counts) >= max(FEWEST_TEXTS, len(column) / 2)
    if varied and _holds_sentences(column):
        return "chrf"
    if _holds_lists(column, len(counts)):
        return "f1_samples"
    in_letters = varied and matches(column, Alphabet(column).narrow(r"\pL")).mean() > 0.5
    return "cer" if in_letters else "accuracy"


def _holds_sentences(column: pa.Array) -> bool:
    """Whether cells are prose: they end in a stop, use an unspaced script, or repeat words."""
    letter, unspaced = map(Alphabet(column).narrow, (r"\pL", UNSPACED))
    if matches(column, rf"{letter}\s.*{letter} ?[.!?]$|{unspaced}{{6}}").mean() > 0.5:
        return True
    if matches(column, rf"{letter}\s{letter}").mean() <= 0.5 or matches(column, "[|]").any():
        return False
    words = [list(filter(str.isalpha, cell.split())) for cell in column.to_pylist()]
    return bool(np.mean([len(set(row)) < len(row) for row in words]) > 0.1)


def _holds_lists(column: pa.Array, distinct: int) -> bool:
    """Whether cells are lists of tags: few items combine into many distinct cells."""
    separators = item_lists.find_separators(column)
    items = pc.unique(item_lists.all_items(column, separators))
    return len(items) * 1.5 <= distinct or separators[0] == "|"
