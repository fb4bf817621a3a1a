"""The id columns of a submission that lists every test row."""

import pyarrow as pa
import pyarrow.compute as pc

from scoring.tasks.composite_ids import key_part
from scoring.tasks.field_forms.released import TestSet


def id_cells(test: TestSet) -> pa.Table:
    """The test set's id columns, in released order."""
    ids, key = test.ids.texts, test.task.key
    if not key:
        return pa.table({test.task.id_column: ids})
    parts = (key_part(ids, place) for place in range(len(key)))
    return pa.table([pc.replace_substring_regex(p, r"\\(.)", r"\1") for p in parts], names=key)
