"""Matches the text of a cell to a class."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from scoring.tables.cells import canonical, positions, whole

_TRUTH_VALUES = {"true": "1", "false": "0"}


def class_codes(column: Any, classes: Sequence[str]) -> NDArray[np.int64]:
    """Each cell's index in `classes`, or -1. `1.0` and `TRUE` both mean the class `1`."""
    if pa.types.is_dictionary(column.type):
        encoded = whole(column)
        return np.asarray(class_codes(encoded.dictionary, classes)[encoded.indices.to_numpy()])
    known = pa.array(classes, pa.string())
    codes = positions(column, known)
    if (unmatched := codes < 0).any():
        spellings = whole(column.filter(unmatched)).dictionary_encode()
        found = positions(meanings_of(spellings.dictionary), meanings_of(known))
        codes[unmatched] = found[spellings.indices.to_numpy()]
    return codes


def meanings_of(spellings: Any) -> Any:
    meanings, lower = canonical(spellings), pc.ascii_lower(spellings)
    for word, number in _TRUTH_VALUES.items():
        meanings = pc.if_else(pc.equal(lower, word), number, meanings)
    return meanings
