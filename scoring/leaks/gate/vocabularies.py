"""Recognises a vocabulary, which names the features of counted words and tells no label."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.leaks.gate.pairing import Hidden
from scoring.metrics import Array
from scoring.tables.cells import canonical, matches, positions

FEWEST_WORDS = 100
# So many of a vocabulary's entries may be no plain word, and so many may be cells of test rows.
MOST_ODD_WORDS, MOST_TEST_CELLS = 0.3, 0.1
# So many test rows may have a cell of their own among the words, as a list of one class would.
MOST_NAMED_ROWS = 0.05
_WORD = r"^\pL[\pL\pM'’_-]{0,40}( [\pL\pM'’_-]{1,40}){0,2}$"


def is_vocabulary(words: pa.Array | None, hidden: Hidden) -> bool:
    """Whether these are distinct words that can stand for no test rows and no labels."""
    if words is None or len(words) < FEWEST_WORDS or len(pc.unique(words)) < len(words):
        return False
    words = words.fill_null("")
    if hidden.pairs_by_place(len(words)) or matches(words, _WORD).mean() < 1 - MOST_ODD_WORDS:
        return False
    # Where the labels are texts, the words of the hidden ones may be among these.
    labels = [pc.unique(hidden.cells[name]) for name in hidden.targets]
    if hidden.lists or any(
        len(one) > len(hidden.cells) / 3 and matches(one, r"\pL\pL").any() for one in labels
    ):
        return False
    features = [] if hidden.test is None else hidden.test.columns
    spelt, known = pc.utf8_lower(canonical(words)), np.zeros(len(words), bool)

    def are_cells_of(column: pa.Array) -> Array:
        return positions(spelt, pc.utf8_lower(pc.unique(column)).cast(pa.string())) >= 0

    for column in labels:
        known |= are_cells_of(column)
    for column in (*features, *(ids for _, ids in hidden.ids)):
        known |= (are_cells := are_cells_of(column))
        # Any vocabulary has some of the numbers that are ids.
        named = matches(spelt.filter(are_cells), r"\pL").sum()
        if named > MOST_NAMED_ROWS * len(column) and len(pc.unique(column)) > len(column) / 3:
            return False
    return bool(known.mean() <= MOST_TEST_CELLS)
