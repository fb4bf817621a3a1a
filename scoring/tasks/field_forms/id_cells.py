"""The id columns of a submission that lists every test row."""

import pyarrow as pa
import pyarrow.compute as pc

from scoring.tasks.composite_ids import key_part
from scoring.tasks.field_forms.released import TestSet


def id_cells(test: TestSet, ids: pa.Array | None = None) -> pa.Table:
    """The id columns for these joined ids; by default the test set's, in released order."""
    ids, key = test.ids.texts if ids is None else ids, test.task.key
    if not key:
        return pa.table({test.task.id_column: ids})
    parts = (key_part(ids, place) for place in range(len(key)))
    return pa.table([pc.replace_substring_regex(p, r"(?s)\\(.)", r"\1") for p in parts], names=key)
