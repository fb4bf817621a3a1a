"""`Kind`: the interface for everything that differs between classes, numbers, lists and the rest.

To add a kind, name it in `Accepts`, and write a module in `kinds/` whose `KINDS` holds a subclass
of `Kind`; the module is found automatically. Override the abstract methods, and any defaults that
do not suit the kind.

The truth and the predictions are two-dimensional arrays with a row for each row of the table. The
rest is up to the kind: an object array can hold a text, a mask or some boxes in each cell. A kind
never sees row weights. The truth of a ranking has the queries as its first column.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from scoring.metrics import Accepts, Array, Metric, Params, Resampler
from scoring.tables import Table
from scoring.tables.cells import KEEP_EMPTY, MISSING
from scoring.tables.lists import with_spaces
from scoring.tasks.forms import Form
from scoring.tasks.reader import Reader
from scoring.tasks.spec import TaskSpec

# How two files are compared: by the share of rows that differ, or by the mean absolute difference
# of their values or of their percentile ranks.
Measure = Literal["rows", "values", "ranks"]
# The most classes or items that a reference model is fitted to predict.
MOST_OUTPUTS = 100
_BATCH_LENGTH = 2**18
_FEWEST_MEASUREMENTS = 50


@dataclass(frozen=True)
class Learning:
    """The regression problem that the reference models solve to estimate the noise level."""

    outputs: Array  # The values that the models fit.
    shares: bool  # Whether these are 0/1 indicators, and not standardised numbers.
    # Turns fitted values into predictions, in each of the ways that a participant might.
    readings: Callable[[Array], list[Array]]


class Kind(ABC):
    accepts: ClassVar[Accepts]
    # What the target holds. The setup form groups the metrics by this text.
    answer: ClassVar[str]
    # What submitted files hold, in the plural, for messages.
    noun: ClassVar[str]
    # An example prediction, for the setup form.
    example: ClassVar[str]

    # Whether the truth holds indices into the task's `classes`. Splits are stratified by them.
    has_classes: ClassVar[bool] = False
    # Whether the labels are numbers: "$1,200" is read as one, a split can be stratified by
    # quantiles, and the leak check compares them by size. It compares other labels as texts.
    numeric: bool = False
    # Whether cells are read as written, so that a comma is never taken for a decimal mark.
    as_written: ClassVar[bool] = False
    # The spellings of a missing target, unless the organizer names others.
    missing: ClassVar[tuple[str, ...]] = MISSING
    # How two files are compared for similarity; () if they cannot be.
    measures: ClassVar[tuple[Measure, ...]] = ("rows",)
    # The kinds that can also score this kind's files, after a change of metric.
    widens_to: ClassVar[tuple[Accepts, ...]] = ()
    # The built-in metric that the starter notebook uses in place of a plug-in metric. With None,
    # the notebook fits no model.
    stand_in: ClassVar[str | None] = None
    # Whether the starter notebook submits a model's probabilities.
    from_probabilities: ClassVar[bool] = False

    def __init__(self, spec: TaskSpec) -> None:
        self.spec, self.metric = spec, spec.metric

    # Making a task

    @classmethod
    def fields_from_labels(cls, metric: Metric, cells: pa.Table) -> dict[str, Any]:
        """The task fields that follow from the labels. InvalidFile if the metric is unsuited."""
        return {}

    @classmethod
    def join_labels(cls, column: Any, beside: Any = None) -> Any:
        """Turn labels that were lists in JSON or Parquet into text, as train.csv will hold them.

        `beside` holds the already joined labels of another file, whose format is to be matched.
        """
        return with_spaces(column)

    @classmethod
    def missing_spellings(cls, named: Sequence[str] | None) -> tuple[str, ...]:
        """The spellings of a missing target: those the organizer `named`, or else the defaults."""
        if named is None:
            return cls.missing
        return (*named, KEEP_EMPTY) if KEEP_EMPTY in {*cls.missing} - {*named} else tuple(named)

    def inferred_params(self, truth: Array) -> Params:
        """The metric's parameters, with those that follow from the labels filled in.

        OpenQuestion if the labels leave one open.
        """
        return self.spec.params

    def require_conventions(self) -> None:  # noqa: B027
        """OpenQuestion if a convention is unset that teams need, although scoring does not."""

    def form_of(self, truth: Array) -> Form | None:
        """A summary of train's labels, with which the checker detects files in another form."""
        return None

    def problems(self) -> Iterator[str]:
        """Why the task's metric, targets, classes and parameters do not fit together."""
        yield from ()

    @property
    def columns(self) -> tuple[str, ...]:
        """The prediction columns of a submission."""
        return self.spec.targets

    @property
    def weighable(self) -> bool:
        """Whether rows may have weights, which a `resampler` then takes as its counts."""
        return self.metric.weighable and self.metric.takes_counts

    @abstractmethod
    def cell(self) -> str:
        """A description of one cell, which completes the sentence "Each prediction is ..."."""

    def stated(self) -> list[str]:
        """Sentences on how the targets make one score, for the competition's page."""
        if (count := len(self.spec.targets)) > 1 and not self.metric.named_columns:
            return [f"The score is the mean over the {count} target columns."]
        return []

    def stated_metric(self) -> list[str]:
        """Sentences on the positive classes, the parameters and `stated`."""
        if self.spec.one_hot and self.spec.multiclass:
            return [
                f"The {len(self.spec.targets)} target columns are the classes: each row has one."
            ]
        stated = self._stated_positives()
        stated += [
            parameter.stated(value)
            for parameter in self.metric.parameters
            if parameter.sentence
            and (value := getattr(self.spec.params, parameter.name)) is not None
        ]
        return stated + self.stated()

    def _stated_positives(self) -> list[str]:
        if len(set(self.spec.positives)) == 1:
            return [f"The positive class is “{self.spec.positives[0]}”."]
        return [
            f"The positive class of “{target}” is “{positive}”."
            for target, positive in zip(self.spec.targets, self.spec.positives, strict=False)
        ]

    def expects(self) -> str:
        """What a cell of a submission holds, with every convention that teams need to know."""
        sentences = [f"Each prediction is {self.cell()}."]
        if not (self.from_probabilities and len(set(self.spec.positives)) == 1):
            # Otherwise the first sentence has named the class.
            sentences += self._stated_positives()
        sentences += [
            f"“{name}” is a class, and not a missing value: in pandas, read the files with "
            "keep_default_na=False."
            for name in MISSING
            if any(name in names for names in self.spec.shown_classes)
        ]
        return " ".join(sentences)

    # Reading

    def join_lists(self, column: Any) -> Any:
        """Turn cells that were lists in JSON or Parquet into text, in this task's format."""
        return with_spaces(column)

    def read_truth(self, reader: Reader, cells: pa.Table) -> Array:
        targets = enumerate(self.spec.targets)
        return side_by_side([self.read_labels(reader, at, cells[name]) for at, name in targets])

    def read_labels(self, reader: Reader, place: int, column: Any) -> Array:
        """Encode the labels of `targets[place]`, and report each invalid cell to `reader`."""
        return self.read_column(reader, place, column)

    def truth_of(self, cells: pa.Table, line: Callable[[int], int] | None = None) -> Array:
        """The encoded labels, or InvalidFile. Its message quotes cells only if `line` is given."""
        reader = Reader(line, missing=self.spec.missing)
        truth = self.read_truth(reader, cells)
        reader.raise_problems()
        return truth

    @abstractmethod
    def read_column(self, reader: Reader, place: int, column: Any) -> Array:
        """Encode a submission's `columns[place]`. No problem may depend on a hidden label."""

    def row_problems(self, predicted: Array, line: Callable[[int], int]) -> Iterator[str]:
        """The problems that concern a whole row of predictions, and not a single cell."""
        yield from ()

    def parsed_as(self) -> pa.DataType | None:
        """The Arrow type into which the fast path parses predictions; None turns that path off."""
        return None

    # Scoring

    def truths(self, truth: Array) -> list[Array]:
        """The truth as the metric takes it: one array for each score that goes into the mean."""
        return self._for_metric(list(truth.T))

    def pairs(self, truth: Array, predicted: Array) -> list[tuple[Array, Array]]:
        """Each of `truths`, paired with its predictions."""
        if self.metric.count:
            pred = np.hsplit(self.precomputed(truth, predicted), len(self.columns))
        else:
            pred = self._for_metric(list(predicted.T))
        return list(zip(self.truths(truth), pred, strict=True))

    def precomputed(self, truth: Array, predicted: Array) -> Array:
        """The metric's per-row `count` in place of the predictions, which is cheaper to score.

        Call it once before scoring a file many times. Its own result, and the predictions for a
        metric without `count`, are returned unchanged.
        """
        count = self.metric.count
        if not (count and len(predicted) and isinstance(predicted[0, 0], str | bytes)):
            return predicted
        targets = []
        for true, pred in zip(truth.T, predicted.T, strict=True):
            runs = batches(np.add(list(map(len, true)), list(map(len, pred))))
            targets.append(np.vstack([count(true[at], pred[at], self.spec.params) for at in runs]))
        return np.hstack(targets)

    def score(self, truth: Array, predicted: Array) -> float:
        pairs = self.pairs(truth, predicted)
        return sum(self.metric.evaluate(*pair, self.spec.params) for pair in pairs) / len(pairs)

    def row_values(self, truth: Array, predicted: Array) -> Array | None:
        if (rows := self.metric.rows) is None:
            return None
        return _mean([rows(*pair, self.spec.params) for pair in self.pairs(truth, predicted)])

    def resampler(self, truth: Array, predicted: Array) -> Resampler:
        pairs = self.pairs(truth, predicted)
        targets = [self.metric.resampler(*pair, self.spec.params) for pair in pairs]
        return lambda counts: _mean([scores(counts) for scores in targets])

    def undefined(self, truth: Array) -> str | None:
        parts = self.truths(truth)
        for target, part in zip(self.spec.targets, parts, strict=False):
            if reason := self.metric.why_undefined(part):
                return reason if len(parts) == 1 else f"in “{target}”, {reason}"
        return None

    # Sample submissions and corrections

    @abstractmethod
    def sample(self, train: pa.Table | None) -> list[str]:
        """The best constant prediction for `train`, a cell for each column. It reveals no label."""

    def why_incompatible(self, new: "Kind") -> str | None:
        """Why files accepted for this task might fail the check of `new`, as a clause; or None."""
        return None

    def fields_after_correction(self, new_labels: pa.Table) -> dict[str, Any]:
        """The task fields that change when a correction brings these labels."""
        return {}

    def checked_labels(self, table: Table, filled: Array) -> pa.Table:
        """Corrected labels, spelt as in a solution. InvalidFile if a `filled` row is invalid."""
        rows = np.flatnonzero(filled)
        self.truth_of(table.cells.take(rows), lambda row: table.line(int(rows[row])))
        return table.cells

    # Statistics

    def learning(self, truth: Array) -> Learning | None:
        """What reference models fit; None if they cannot, and the task then has no noise level."""
        return None

    def without_ignored_detail(self, truth: Array, values: Array) -> Array:
        """Predictions or labels without the detail that the metric ignores, to compare files."""
        return values

    def comparable(self, predicted: Array) -> Array:
        """The predictions as numbers that are equal wherever the metric treats them alike."""
        if predicted.dtype != object:
            return np.asarray(predicted + 0)  # So -0.0 is 0.0.
        return np.asarray(pd.util.hash_array(predicted.ravel()).reshape(predicted.shape))

    def perfect_predictions(self, truth: Array) -> Array:
        """The predictions of a model that makes no error."""
        return truth

    def share_wrong(self, truth: Array, predicted: Array) -> float:
        """The share of wrong predictions, from 0 to 1, for the measure "rows"."""
        return float(
            (self.comparable(predicted) != self.comparable(self.perfect_predictions(truth))).mean()
        )

    def _for_metric(self, columns: list[Array]) -> list[Array]:
        if not self.metric.named_columns:
            return columns
        fields = [(name, part.dtype) for name, part in zip(self.columns, columns, strict=True)]
        return [np.asarray(np.rec.fromarrays(columns, dtype=fields))]


def _mean(parts: Sequence[Array]) -> Array:
    return np.asarray(sum(parts, np.zeros(len(parts[0]))) / len(parts))


def batches(lengths: Array) -> list[slice]:
    """Slices of rows with a bounded total length, to bound the memory that each one needs."""
    reached = np.cumsum(lengths + 1) // _BATCH_LENGTH
    starts = np.flatnonzero(np.diff(reached, prepend=-1)).tolist()
    return [slice(*ends) for ends in pairwise([*starts, len(lengths)])]


def commonest(column: Any) -> tuple[pa.Array, Array]:
    """The distinct cells and their counts, commonest first. Ties keep their first order."""
    values, counts = pc.value_counts(column).flatten()
    order = np.argsort(-counts.to_numpy(), kind="stable")
    return values.take(order), counts.to_numpy()[order]


def are_measurements(distinct: Array) -> bool:
    """Whether these distinct numbers (NaN for words) are many, and mostly not integers."""
    return len(distinct) > _FEWEST_MEASUREMENTS and (distinct % 1 > 0).mean() > 0.5


def side_by_side(columns: Sequence[Array]) -> Array:
    if len(columns) > 1:
        return np.column_stack(columns)
    return columns[0] if columns[0].ndim == 2 else columns[0][:, None]
