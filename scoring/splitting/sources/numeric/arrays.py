"""NumPy's arrays: examples with their labels, or one array that is a table."""

import io
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from scoring.formats.arrays import MOST_ARRAYS, StoredArray, stored_arrays
from scoring.formats.files import Files
from scoring.formats.paths import some_paths
from scoring.leaks.findings import Finding
from scoring.metrics import Array
from scoring.splitting.plan import Plan
from scoring.splitting.sources import folders
from scoring.splitting.sources.numeric import (
    array_examples,
    array_names,
    feature_cells,
    typed_tables,
)
from scoring.splitting.sources.numeric.array_names import REMEDY, Pair
from scoring.splitting.sources.source import Reading, Source, Written
from scoring.tables import Table, numpy_arrays
from scoring.tables.errors import InvalidFile, refusing_damage
from scoring.tables.numpy_arrays import shape_text, texts_of
from scoring.tables.table import Limits

LABEL = "label"
_MOST_TARGETS = 1_000


def read(files: Files, reading: Reading) -> Source | None:
    if len(files.paths) > MOST_ARRAYS or folders.classes(dict(enumerate(files.paths))):
        return None
    with stored_arrays(files) as arrays:
        if len(arrays) == len(files.paths) == 1:
            return _table(arrays[0], reading)
        if pairs := array_names.pairs_among(arrays):
            return _examples(pairs, arrays, files, reading)
        if arrays and len(files.ending_in(".npy", ".npz")) == len(files.paths):
            raise InvalidFile(
                "It is not clear which arrays are the examples, and which their labels: "
                f"{some_paths([array.path for array in arrays])}. {REMEDY}"
            )
    return None


def _table(stored: StoredArray, reading: Reading) -> Source:
    array, limits = stored.read(reading.first), Limits(stored.files.max_bytes)
    table = typed_tables.table_of(numpy_arrays.grid_of(array, limits), reading)
    originals = {k.strip(): v for k, v in numpy_arrays.columns_of(array, limits).items()}

    def column(name: str, cells: Any) -> Array:
        if (rows := typed_tables.rows_with(cells, table, name)) is not None:
            return np.asarray(originals[name][rows])
        return typed_tables.plain_values(cells)

    def written(name: str, cells: pa.Table) -> Written:
        if array.dtype.names:
            columns = [column(one, cells[one]) for one in cells.column_names]
            saved = np.asarray(np.rec.fromarrays(columns, names=cells.column_names))
        else:
            assert reading.plan
            given = cells.column_names[0 if reading.plan.keep_ids else 1 :]
            saved = np.column_stack([column(one, cells[one]) for one in originals if one in given])
        np.save(out := io.BytesIO(), saved, allow_pickle=False)
        yield name, out.getvalue()

    return Source(
        form="a NumPy array",
        summary=f"a NumPy array of {shape_text(stored.header().shape)}",
        table=table,
        train_files=lambda cells, rows: written("train.npy", cells),
        test_files=lambda cells: written("test.npy", cells),
    )


@dataclass(frozen=True)
class _Labels:
    values: Array
    """A row for each example, and a column for each target or, if one-hot, each class."""
    shape: tuple[int, ...]
    """That of one example's labels."""
    is_one_hot: bool

    def columns(self) -> dict[str, Any]:
        columns = self.values.argmax(axis=1)[None] if self.is_one_hot else self.values.T
        names = [LABEL] if len(columns) == 1 else map(str, range(len(columns)))
        return {n: texts_of(one).fill_null("") for n, one in zip(names, columns, strict=True)}

    def array(self, cells: pa.Table, name: str) -> Array:
        """The labels in train.csv, which a copy of a competition may have corrected."""
        dtype, width = self.values.dtype, self.values.shape[1]
        if self.is_one_hot:
            return np.asarray(np.eye(width, dtype=dtype)[np.asarray(cells[name].cast(pa.int64()))])
        names = [name] if width == 1 else [f"{name}_{place}" for place in range(width)]
        columns = [feature_cells.values_of(cells[one], dtype) for one in names]
        return np.column_stack(columns).reshape(len(cells), *self.shape)


def _read_labels(pairs: Sequence[Pair]) -> _Labels:
    parts = []
    for pair in pairs:
        assert pair.labels
        parts.append(labels := pair.labels.read())
        layout, shape = array_examples.layout_of(pair.examples), labels.shape
        if shape[:1] != (layout.count,):
            raise InvalidFile(
                f"{pair.examples.named} is {layout}, and {pair.labels.named} is "
                f"{shape_text(shape)}. Give both a row for each example, along the first axis."
            )
        if labels.ndim > 2 or not 0 < labels[0].size <= _MOST_TARGETS:
            raise InvalidFile(
                f"{pair.labels.named} is {shape_text(shape)}. Give each example one label, or a "
                f"row of at most {_MOST_TARGETS:,}. Save masks as pictures."
            )
    with refusing_damage("The parts’ labels differ in shape or type. Save them in the same way."):
        values = np.concatenate([part.reshape(len(part), -1) for part in parts])
    are_flags = values.dtype.kind in "biuf" and ((values == 0) | (values == 1)).all()
    is_one_hot = values.shape[1] > 1 and are_flags and (values.sum(axis=1) == 1).all()
    return _Labels(values, parts[0].shape[1:], bool(is_one_hot))


def _examples(
    pairs: list[Pair], arrays: list[StoredArray], files: Files, reading: Reading
) -> Source:
    labelled = [pair for pair in pairs if pair.labels]
    labels = _read_labels(labelled)
    features, layout = array_examples.columns_of([p.examples for p in labelled], reading.first)
    counts = [array_examples.layout_of(pair.examples).count for pair in labelled]
    # A first look has read the same number of rows of each part, or all of a shorter one.
    shown = [min(count, array_examples.rows_read(layout, reading.first)) for count in counts]
    starts = np.cumsum([0, *counts[:-1]])
    rows = np.hstack([start + np.arange(n) for start, n in zip(starts, shown, strict=True)])
    made = {name: column.take(rows) for name, column in labels.columns().items()}
    train_keys, test_key = (
        _keys(labelled[0]),
        _keys(pairs[-1] if pairs[-1].part == "test" else pairs[0])[0],
    )

    def written(name: str, cells: pa.Table, key: str, more: Mapping[str, Array]) -> Written:
        released = feature_cells.released_features(cells, plan)
        saved = array_examples.arrays_of(released, len(cells), layout, key)
        yield name, _npz({**saved, **more, "id": typed_tables.plain_values(cells.column(0))})

    def train_files(cells: pa.Table, rows: Array) -> Written:
        assert plan
        more = {train_keys[1]: labels.array(cells, plan.targets[0])}
        return written("train.npz", cells, train_keys[0], more)

    plan: Plan | None = reading.plan
    return Source(
        form="NumPy arrays",
        summary=f"NumPy arrays of {layout}, with their {'one-hot ' * labels.is_one_hot}labels",
        table=Table(pa.table(features | made), range(1, len(rows) + 1)),
        made=tuple(made),
        target=LABEL,
        metric="accuracy" if labels.is_one_hot else _metric_for_classes(labels.values),
        parts=np.repeat([p.part for p in labelled], shown).tolist() if labelled[1:] else None,
        findings=_left_out(labelled, arrays, files),
        train_files=train_files,
        test_files=lambda cells: written("test.npz", cells, test_key, {}),
    )


def _metric_for_classes(labels: Array) -> str | None:
    """Integers from 0 without gaps are classes, however many they are."""
    if labels.dtype.kind not in "iu" or labels.shape[1] > 1:
        return None
    distinct = np.unique(labels)
    is_numbered = distinct[0] == 0 and 2 < distinct[-1] + 1.0 == len(distinct) < len(labels) / 10
    return "accuracy" if is_numbered else None


def _keys(pair: Pair) -> tuple[str, str]:
    """The names of a part's examples and labels, which stay unless they are the same."""
    keys = pair.examples.key, pair.labels.key if pair.labels else ""
    return ("X", "y") if keys[0] == keys[1] else keys


def _left_out(pairs: list[Pair], arrays: list[StoredArray], files: Files) -> tuple[Finding, ...]:
    used = [array for pair in pairs for array in (pair.examples, pair.labels)]
    names = [a.path for a in arrays if a not in used and a.key not in array_examples.SPARSE_KEYS]
    names += [path for path in files.paths if not path.lower().endswith((".npy", ".npz"))]
    text = f"Only labelled examples are split, so these are left out: {some_paths(names)}."
    return (Finding("files_left_out", text, "If teams need them, attach them."),) if names else ()


def _npz(arrays: Mapping[str, Array]) -> bytes:
    """Like `numpy.savez_compressed`, but several times faster, and always the same bytes."""
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
        for key, array in arrays.items():
            with packed.open(f"{key}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    return out.getvalue()
