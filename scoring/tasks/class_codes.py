"""Matches the text of a cell to a class."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from scoring.tables.cells import canonical, positions, unchunked

_TRUTH_VALUES = {"true": "1", "false": "0"}


def class_codes(column: Any, classes: Sequence[str]) -> NDArray[np.int64]:
    """Each cell's index in `classes`, or -1. `1.0` and `TRUE` both mean the class `1`."""
    if pa.types.is_dictionary(column.type):
        encoded = unchunked(column)
        return np.asarray(class_codes(encoded.dictionary, classes)[encoded.indices.to_numpy()])
    known = pa.array(classes, pa.string())
    codes = positions(column, known)
    if (unmatched := codes < 0).any():
        spellings = unchunked(column.filter(unmatched)).dictionary_encode()
        found = positions(canonical_classes(spellings.dictionary), canonical_classes(known))
        codes[unmatched] = found[spellings.indices.to_numpy()]
    return codes


def canonical_classes(spellings: Any) -> Any:
    meanings, lower = canonical(spellings), pc.ascii_lower(spellings)
    for word, number in _TRUTH_VALUES.items():
        meanings = pc.if_else(pc.equal(lower, word), number, meanings)
    return meanings
