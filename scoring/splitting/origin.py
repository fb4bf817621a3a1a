"""origin.csv: where each test row was in the organizer's table. It is as secret as the labels.

Its columns are the released id, the source row (from 0), the source id as “id:NAME” if that is
unique, and a few features as “cell:NAME”, by which the row can be recognised.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from scoring.metrics import Array
from scoring.tables import read_written, write_csv

WITNESSES = 3
SAMPLE_ROWS = 1000
LONGEST_WITNESS = 100


@dataclass(frozen=True)
class Origin:
    """The contents of origin.csv. Each array has a value for each test row, in released order."""

    rows: Array
    id_column: str | None
    ids: pa.Array | None
    witnesses: dict[str, pa.Array]

    def write(self, released_ids: pa.Array, path: Path) -> None:
        columns = {"id": released_ids, "row": pa.array(self.rows).cast(pa.string())}
        if self.id_column is not None:
            columns[f"id:{self.id_column}"] = self.ids
        columns |= {f"cell:{name}": cells for name, cells in self.witnesses.items()}
        write_csv(pa.table(columns), path)

    @classmethod
    def read(cls, path: Path) -> "Origin":
        cells = read_written(path)
        id_column, ids = next(iter(prefixed(cells, "id:").items()), (None, None))
        rows = cells["row"].cast(pa.int64()).to_numpy()
        return cls(rows, id_column, ids, prefixed(cells, "cell:"))


def prefixed(cells: pa.Table, prefix: str) -> dict[str, pa.Array]:
    """The columns whose names start with `prefix`, keyed by the rest of their names."""
    names = [name for name in cells.column_names if name.startswith(prefix)]
    return {name.removeprefix(prefix): cells[name] for name in names}


def witnesses(test: pa.Table, features: Sequence[str]) -> dict[str, pa.Array]:
    """The few features that best tell rows apart, preferring those without long texts."""

    def worth(name: str) -> tuple[bool, int]:
        sample = test[name][:SAMPLE_ROWS]
        return sample.nbytes <= LONGEST_WITNESS * len(sample), len(pc.unique(sample))

    return {name: test[name] for name in sorted(features, key=worth, reverse=True)[:WITNESSES]}
