"""Predictions as a NumPy array, or as an .npz with an array for the ids or for each column."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from scoring.formats.arrays import StoredArray, stored_arrays
from scoring.formats.files import Files
from scoring.tables import Table
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import some
from scoring.tables.numpy_arrays import columns_of, shape_text, texts_of
from scoring.tables.table import Limits, folded
from scoring.tasks.field_forms import in_order
from scoring.tasks.field_forms.released import TestSet


def read(files: Files, test: TestSet) -> Table | None:
    with stored_arrays(files) as arrays:
        if not arrays or (files.paths[1:] and not files.ending_in(".npy")[len(files.paths) - 1 :]):
            return None
        if in_order.has_ids(arrays[0].header().dtype.names or (), test.task):
            return None
        named = [array for array in arrays if folded(array.key) == folded(test.task.id_column)]
        ids = (
            _texts(_one_for_each_row(named[0], test)).fill_null("")
            if named and arrays[1:]
            else None
        )
        others = [array for array in arrays if ids is None or array != named[0]]
        columns, names = _by_name(others, test) if others[1:] else _columns(others[0], test)
    return in_order.table_of(list(map(_texts, columns)), names, test, ids)


def _columns(stored: StoredArray, test: TestSet) -> tuple[list[NDArray[Any]], list[str]]:
    header = stored.header()
    shape, fields = header.shape, header.dtype.names or ()
    while len(shape) > 1 and shape[-1] == 1:
        shape = shape[:-1]
    if not header.dtype.hasobject:  # Reading says what is wrong with that.
        in_order.require_shape((*shape, len(fields)) if fields else shape, test)
    columns = columns_of(stored.read().reshape(shape), Limits(stored.files.max_bytes))
    return list(columns.values()), list(fields)


def _by_name(arrays: list[StoredArray], test: TestSet) -> tuple[list[NDArray[Any]], list[str]]:
    names = [array.key for array in arrays]
    if sorted(map(folded, names)) != sorted(map(folded, test.task.columns)):
        raise InvalidFile(
            f"The file holds {len(arrays)} arrays: {some(names)}. Save only the predictions."
        )
    return [_one_for_each_row(array, test) for array in arrays], names


def _one_for_each_row(array: StoredArray, test: TestSet) -> NDArray[Any]:
    if array.header().shape not in ((len(test.ids),), (len(test.ids), 1)):
        raise InvalidFile(
            f"{array.named} is {shape_text(array.header().shape)}. Give it one value for each of "
            f"the {len(test.ids):,} test rows."
        )
    return array.read().ravel()


def _texts(values: NDArray[Any]) -> pa.Array:
    return texts_of(values.astype(np.uint8) if values.dtype == bool else values)
