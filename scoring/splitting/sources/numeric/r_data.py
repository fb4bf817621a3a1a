"""A data frame or a matrix that R has saved. Students get data frames with the same types."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.formats.files import Files
from scoring.formats.r_data import r_frame
from scoring.metrics import Array
from scoring.splitting.sources.numeric import typed_tables
from scoring.splitting.sources.source import Reading, Source, Written
from scoring.tables import Table, r_frames, r_objects
from scoring.tables.cells import numbers
from scoring.tables.errors import refusing_damage
from scoring.tables.r_frames import Frame
from scoring.tables.r_objects import NA_INTEGER, RObject, Type, character
from scoring.tables.table import Limits

# Any other attribute may tell of other rows, as the centre of a scaled column does.
_KEPT = ("class", "levels", "tzone", "units")
_TIBBLE = ["tbl_df", "tbl", "data.frame"]
# Up to this many levels, as of the months, somebody has chosen their order.
_MOST_CHOSEN_LEVELS = 12


def read(files: Files, reading: Reading) -> Source | None:
    limits = Limits(files.max_bytes, first=reading.first)
    if (frame := r_frame(files, limits)) is None:
        return None
    with files.naming(0), refusing_damage(r_objects.DAMAGED):
        table = typed_tables.table_of(r_frames.grid_of(frame, limits), reading)
    targets = {*map(table.find, reading.plan.targets if reading.plan else ())}
    return Source(
        form="an R data frame",
        summary=f"an R data frame of {len(frame):,} rows",
        table=table,
        train_files=lambda cells, rows: _written("train.rds", cells, frame, table, targets),
        test_files=lambda cells: _written("test.rds", cells, frame, table, None),
    )


def _written(
    name: str, cells: pa.Table, frame: Frame, table: Table, targets: set[str | None] | None
) -> Written:
    """The cells as a data frame. `targets` is None for the test rows."""
    originals, columns = dict(zip(frame.header, frame.columns, strict=True)), []
    for own in cells.column_names:
        rows = typed_tables.rows_with(cells[own], table, own) if own in originals else None
        if rows is None:
            columns.append(_plain(cells[own]))
            continue
        original = _with_sorted_levels(originals[own])
        kept = {key: original.attributes[key] for key in _KEPT if original.words(key)}
        column = RObject(original.type, original.values.take(rows), kept)
        if r_frames.is_factor(column) and (targets is not None or own == cells.column_names[0]):
            is_feature = own not in (*(targets or ()), cells.column_names[0])
            column = _without_other_levels(column, original, keep_unused=is_feature)
        columns.append(column)
    attributes = {
        "names": character(cells.column_names),
        "class": character(_TIBBLE if frame.is_tibble else _TIBBLE[-1:]),
        "row.names": RObject(Type.INTEGER, np.array([NA_INTEGER, -len(cells)])),
    }
    yield name, r_objects.saved(RObject(Type.LIST, columns, attributes))


def _plain(cells: Any) -> RObject:
    values = typed_tables.plain_values(cells)
    if values.dtype.kind == "U":
        return character(values.tolist())
    return RObject(Type.INTEGER if values.dtype.kind == "i" else Type.DOUBLE, values)


def _with_sorted_levels(column: RObject) -> RObject:
    """Many levels may follow the source's rows, as from `as_factor`, or the labels: `reorder`."""
    if not r_frames.is_factor(column) or "ordered" in column.words("class"):
        return column
    if len(levels := column.attributes["levels"].values) <= _MOST_CHOSEN_LEVELS:
        return column
    keys = pa.table({"number": numbers(levels.fill_null("")), "text": levels})
    order = pc.sort_indices(keys, [("number", "ascending"), ("text", "ascending")]).to_numpy()
    return _with_levels(column, order.astype(np.int64))


def _without_other_levels(factor: RObject, whole: RObject, *, keep_unused: bool) -> RObject:
    """The factor without the levels that only other rows have.

    A feature keeps those that no row has, so that train and test have the same levels if they can.
    """
    codes = np.arange(len(factor.attributes["levels"].values)) + 1
    kept = np.isin(codes, factor.values) | (keep_unused & ~np.isin(codes, whole.values))
    return _with_levels(factor, np.flatnonzero(kept))


def _with_levels(factor: RObject, places: Array) -> RObject:
    """The same values, with only the levels at these places, in this order."""
    levels = factor.attributes["levels"].values
    codes = np.full(len(levels) + 1, NA_INTEGER)
    codes[places + 1] = np.arange(len(places)) + 1
    return replace(
        factor,
        values=codes[np.where(factor.values == NA_INTEGER, 0, factor.values)],
        attributes=factor.attributes | {"levels": character(levels.take(places))},
    )
