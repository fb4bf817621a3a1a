"""A ranking of the rows within each query, given by a score for each row or by the file's order."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from scoring.metrics import Accepts, Array
from scoring.metrics.queries import METRICS, UNLISTED
from scoring.tables.cells import flags, hashes, matches, numbers
from scoring.tasks.kind import Learning
from scoring.tasks.kinds.numbers import NumberCells, Numbers
from scoring.tasks.reader import Reader

_HIGHEST_GRADE, _HIGHEST_EXPONENT = 1e15, 100
# A column may give ranks in place of scores, as a TREC run does: “rank 3”, or this with 0 for a row
# that is not listed.
RANK = "rank "


class Rankings(NumberCells):
    accepts = Accepts.RANKING
    answer = "Grades to rank by"
    noun = "rankings"
    example = "0.83"
    numeric = True
    stand_in = "rmse"

    def problems(self) -> Iterator[str]:
        if len(self.spec.targets) > 1:
            yield "A ranking has one target column: the grade of each row."
        if not self.spec.query:
            yield (
                f"“{self.metric.title}” needs the query column, which says which rows compete. "
                "Fill in “Query column”."
            )

    def cell(self) -> str:
        names = dict.fromkeys([self.spec.query, *self.spec.id_columns])
        left_out = "share the last places" if self.spec.unlisted_last else "earn nothing"
        return (
            f"a number that is higher the earlier its row should stand within its "
            f"“{self.spec.query}”. Or leave that column out, and list each query’s rows best "
            f"first, with only the columns {' and '.join(f'“{name}”' for name in names)}; the rows "
            f"that you leave out {left_out}. Or send a TREC run"
        )

    def read_column(self, reader: Reader, place: int, column: Any) -> Array:
        """The scores. For a column of ranks: scores in their order, beside the ranks."""
        is_text = pa.types.is_string(column.type) and len(column)
        if not (
            is_text and all(matches(c, rf"^{RANK}\d{{1,9}}$").all() for c in (column[:1], column))
        ):
            return super().read_column(reader, place, column)
        ranks = numbers(pc.utf8_slice_codeunits(column, len(RANK)))
        if self.spec.unlisted_last:
            ranks[ranks == 0] = ranks.max() + 1
        return np.column_stack([np.where(ranks > 0, -ranks, UNLISTED), ranks])

    def pairs(self, truth: Array, predicted: Array) -> list[tuple[Array, Array]]:
        if predicted.shape[1] > 1 and self.metric in METRICS:  # A plug-in knows only scores.
            return [(truth, predicted)]
        return super().pairs(truth, predicted[:, :1])

    def read_labels(self, reader: Reader, place: int, column: Any) -> Array:
        exponential = self.spec.params.to_json().get("gain") == "exponential"
        highest = _HIGHEST_EXPONENT if exponential else _HIGHEST_GRADE
        return reader.numeric_labels(self.columns[place], column, 0, highest)

    def truths(self, truth: Array) -> list[Array]:
        return [truth]

    def sample(self, train: pa.Table | None) -> list[str]:
        return ["0"]

    def learning(self, truth: Array) -> Learning:
        return Numbers(self.spec).learning(truth)

    def without_ignored_detail(self, truth: Array, values: Array) -> Array:
        """Percentile ranks within each query. Across queries, all files sorted by query agree."""
        return np.asarray(pd.DataFrame(values[:, :1]).groupby(truth[:, 0]).rank(pct=True))


def read_queries(reader: Reader, name: str, column: Any) -> Array:
    """A number for each row's query, which is the same in every file."""
    empty = flags(pc.equal(column, ""))
    reader.report(name, column, empty, "without a query", "Every row needs one.")
    return (hashes(column) >> 10).astype(np.float64)


KINDS = (Rankings,)
