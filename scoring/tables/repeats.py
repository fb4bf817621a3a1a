"""Finds equal cells and duplicate rows."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from scoring.tables.cells import canonical, unchunked

_PROBED_ROWS = 2000
_FEWEST_REPEATS = 5
# One word or a whole number. A sentence or a measurement is a feature, however distinct.
_CODE = re.compile(r"(?![-+]?\d*\.\d)\S+")


def distinct_cells(column: pa.Array) -> tuple[pa.Array, NDArray[Any]]:
    """The spellings that occur, and each row's position among them."""
    encoded = pc.dictionary_encode(unchunked(column))
    return encoded.dictionary, encoded.indices.to_numpy().astype(np.int64)


def value_codes(column: pa.Array) -> NDArray[Any]:
    """Number the values from 0, so that 1 and 1.0 share a number."""
    spellings, rows = distinct_cells(column)
    if (values := canonical(spellings)) is spellings:
        return rows
    codes: NDArray[Any] = distinct_cells(values)[1][rows]
    return codes


def pair_codes(first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
    """Number the distinct pairs of two sets of codes from 0."""
    codes: NDArray[Any] = pd.factorize(first * (second.max(initial=0) + 1) + second)[0]
    return codes


def equal_rows(
    columns: Iterable[pa.Array], rows: int, *, scramble: np.random.Generator | None = None
) -> NDArray[Any]:
    """Number the rows from 0, so that rows which agree in every column share a number.

    With `scramble`, each column is shuffled separately, which shows how many rows agree by chance.
    """
    # A row that is already unique needs no further look, so most columns are never read.
    alike, codes = np.arange(rows), np.zeros(rows, np.int64)
    for column in columns:
        if not len(alike):
            break
        if scramble:
            column = column.take(scramble.choice(rows, len(alike), replace=False))
        elif len(alike) < len(column):
            column = column.take(alike)
        codes = pair_codes(codes, value_codes(column))
        shared = np.bincount(codes)[codes] > 1
        alike, codes = alike[shared], codes[shared]
    numbers = np.arange(rows)
    numbers[alike] = rows + codes
    return pd.factorize(numbers)[0]


def record_number_columns(features: pa.Table) -> list[str]:
    """The unique columns, such as a record number, that hide otherwise duplicate rows."""
    rows, columns = len(features), dict(zip(features.column_names, features.columns, strict=True))
    codes = [name for name, column in columns.items() if _is_unique_code(column)]
    others = [column for name, column in columns.items() if name not in codes]
    if not codes or not others:
        return []

    def repeats(compared: list[pa.Array]) -> int:
        return rows - 1 - int(equal_rows(compared, rows).max())

    others.sort(key=lambda column: -len(pc.unique(column[:_PROBED_ROWS])))
    if (found := repeats(others)) < _FEWEST_REPEATS:
        return []
    # Rows that agree only by chance agree as often once the most varied column is shuffled.
    shuffled = others[0].take(np.random.default_rng(0).permutation(rows))
    return codes if found > 4 * repeats([shuffled, *others[1:]]) else []


def _is_unique_code(column: pa.Array) -> bool:
    return all(map(_CODE.fullmatch, column[:10].to_pylist())) and all(
        len(pc.unique(cells)) == len(cells) for cells in (column[:_PROBED_ROWS], column)
    )
