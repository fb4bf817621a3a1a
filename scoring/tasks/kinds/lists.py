"""A list of items in each cell, encoded as a row of item codes padded on the right with -1."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from scoring.metrics import Accepts, Array, Metric
from scoring.tables.cells import missing, numbers
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import quoted
from scoring.tasks import item_lists
from scoring.tasks.kind import MOST_OUTPUTS, Kind, Learning, are_measurements, commonest
from scoring.tasks.reader import Reader

_MOST_GRADES = 6
_ROWS_PER_GRADE = 4
_ROWS_JUDGED = 1_000


class LabelSets(Kind):
    accepts = Accepts.LABEL_SET
    answer = "Lists"
    noun = "sets of labels"
    example = "drama comedy"
    as_written = True
    ranked = False

    @classmethod
    def fields_from_labels(cls, metric: Metric, cells: pa.Table) -> dict[str, Any]:
        if cells.num_columns != 1:
            return {}
        name, column = cells.column_names[0], cells.column(0)
        separators = item_lists.find_separators(column)
        values = numbers(pc.unique(item_lists.all_items(column, separators)))
        all_numeric = np.isfinite(values).all()
        if all_numeric and are_measurements(values):
            raise InvalidFile(
                f"The column {quoted(name)} looks like measurements, but “{metric.title}” needs "
                "lists of items. Choose a metric for numbers."
            )
        # For top_k_accuracy, a few numbers with one in each row are classes, not grades.
        graded = cls.ranked and metric.name != "top_k_accuracy"
        if all_numeric and graded and _are_grades(column, separators, len(values)):
            raise InvalidFile(
                f"The column {quoted(name)} looks like grades of relevance, but “{metric.title}” "
                "needs the right items of each row, such as: d12 d7. Choose another metric. If "
                "these numbers are the items, give them names, such as c0 and c1."
            )
        return {"separators": separators}

    @classmethod
    def join_labels(cls, column: Any, beside: Any = None) -> Any:
        if beside is None:
            return item_lists.join_label_lists(column)
        return item_lists.join_lists(column, item_lists.find_separators(beside)[0])

    def join_lists(self, column: Any) -> Any:
        if not self.spec.unwraps:
            return super().join_lists(column)
        return item_lists.join_lists(column, self.spec.separators[0])

    def problems(self) -> Iterator[str]:
        if len(self.spec.targets) > 1:
            name = self.metric.name
            yield f"{name} scores one target column, with a list in each cell. Choose one."

    def cell(self) -> str:
        between = item_lists.separator_name(self.spec.separators)
        return f"a list of labels separated by {between}, in any order"

    def read_labels(self, reader: Reader, place: int, column: Any) -> Array:
        return _read_lists(reader, self.columns[place], column, self.spec.separators)

    def read_column(self, reader: Reader, place: int, column: Any) -> Array:
        name, separators = self.columns[place], self.spec.separators
        return _read_lists(reader, name, column, separators, ranking=self.ranked)

    def truths(self, truth: Array) -> list[Array]:
        return [truth]

    def pairs(self, truth: Array, predicted: Array) -> list[tuple[Array, Array]]:
        return [(truth, predicted)]

    def sample(self, train: pa.Table | None) -> list[str]:
        (name,), separators = self.columns, self.spec.separators
        if train is None:
            return ["item"]
        items, counts = commonest(item_lists.all_items(train[name], separators))
        best = items[: self._best_length(counts, rows=len(train))]
        return [separators[0].join(best.to_pylist())]

    def learning(self, truth: Array) -> Learning | None:
        items, counts = np.unique(truth[truth >= 0], return_counts=True)
        items = items[np.argsort(-counts, kind="stable")[:MOST_OUTPUTS]]
        if not len(items) or np.isin(truth, items).sum() < 0.8 * (truth >= 0).sum():
            return None

        def readings(fit: Array) -> list[Array]:
            order = np.argsort(-fit, axis=1)
            return [self._chosen(items[order], np.take_along_axis(fit, order, axis=1))]

        outputs = np.column_stack([(truth == item).any(axis=1) for item in items])
        return Learning(outputs.astype(float), True, readings)

    def comparable(self, predicted: Array) -> Array:
        items = (predicted + 1).astype(np.uint64)
        if self.ranked:
            items = items[:, : self.spec.params.k]
            items = items * np.arange(1, 2 * items.shape[1], 2, dtype=np.uint64)
        mixed = pd.util.hash_array(items.ravel()).reshape(items.shape)
        return np.asarray((mixed * (items > 0)).sum(axis=1, keepdims=True))

    def share_wrong(self, truth: Array, predicted: Array) -> float:
        return abs(self.score(truth, truth) - self.score(truth, predicted))

    def _best_length(self, counts: Array, *, rows: int) -> int:
        # Maximise the F1 of the commonest labels, as if every row's list had the average length.
        lengths = np.arange(1, len(counts) + 1)
        return int((counts.cumsum() / (lengths + counts.sum() / rows)).argmax()) + 1

    def _chosen(self, items: Array, shares: Array) -> Array:
        return np.where(shares >= np.minimum(shares[:, :1], 0.4), items, -1)


class RankedLists(LabelSets):
    accepts = Accepts.RANKED_LIST
    noun = "ranked lists"
    example = "d12 d7 d30"
    widens_to = (Accepts.LABEL_SET,)
    ranked = True

    def cell(self) -> str:
        between = item_lists.separator_name(self.spec.separators)
        return f"a list of items separated by {between}, the likeliest first"

    def _best_length(self, counts: Array, *, rows: int) -> int:
        return int(self.spec.params.k)

    def _chosen(self, items: Array, shares: Array) -> Array:
        return items[:, : self.spec.params.k]


def _are_grades(column: Any, separators: str, distinct: int) -> bool:
    """Whether the numbers look like grades: a few values one to a row, or lists with repeats."""
    spaced = item_lists.space_separated(column, separators)
    if item_lists.item_counts(spaced).max(initial=0) == 1:
        return distinct <= min(_MOST_GRADES, len(column) / _ROWS_PER_GRADE)
    lists = [cell.split() for cell in spaced[:_ROWS_JUDGED].to_pylist()]
    return sum(len(set(items)) < len(items) for items in lists) > len(lists) / 2


def _read_lists(
    reader: Reader, name: str, column: Any, separators: str, *, ranking: bool = False
) -> NDArray[np.int64]:
    spaced = item_lists.space_separated(column, separators)
    counts = item_lists.item_counts(spaced)
    most = item_lists.most_items(len(column))
    reader.report(name, column, counts > most, f"with over {most:,} items", "Shorten the lists.")
    if (counts > most).any():
        return np.full((len(column), 1), -1)
    between = item_lists.separator_name(separators)
    example = separators[0].join(["12", "7", "30"])
    fix = f"Separate the items with {between} only, like: {example}."
    reader.report(name, column, item_lists.punctuated(spaced), "with brackets or punctuation", fix)
    absent = missing(column, reader.missing) & (counts > 0)
    fix = "Leave a cell empty for an empty list."
    reader.report(name, column, absent, "with a missing value", fix)
    return item_lists.encode_items(spaced, counts, ranking=ranking)


KINDS = (LabelSets, RankedLists)
