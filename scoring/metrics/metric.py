"""`Metric`: the declaration of a metric, and how it scores one target."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum, auto
from functools import partial
from typing import TypeAlias

import numpy as np

from scoring.metrics.parameters import COMMON, Parameter, Params
from scoring.metrics.samples import Array, Once, Sample, Scorer

__all__ = ["LARGEST", "Accepts", "Array", "Metric", "Params", "Resampler"]

# The variance of squared errors of numbers this large still fits a float.
LARGEST = 1e50
# Resamples are scored in blocks that stay in the processor's cache.
BLOCK_CELLS = 2**18
BLOCK_RESAMPLES = 8

# Takes (R, n) counts of how often R resamples draw each row. Gives R scores, NaN where undefined.
Resampler: TypeAlias = Callable[[Array], Array]


class Accepts(StrEnum):
    """The type of a prediction cell. Each has its `Kind` in `scoring.tasks.kinds`."""

    CLASS = auto()
    SCORE = auto()
    PROBABILITY = auto()
    NUMBER = auto()
    RANKED_LIST = auto()
    LABEL_SET = auto()
    RAW_TEXT = auto()
    TEXT = auto()
    TAGS = auto()
    MASK = auto()
    BOXES = auto()
    RANKING = auto()
    COMBINED = auto()


@dataclass(frozen=True)
class Metric:
    """A way to score one target. Give at least one of `score`, `rows`, `formula` and `prepare`.

    Each takes the truth, the predictions and the parameters. Classes arrive as integer codes or,
    for a metric with a positive class, as booleans that are true for that class.
    """

    name: str
    title: str
    explanation: str
    higher_is_better: bool
    accepts: Accepts
    # The names of its parameters. The common ones need no declaration.
    params: tuple[str, ...] = ()
    # The bounds of an acceptable predicted number. Probabilities are also held within 0 and 1.
    lowest: float = -LARGEST
    highest: float = LARGEST
    # The plain score.
    score: Callable[[Array, Array, Params], float] | None = None
    # One value for each row, if the score is their mean.
    rows: Callable[[Array, Array, Params], Array] | None = None
    # The scores of all resamples of a sample at once; NaN for those that are undefined.
    formula: Callable[[Array, Array, Params, Sample], Array] | None = None
    # Why a truth cannot be scored, as a clause such as "there is only one class"; else None.
    undefined: Callable[[Array], str | None] | None = None
    # The best constant prediction for a truth. By default the commonest class, or the mean.
    constant: Callable[[Array, Params], float] | None = None
    # Whether it takes a column of probabilities for each class, if there are more than two.
    per_class: bool = False
    # Whether it measures how far apart classes are, so that they must have an order.
    ordinal: bool = False
    # The declarations of its own parameters.
    parameters: tuple[Parameter, ...] = ()
    # Whether it takes all targets at once, as structured arrays with a field named after each.
    named_columns: bool = False
    # Whether rows may have weights. That needs `rows`, or a `formula` or `prepare` that is valid
    # for fractional counts.
    weighable: bool = True
    # For texts, masks and boxes: the statistics that the score needs of each row, such as counts of
    # matches. They are computed once, and the other functions get them in place of the
    # predictions.
    count: Callable[[Array, Array, Params], Array] | None = None
    # A linear approximation for long tables: one value for each row, whose mean over a resample is
    # that resample's score to first order. Its third argument is each row's resampling unit, not
    # the parameters. It returns None if the first order is not accurate enough.
    linearised: Callable[[Array, Array, Array], Array | None] | None = None
    # Whether it splits texts into words at spaces.
    spaced: bool = False
    # Whether `count` also accepts a tuple of true texts, for a row with several true answers.
    several_answers: bool = False
    # A `formula` in two steps. It sorts or matches a file's rows once, and returns a function that
    # is then called with each sample.
    prepare: Callable[[Array, Array, Params], Scorer] | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9_]*", self.name):
            raise ValueError(f"{self.name!r}: name a metric with a-z, digits and underscores.")
        if not (self.score or self.takes_counts):
            raise ValueError(f"{self.name} needs one of score, rows, formula and prepare.")
        object.__setattr__(self, "accepts", Accepts(self.accepts))
        declared = {parameter.name: parameter for parameter in self.parameters}
        implied = ["positive"] if self.accepts in (Accepts.SCORE, Accepts.PROBABILITY) else []
        names = tuple(dict.fromkeys([*implied, *self.params, *declared]))
        declared = COMMON | declared
        if unknown := set(names) - set(declared):
            raise ValueError(f"{self.name} names unknown parameters: {sorted(unknown)}.")
        object.__setattr__(self, "params", names)
        object.__setattr__(self, "parameters", tuple(declared[name] for name in names))
        if self.accepts is Accepts.PROBABILITY:
            object.__setattr__(self, "lowest", max(self.lowest, 0.0))
            object.__setattr__(self, "highest", min(self.highest, 1.0))

    @property
    def takes_counts(self) -> bool:
        """Whether it scores a resample from its counts, without repeating the rows."""
        return bool(self.rows or self.formula or self.prepare)

    def why_undefined(self, truth: Array) -> str | None:
        """Why one target's truth cannot be scored, or None if it can."""
        if not len(truth):
            return "there are no rows"
        return self.undefined(truth) if self.undefined else None

    def evaluate(self, truth: Array, predicted: Array, params: Params) -> float:
        """Score one target."""
        if self.score:
            return float(self.score(truth, predicted, params))
        return float(self._scorer(truth, predicted, params)(Once(len(truth)))[0])

    def resampler(self, truth: Array, predicted: Array, params: Params) -> Resampler:
        """Prepare one target for any number of resamples."""
        if not self.takes_counts:
            return partial(self._score_one_by_one, truth, predicted, params)
        return partial(_score_in_blocks, self._scorer(truth, predicted, params))

    def _score_one_by_one(
        self, truth: Array, predicted: Array, params: Params, counts: Array
    ) -> Array:
        scores = np.full(len(counts), np.nan)
        for place, times in enumerate(counts):
            drawn = np.repeat(np.arange(len(truth)), times.astype(np.intp))
            if self.why_undefined(truth[drawn]) is None:
                scores[place] = self.evaluate(truth[drawn], predicted[drawn], params)
        return scores

    def _scorer(self, truth: Array, predicted: Array, params: Params) -> Scorer:
        if self.prepare:
            return self.prepare(truth, predicted, params)
        if self.formula:
            return partial(self.formula, truth, predicted, params)
        assert self.rows
        values = self.rows(truth, predicted, params)
        return lambda sample: sample.mean(values)


def _score_in_blocks(scorer: Scorer, counts: Array) -> Array:
    scores = np.full(len(counts), np.nan)
    step = max(BLOCK_RESAMPLES, BLOCK_CELLS // counts.shape[1])
    with np.errstate(invalid="ignore"):
        for start in range(0, len(counts), step):
            sample = Sample(counts[start : start + step])
            scores[start : start + step] = np.where(sample.size > 0, scorer(sample), np.nan)
    return scores
