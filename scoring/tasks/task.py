"""`Task`: checks, describes and scores predictions. `make_task` builds one."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
from pydantic import TypeAdapter

from scoring import metrics
from scoring.metrics import Accepts, Array, Params, Resampler
from scoring.metrics.class_names import in_order, named_positive
from scoring.tables import Table
from scoring.tables.errors import InvalidFile
from scoring.tasks.kind import Kind
from scoring.tasks.kinds import kind_of
from scoring.tasks.spec import TaskSpec
from scoring.tasks.terms import Term
from scoring.tasks.weights import in_proportion, weights_of

# Defaults for the fields that a task stored by 0.1.0 lacks. They say how its labels are read.
_READING_OF_0_1_0 = {
    "missing": (
        *("NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NAN", "-nan", "NaT", "null", "NULL", "Null"),
        *("#N/A", "#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", r"\N"),
    ),
    "decimal_items": True,
}
# The same for a task stored by 0.2.0 or earlier. They say how its predictions are read.
_PREDICTIONS_OF_0_2_0 = {"unwraps": False, "unlisted_last": True}
# The same for the parameters that a metric has gained since a task was stored.
_LATER_PARAMS = {"map_boxes": {"most_boxes": None}}


@dataclass(frozen=True)
class Task(TaskSpec):
    """A spec with the methods that need its `Kind`. Build one with `make_task`, which checks it."""

    @property
    def kind(self) -> Kind:
        return kind_of(self.metric_name)(self)

    @property
    def columns(self) -> tuple[str, ...]:
        """The prediction columns of a submission."""
        return self.kind.columns

    def to_json(self) -> dict[str, Any]:
        fields = _JSON.dump_python(self, mode="json")
        return {**fields, "terms": [term.to_json() for term in self.terms]}

    @staticmethod
    def from_json(data: Mapping[str, Any]) -> "Task":
        terms = [Term.from_json(term) for term in data.get("terms", ())]
        params = {**_LATER_PARAMS.get(data["metric_name"], {}), **data["params"]}
        data = {**_PREDICTIONS_OF_0_2_0, **data, "params": params}
        return _JSON.validate_python({**_READING_OF_0_1_0, **data, "terms": terms})

    def stated_params(self) -> list[str]:
        """Sentences that state the scoring conventions, for the competition's page."""
        stated = self.kind.stated_metric()
        if self.query:
            stated.append(f"A query is the rows with the same “{self.query}”.")
        if self.weight:
            stated.append(
                f"Each row counts in proportion to its “{self.weight}”, which is hidden for the "
                "test rows."
            )
        return stated

    def expects(self) -> str:
        """What a cell of a submission holds, with every convention that teams need to know."""
        return self.kind.expects()

    def sample(self, train: pa.Table | None) -> pa.Table:
        """The best constant prediction as a table of one row, using train's weights if any."""
        if train is not None and self.weight and (name := Table(train).find(self.weight)):
            train = in_proportion(train.select(self.targets), train[name])
        return pa.table([[cell] for cell in self.kind.sample(train)], names=list(self.columns))

    def score(self, truth: Array, predicted: Array) -> float:
        """The score, for a truth from `scored_truth`. Finite unless `undefined` gives a reason."""
        if not len(truth):
            return math.nan
        if len(truth) != len(predicted):
            raise ValueError(f"{len(predicted)} predictions cannot be scored on {len(truth)} rows.")
        if self.weight:
            score = float(self.resampled(truth, predicted, np.ones((1, len(truth))))[0])
        else:
            score = self.kind.score(truth, predicted)
        if not math.isfinite(score) and self.undefined(truth) is None:
            raise ArithmeticError(f"The metric {self.metric_name} gave a score that is not finite.")
        return score

    def row_values(self, truth: Array, predicted: Array) -> Array | None:
        """A value for each row, whose mean is the score; None if the metric is no such mean."""
        return None if self.weight else self.kind.row_values(truth, predicted)

    def resampled(self, truth: Array, predicted: Array, counts: Array) -> Array:
        """Score R resamples; `counts` (R, n) says how often each draws each row.

        A resample on whose labels the metric is undefined gets NaN.
        """
        return self.resampler(truth, predicted)(counts)

    def resampler(self, truth: Array, predicted: Array) -> Resampler:
        """`resampled` as a function of the counts. All its calls share one sorting or matching."""
        if not self.weight:
            return self.kind.resampler(truth, predicted)
        scores, weights = self.kind.resampler(self.labels(truth), predicted), weights_of(truth)
        return lambda counts: scores(counts * weights)

    def undefined(self, truth: Array) -> str | None:
        """Why the metric has no value on these labels, as a clause; None if it has one."""
        if not self.weight:
            return self.kind.undefined(truth)
        labels, counted = self.labels(truth), weights_of(truth) > 0
        if len(truth) and not counted.any():
            return "every weight is 0"
        return self.kind.undefined(labels) or self.kind.undefined(labels[counted])

    def labels(self, truth: Array) -> Array:
        """A `scored_truth` without its weights or queries."""
        return truth[:, 1:] if self.weight or self.query else truth


_JSON = TypeAdapter(Task)


def make_task(
    metric_name: str,
    *,
    id_column: str,
    targets: Sequence[str],
    classes: Sequence[Iterable[str]] = (),
    params: Params | None = None,
    **fields: Any,
) -> Task:
    """Build a task, or raise InvalidFile with every way in which the parts do not fit.

    Classes are put in order, and parameters that the metric does not use are dropped. Further
    keywords are fields of the task.
    """
    metric, params = metrics.get(metric_name), params or Params()
    problems = [*params.problems(metric.parameters), *_target_problems(id_column, targets)]
    used = (Params() if problems else params).resolved(metric.parameters)
    has_classes = kind_of(metric_name).has_classes or fields.get("terms")
    ordered = tuple(map(in_order, classes)) if has_classes else ((),) * len(targets)
    task = Task(metric.name, id_column, tuple(targets), ordered, used, **fields)
    if problems := [*problems, *(task.kind.problems() if targets else ())]:
        raise InvalidFile(*problems)
    if problems := list(_role_problems(task)):
        raise InvalidFile(*problems)
    if "positive" not in metric.params:
        return task
    is_settled = task.positives and (used.positive or all(map(named_positive, ordered)))
    positive = task.positives[0] if is_settled and len(set(task.positives)) == 1 else used.positive
    return replace(task, params=used.changed(positive=None if task.per_class else positive or None))


def _role_problems(task: Task) -> Iterator[str]:
    name, accepts = f"“{task.metric.title}”", task.metric.accepts
    if task.query and accepts is not Accepts.RANKING:
        yield f"{name} does not rank rows by query. Choose a metric that does, or name no query."
    if (task.terms or task.offset) and accepts is not Accepts.COMBINED:
        yield f"{name} has no terms and no offset. Choose “Combined score”."
    if task.weight and not task.kind.weighable:
        yield f"Row weights have no meaning for {name}. Name no weights, or choose another metric."
    if task.lines and len(task.columns) > 1:
        yield f"A line holds one prediction, but this task needs {len(task.columns):,} for a row."
    for column in [*task.key, task.query]:
        if column in task.hidden_columns:
            yield f"“{column}” must be released, so it cannot be a target or the weight."
    if task.weight in (task.id_column, *task.targets):
        yield f"“{task.weight}” is the id or a target. Name another column as the weight."
    if task.query == task.id_column:
        yield f"“{task.query}” is the query. Name the item’s column as the id."


def _target_problems(id_column: str, targets: Sequence[str]) -> Iterator[str]:
    if not targets:
        yield "Choose at least one target column."
    if len(set(targets)) < len(targets):
        yield "A target column is named twice. Name each once."
    if id_column in targets:
        yield f"“{id_column}” cannot be both the id column and a target."
