"""Predictions that R has saved: a vector, a factor, a matrix or a data frame."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.formats.files import Files
from scoring.formats.r_data import r_frame
from scoring.tables import Table
from scoring.tables.errors import InvalidFile, refusing_damage
from scoring.tables.grid import tidy
from scoring.tables.messages import some
from scoring.tables.r_frames import Frame, grid_of, texts_of
from scoring.tables.r_objects import DAMAGED
from scoring.tables.table import Limits
from scoring.tasks.field_forms import in_order
from scoring.tasks.field_forms.released import TestSet

_SPARE_ROWS, _SPARE_COLUMNS = 2**20, 20
# tidymodels puts this before the name of each class or target.
_PREFIX = ".pred_"


def read(files: Files, test: TestSet) -> Table | None:
    limits = Limits(
        files.max_bytes,
        rows=2 * len(test.ids) + _SPARE_ROWS,
        columns=len(test.task.columns) + _SPARE_COLUMNS,
    )
    if (frame := r_frame(files, limits)) is None:
        return None
    with refusing_damage(DAMAGED):
        if in_order.has_ids(frame.names, test.task):
            return tidy(grid_of(frame, limits))
        width = len(frame.columns)
        in_order.require_shape((len(frame), width) if width > 1 else (len(frame),), test)
        columns, ids = list(map(texts_of, frame.columns)), _ids(frame, test)
    names = [name.removeprefix(_PREFIX) for name in frame.names]
    return in_order.table_of(columns, names, test, ids)


def _ids(frame: Frame, test: TestSet) -> Any:
    """The rows' names if they are ids; None if they only count the rows, as `predict` has them."""
    if not frame.row_names:
        return None
    names = texts_of(frame.row_names).fill_null("")
    places, in_place = test.ids.places(pa.chunked_array([names])), np.arange(len(names))
    are_ids = test.ids.has_each_once(places)
    counts = names.equals(pa.array(in_place + 1).cast(pa.string()))
    if are_ids and (not counts or (places == in_place).all()):
        return names
    if not are_ids and (counts or len(pc.unique(names)) == 1):
        return None
    what = "could be ids or row numbers" if are_ids else "are not the test set’s ids"
    raise InvalidFile(
        f"The predictions have names that {what}: {some(names.to_pylist())}. If they are in the "
        "order of sample_submission.csv, remove the names with unname(). Or save a data frame "
        f"with the columns {some([*test.task.id_columns, *test.task.columns], 10)}."
    )
