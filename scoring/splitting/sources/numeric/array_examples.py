"""An array of examples, dense or in SciPy's compressed rows: as cells, and as arrays again."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from scoring.formats.arrays import StoredArray
from scoring.metrics import Array
from scoring.splitting.sources.numeric import feature_cells
from scoring.splitting.sources.numeric.feature_cells import Columns, Entries
from scoring.tables.errors import InvalidFile, refusing_damage
from scoring.tables.messages import quoted
from scoring.tables.numpy_arrays import shape_text, texts_of
from scoring.tables.table import Limits

SPARSE_KEYS = ("format", "shape", "indices", "indptr", "_is_array")
_FIRST_VALUES = 2**21
# About the most that a feature's number and its value take as text.
_ENTRY_BYTES = 32


@dataclass(frozen=True)
class Layout:
    count: int
    shape: tuple[int, ...]
    """That of one example."""
    dtype: np.dtype[np.generic]
    is_sparse: bool

    def __str__(self) -> str:
        return shape_text((self.count, *self.shape))


def _beside(array: StoredArray, key: str) -> StoredArray | None:
    path = array.files.paths[array.number].removesuffix(f"{array.key}.npy") + f"{key}.npy"
    paths = array.files.paths
    return StoredArray(array.files, paths.index(path), array.within) if path in paths else None


def _sparse(array: StoredArray, key: str) -> Array:
    with refusing_damage(f"{array.named} has no “{key}”. Save it with scipy.sparse.save_npz."):
        found = _beside(array, key)
        assert found
        return found.read()


def layout_of(array: StoredArray) -> Layout:
    header = array.header()
    if is_sparse := array.key == "data" and bool(_beside(array, "format")):
        if (form := str(_sparse(array, "format").astype(str))) != "csr":
            raise InvalidFile(f"The sparse matrix is {quoted(form)}. Save it after .tocsr().")
        with refusing_damage(f"{array.named} has no shape. Save it with scipy.sparse.save_npz."):
            shape = tuple(map(int, _sparse(array, "shape").reshape(2)))
    else:
        shape = header.shape
    if not shape or min(shape) <= 0:
        raise InvalidFile(f"{array.named} holds no examples. Give it a row for each.")
    return Layout(shape[0], shape[1:], header.dtype, is_sparse)


def rows_read(layout: Layout, first: int | None) -> int:
    """How many rows of a part are read at most. A first look takes fewer of large examples."""
    if not first or layout.is_sparse:
        return first or layout.count
    return max(1, min(first, _FIRST_VALUES // math.prod(layout.shape)))


def columns_of(arrays: Sequence[StoredArray], first: int | None) -> tuple[Columns, Layout]:
    """The features of all these arrays' rows, or of the first of each, and their joint layout."""
    layouts, max_bytes = [layout_of(array) for array in arrays], arrays[0].files.max_bytes
    like = layouts[0]
    for array, layout in zip(arrays, layouts, strict=True):
        if (layout.shape, layout.is_sparse) != (like.shape, like.is_sparse):
            raise InvalidFile(
                f"{array.named} is {layout}, and {arrays[0].named} is {like}. Give the examples "
                "of all parts the same shape, and save them in the same way."
            )
    count, width = sum(layout.count for layout in layouts), math.prod(like.shape)
    if like.is_sparse:
        texts = [
            _entries(one, own).texts()[:first] for one, own in zip(arrays, layouts, strict=True)
        ]
        columns = feature_cells.sparse_columns(pa.chunked_array(texts), max_bytes)
    else:
        Limits(max_bytes).check_bytes(2 * count * width)  # A digit and a space for each value.
        is_number = like.dtype.kind in "biuf"
        packed = is_number and not feature_cells.fits_columns(count, width, max_bytes)
        Limits(max_bytes).check_columns(1 if packed else width)
        parts = [array.read(first and rows_read(like, first)) for array in arrays]
        columns = feature_cells.dense_columns(parts, packed=packed, max_bytes=max_bytes)
    with refusing_damage("The parts hold different types of value. Save them with one type."):
        dtype = np.result_type(*(layout.dtype for layout in layouts))
    return columns, Layout(count, like.shape, dtype, like.is_sparse)


def _entries(array: StoredArray, layout: Layout) -> Entries:
    values, features, bounds = array.read(), _sparse(array, "indices"), _sparse(array, "indptr")
    Limits(array.files.max_bytes).check_bytes(values.size * _ENTRY_BYTES)
    damaged = f"The sparse matrix {array.named} is damaged. Save it after .sum_duplicates()."
    with refusing_damage(damaged):
        if not (
            bounds.shape == (layout.count + 1,)
            and values.shape == features.shape == (bounds[-1],)
            and (bounds[0] == 0 and (bounds[1:] >= bounds[:-1]).all())
            and ((features >= 0) & (features < layout.shape[0])).all()
        ):
            raise InvalidFile(damaged)
        rows = np.repeat(np.arange(layout.count), np.diff(bounds))
        texts = texts_of(values.astype(np.uint8) if values.dtype == bool else values)
        entries = Entries(layout.count, rows, features.astype(np.int64), texts.fill_null("nan"))
    if len(entries.rows_with_repeats()):
        raise InvalidFile(damaged)
    return entries


def arrays_of(features: Columns, count: int, layout: Layout, key: str) -> dict[str, Array]:
    """The arrays to save for these features. A sparse matrix keeps its width."""
    if not layout.is_sparse:
        return {key: feature_cells.dense_rows(features, count, layout.shape, layout.dtype)}
    entries = Entries.from_texts(feature_cells.sparse_rows(features, count))
    values = feature_cells.values_of(entries.values, layout.dtype)
    kept = values != 0
    index_type = np.int32 if max(*layout.shape, len(values)) < 2**31 else np.int64
    return {
        "data": values[kept],
        "indices": entries.features[kept].astype(index_type),
        "indptr": np.searchsorted(entries.rows[kept], np.arange(count + 1)).astype(index_type),
        "format": np.array(b"csr"),
        "shape": np.array([count, *layout.shape]),
    }
