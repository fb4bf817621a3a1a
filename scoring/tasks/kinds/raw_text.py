"""Cells that are passed unchanged to a plug-in metric, in object arrays of strings."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.metrics import Accepts, Array
from scoring.tables.cells import flags
from scoring.tasks.kind import Kind, commonest
from scoring.tasks.reader import Reader


class RawText(Kind):
    accepts = Accepts.RAW_TEXT
    answer = "Text"
    noun = "texts"
    example = "any text"
    as_written = True
    longest = 100_000

    def cell(self) -> str:
        return f"a text of at most {self.longest:,} characters"

    def read_column(self, reader: Reader, place: int, column: Any) -> Array:
        long = flags(pc.greater(pc.utf8_length(column), self.longest))
        what = f"with over {self.longest:,} characters"
        reader.report(self.columns[place], column, long, what, "Shorten them.")
        return np.asarray(column.to_numpy(zero_copy_only=False), dtype=object)

    def sample(self, train: pa.Table | None) -> list[str]:
        if train is None:
            return ["text"] * len(self.columns)
        return [commonest(train[name])[0][0].as_py() for name in self.columns]


KINDS = (RawText,)
