"""What a prediction is. Everything that differs between classes, numbers and lists is asked here.

To add a kind, name it in `Accepts`, and write a module in `kinds/` whose `KINDS` holds a subclass
of `Kind`. It is found there. Override the abstract methods, and whichever defaults do not suit it.

The truth and the predictions are arrays with a row for each row of the table, and two dimensions.
The rest is up to the kind: an object array can hold a text, a mask or some boxes in each cell.
A kind never sees row weights. A ranking is scored on a truth that has its queries in front.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from scoring.metrics import Accepts, Array, Metric
from scoring.tables import Table
from scoring.tables.cells import KEEP_EMPTY, MISSING
from scoring.tables.lists import with_spaces
from scoring.tasks.reader import Reader

if TYPE_CHECKING:
    from scoring.tasks.forms import Form
    from scoring.tasks.task import Task

# The share of rows that differ, or the mean absolute difference of values or of percentile ranks.
Measure = Literal["rows", "values", "ranks"]
# Of a reference model that is to predict a class or an item each.
MOST_OUTPUTS = 100
_BATCH_LENGTH = 2**18
_FEWEST_MEASUREMENTS = 50


@dataclass(frozen=True)
class Learning:
    """How the reference models of the noise level learn a truth."""

    outputs: Array  # what they fit
    shares: bool  # whether these are indicators, and not standardised numbers
    # The ways in which a participant might turn a model's fit into predictions.
    readings: Callable[[Array], list[Array]]


class Kind(ABC):
    accepts: ClassVar[Accepts]
    # What the target holds. The form offers the metrics of all kinds that say the same.
    answer: ClassVar[str]
    # What submitted files hold, in the plural.
    noun: ClassVar[str]
    # A prediction, for the form's example row.
    example: ClassVar[str]

    # The truth is codes into `Task.classes`, by which splits and deals are stratified.
    has_classes: ClassVar[bool] = False
    # The truth is amounts: "$1,200" is read as one, a split can be stratified by quantiles, and the
    # leak check compares them by size. Other labels it compares as texts.
    numeric: bool = False
    # A comma in a cell is never a decimal mark.
    as_written: ClassVar[bool] = False
    # The spellings of a missing target, unless the organizer names others.
    missing: ClassVar[tuple[str, ...]] = MISSING
    # How files are compared for likeness. None of these, where that has no meaning.
    measures: ClassVar[tuple[Measure, ...]] = ("rows",)
    # The kinds that can score the files of this one, after a change of metric.
    widens_to: ClassVar[tuple[Accepts, ...]] = ()
    # A built-in metric by which the starter notebook compares models in place of a plug-in.
    # Without one, it fits no model.
    stand_in: ClassVar[str | None] = None
    # The starter notebook submits a model's probabilities.
    from_probabilities: ClassVar[bool] = False

    def __init__(self, task: "Task") -> None:
        self.task, self.metric = task, task.metric

    # Making a task

    @classmethod
    def survey(cls, metric: Metric, cells: pa.Table) -> dict[str, Any]:
        """The fields of a task that the labels decide. InvalidFile if the metric misfits them."""
        return {}

    @classmethod
    def join_labels(cls, column: Any, beside: Any = None) -> Any:
        """Labels that were lists in JSON or Parquet, as `survey` and train.csv are to have them.

        `beside` are labels of another file, which are already joined and set the form.
        """
        return with_spaces(column)

    @classmethod
    def missing_spellings(cls, named: Sequence[str] | None) -> tuple[str, ...]:
        """Those that the organizer `named`, or else the kind's own."""
        if named is None:
            return cls.missing
        return (*named, KEEP_EMPTY) if KEEP_EMPTY in {*cls.missing} - {*named} else tuple(named)

    def with_conventions(self, truth: Array) -> "Task":
        """The task with what all the labels together settle. OpenQuestion for what they do not."""
        return self.task

    def require_told(self) -> None:  # noqa: B027
        """OpenQuestion for a convention that teams must be told, though scoring needs none."""

    def form_of(self, truth: Array) -> "Form | None":
        """A summary of train's labels, by which the checker knows a file in another form."""
        return None

    def problems(self) -> Iterator[str]:
        """Why the task's metric, targets, classes and parameters do not fit together."""
        yield from ()

    @property
    def columns(self) -> tuple[str, ...]:
        """The prediction columns of a submission."""
        return self.task.targets

    @property
    def weighable(self) -> bool:
        """Whether `resampled` takes row weights for its counts."""
        metric = self.metric
        return metric.weighable and bool(metric.formula or metric.rows)

    @abstractmethod
    def cell(self) -> str:
        """Ends the sentence "Each prediction is"."""

    def stated(self) -> list[str]:
        """Sentences on how the targets make one score, for the competition's page."""
        if (count := len(self.task.targets)) > 1 and not self.metric.named_columns:
            return [f"The score is the mean over the {count} target columns."]
        return []

    # Reading

    def join_lists(self, column: Any) -> Any:
        """Predictions or further labels that were lists in JSON or Parquet, in this task's form."""
        return with_spaces(column)

    def read_truth(self, reader: Reader, cells: pa.Table) -> Array:
        targets = enumerate(self.task.targets)
        return side_by_side([self.read_labels(reader, at, cells[name]) for at, name in targets])

    def read_labels(self, reader: Reader, place: int, column: Any) -> Array:
        """Encode `targets[place]`, and note in `reader` each cell that cannot be."""
        return self.read_column(reader, place, column)

    def truth_of(self, cells: pa.Table, line: Callable[[int], int] | None = None) -> Array:
        """`read_truth`, or InvalidFile, which quotes cells only given `line`."""
        reader = Reader(line, missing=self.task.missing)
        truth = self.read_truth(reader, cells)
        reader.finish()
        return truth

    @abstractmethod
    def read_column(self, reader: Reader, place: int, column: Any) -> Array:
        """Encode a submission's `columns[place]`. No note may depend on a hidden label."""

    def row_problems(self, predicted: Array, line: Callable[[int], int]) -> Iterator[str]:
        """What is wrong with predictions that only a whole row shows."""
        yield from ()

    def parsed_as(self) -> pa.DataType | None:
        """A type besides text that `read_column` takes, and into which Arrow can parse a CSV."""
        return None

    # Scoring

    def truths(self, truth: Array) -> list[Array]:
        """The truth as the metric takes it, once for each score that goes into the mean."""
        return self._for_metric(list(truth.T))

    def pairs(self, truth: Array, predicted: Array) -> list[tuple[Array, Array]]:
        """Each of `truths` with its predictions."""
        if self.metric.count:
            said = np.hsplit(self.counted(truth, predicted), len(self.columns))
        else:
            said = self._for_metric(list(predicted.T))
        return list(zip(self.truths(truth), said, strict=True))

    def counted(self, truth: Array, predicted: Array) -> Array:
        """What can stand for these predictions in scoring, row by row, and is cheaper to score.

        Whoever scores a file many times asks once. Given its own result, it returns that.
        """
        count = self.metric.count
        if not (count and len(predicted) and isinstance(predicted[0, 0], str | bytes)):
            return predicted
        targets = []
        for true, said in zip(truth.T, predicted.T, strict=True):
            runs = batches(np.add(list(map(len, true)), list(map(len, said))))
            targets.append(np.vstack([count(true[at], said[at], self.task.params) for at in runs]))
        return np.hstack(targets)

    def score(self, truth: Array, predicted: Array) -> float:
        pairs = self.pairs(truth, predicted)
        return sum(self.metric.evaluate(*pair, self.task.params) for pair in pairs) / len(pairs)

    def row_values(self, truth: Array, predicted: Array) -> Array | None:
        if (rows := self.metric.rows) is None:
            return None
        return _mean([rows(*pair, self.task.params) for pair in self.pairs(truth, predicted)])

    def resampled(self, truth: Array, predicted: Array, counts: Array) -> Array:
        pairs = self.pairs(truth, predicted)
        return _mean([self.metric.resample(*pair, self.task.params, counts) for pair in pairs])

    def undefined(self, truth: Array) -> str | None:
        parts = self.truths(truth)
        for target, part in zip(self.task.targets, parts, strict=False):
            if reason := self.metric.why_undefined(part):
                return reason if len(parts) == 1 else f"in “{target}”, {reason}"
        return None

    # The sample, and corrections

    @abstractmethod
    def sample(self, train: pa.Table | None) -> list[str]:
        """A cell for each of `columns`: the best constant for `train`. It tells nothing hidden."""

    def why_not_for(self, new: "Kind") -> str | None:
        """Why files that pass this task's check might fail that of `new`, as a clause."""
        return None

    def fields_after(self, new_labels: pa.Table) -> dict[str, Any]:
        """The fields of the task that change once a correction brings these labels."""
        return {}

    def checked_labels(self, table: Table, filled: Array) -> pa.Table:
        """Corrected targets as a solution holds them; InvalidFile if a filled row is unfit."""
        rows = np.flatnonzero(filled)
        self.truth_of(table.cells.take(rows), lambda row: table.line(int(rows[row])))
        return table.cells

    # Statistics

    def learning(self, truth: Array) -> Learning | None:
        """None where reference models cannot learn the truth, which then has no noise level."""
        return None

    def essence(self, truth: Array, values: Array) -> Array:
        """Predictions or labels without what the metric ignores and files need not share."""
        return values

    def comparable(self, predicted: Array) -> Array:
        """Numbers that are equal where the metric reads predictions alike, for likeness."""
        if predicted.dtype != object:
            return np.asarray(predicted + 0)  # So -0.0 is 0.0.
        return np.asarray(pd.util.hash_array(predicted.ravel()).reshape(predicted.shape))

    def flawless(self, truth: Array) -> Array:
        """What a model without error would predict."""
        return truth

    def share_wrong(self, truth: Array, predicted: Array) -> float:
        """From 0 to 1, for the measure "rows"."""
        return float((self.comparable(predicted) != self.comparable(self.flawless(truth))).mean())

    def _for_metric(self, columns: list[Array]) -> list[Array]:
        if not self.metric.named_columns:
            return columns
        fields = [(name, part.dtype) for name, part in zip(self.columns, columns, strict=True)]
        return [np.asarray(np.rec.fromarrays(columns, dtype=fields))]


def _mean(parts: Sequence[Array]) -> Array:
    return np.asarray(sum(parts, np.zeros(len(parts[0]))) / len(parts))


def batches(lengths: Array) -> list[slice]:
    """Runs of rows with a bounded total length, which bounds the memory of working on them."""
    reached = np.cumsum(lengths + 1) // _BATCH_LENGTH
    starts = np.flatnonzero(np.diff(reached, prepend=-1)).tolist()
    return [slice(*ends) for ends in pairwise([*starts, len(lengths)])]


def commonest(column: Any) -> tuple[pa.Array, Array]:
    """The different cells and their counts, the commonest first, and else the earliest."""
    values, counts = pc.value_counts(column).flatten()
    order = np.argsort(-counts.to_numpy(), kind="stable")
    return values.take(order), counts.to_numpy()[order]


def are_measurements(distinct: Array) -> bool:
    """Whether these different numbers, with NaN for words, are many and mostly fractions."""
    return len(distinct) > _FEWEST_MEASUREMENTS and (distinct % 1 > 0).mean() > 0.5


def side_by_side(columns: Sequence[Array]) -> Array:
    if len(columns) > 1:
        return np.column_stack(columns)
    return columns[0] if columns[0].ndim == 2 else columns[0][:, None]
