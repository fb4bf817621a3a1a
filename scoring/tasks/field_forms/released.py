"""What a form of submission may know of the test set: only what has been released."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pyarrow as pa

from scoring.tables import FilePath, read_table
from scoring.tasks.composite_ids import joined_ids
from scoring.tasks.ids import Ids
from scoring.tasks.task import Task

Released = Callable[[str], pa.Table | None]
"""Reads a table that the split has released, by its name; None if there is no such table."""


def beside(path: FilePath) -> Released:
    """The tables in this file's folder, where `split` writes them."""

    def read(name: str) -> pa.Table | None:
        table = Path(path).with_name(name)
        return read_table(table, lists=True).cells if table.is_file() else None

    return read


@dataclass(frozen=True)
class TestSet:
    task: Task
    ids: Ids
    released: Released

    @property
    def most_items(self) -> int:
        """More lines or values than any real submission for so many rows has."""
        return 2**20 + 1_000 * len(self.ids)

    @cached_property
    def cells(self) -> pa.Table | None:
        """The cells of test.csv in the order of `ids`; None without a test.csv of these ids."""
        cells = self.released("test.csv")
        if cells is None or not {*self.task.id_columns} <= {*cells.column_names}:
            return None
        places = self.ids.places(joined_ids(cells.select(self.task.id_columns).columns))
        return cells.take(places.argsort()) if self.ids.has_each_once(places) else None
