"""The one form of CSV that is released and stored: writing it, and reading it back."""

import csv
import io
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from scoring.tables.cells import characters
from scoring.tables.table import MAX_ROW_BYTES

_BATCH_BYTES = 2**22
# A batch has a fixed cost per column, which would dominate small batches of a wide table.
_BATCH_BYTES_A_COLUMN = 2**12


def write_csv(table: Any, path: str | PathLike[str]) -> None:
    """Write a `pyarrow.Table` as UTF-8 with commas and LF, quoting only the cells that need it."""
    batch_bytes = max(_BATCH_BYTES, _BATCH_BYTES_A_COLUMN * table.num_columns)
    with Path(path).open("wb") as file:
        file.write(csv_rows([pa.array([name]) for name in table.column_names]))
        for batch in table.to_batches(max(1, len(table) * batch_bytes // max(1, table.nbytes))):
            file.write(csv_rows(batch.columns))


def read_written(path: str | PathLike[str]) -> Any:
    """Read a file from `write_csv`, cell for cell, with no guessing and no upload limits."""
    with Path(path).open(encoding="utf-8", newline="") as file:
        names = next(csv.reader(file))
    # Arrow would take a byte order mark off the first name, and then guess that column's type.
    return arrow_csv.read_csv(
        path,
        arrow_csv.ReadOptions(
            column_names=names, skip_rows_after_names=1, block_size=8 * MAX_ROW_BYTES
        ),
        arrow_csv.ParseOptions(newlines_in_values=True),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )


def csv_rows(columns: list[Any]) -> bytes:
    """These arrays as lines of CSV. Arrow's own writer quotes every string or none."""
    if not len(columns[0]):
        return b""
    cells = list(map(_as_text, columns))
    if len(cells) > 1:
        with suppress(pa.ArrowInvalid):  # A cell needs quotation marks.
            return _unquoted_rows(cells)
    cells = list(map(_quoted, cells))
    if len(cells) == 1:
        cells = [pc.if_else(pc.equal(cells[0], ""), '""', cells[0])]
    cells[-1] = pc.binary_join_element_wise(cells[-1], "\n", "")
    return characters(pc.binary_join_element_wise(*cells, ","))[0].tobytes()


def _unquoted_rows(columns: list[Any]) -> bytes:
    rows = io.BytesIO()
    options = arrow_csv.WriteOptions(
        include_header=False, batch_size=len(columns[0]), quoting_style="none"
    )
    arrow_csv.write_csv(pa.table(columns, names=[""] * len(columns)), rows, options)
    return rows.getvalue()


def _as_text(column: Any) -> Any:
    is_text = column.type == pa.string() and not column.null_count
    return column if is_text else column.cast(pa.string()).fill_null("")


def _quoted(column: Any) -> Any:
    text = characters(column)[0].tobytes()
    if not any(special in text for special in b'",\n\r'):
        return column
    wrapped = pc.binary_join_element_wise('"', pc.replace_substring(column, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(column, '[",\n\r]'), wrapped, column)
