"""What a metric declares, and how a declaration becomes a score for one target."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum, auto
from functools import partial

import numpy as np

from scoring.metrics.parameters import COMMON, Parameter, Params
from scoring.metrics.samples import Array, Once, Sample

__all__ = ["LARGEST", "Accepts", "Array", "Metric", "Params"]

# The variance of squared errors of numbers this large still fits a float.
LARGEST = 1e50
# Resamples are scored in blocks that stay in the processor's cache.
BLOCK_CELLS = 2**18
BLOCK_RESAMPLES = 8


class Accepts(StrEnum):
    """What a prediction cell holds. Each has its `Kind` in `scoring.tasks.kinds`."""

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
    """A way to score one target. Give at least one of `score`, `rows` and `formula`.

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
    # One value a row, where the score is their mean.
    rows: Callable[[Array, Array, Params], Array] | None = None
    # The scores of all resamples of a sample at once; NaN for those that are undefined.
    formula: Callable[[Array, Array, Params, Sample], Array] | None = None
    # Why a truth cannot be scored, as a clause such as "there is only one class"; else None.
    undefined: Callable[[Array], str | None] | None = None
    # The best constant prediction for a truth, unless it is the commonest class or the mean.
    constant: Callable[[Array, Params], float] | None = None
    # With more than two classes it reads a column of probabilities for each.
    per_class: bool = False
    # It measures how far apart classes are, so they must have an order.
    ordinal: bool = False
    # The declarations of its own parameters.
    parameters: tuple[Parameter, ...] = ()
    # It takes all targets at once, as structured arrays with a field named after each.
    named_columns: bool = False
    # Rows may have weights, if it has `rows`, or a `formula` that holds for fractional counts.
    weighable: bool = True
    # For texts, masks and boxes: what the score needs of each pair of cells, as a row for each.
    # It is found once, and `rows` and `formula` are given it in place of the predictions.
    count: Callable[[Array, Array, Params], Array] | None = None
    # One value a row, whose mean over a resample of a long table is its score to first order.
    # Given each row's unit in place of the parameters; None where that order is not enough.
    linearised: Callable[[Array, Array, Array], Array | None] | None = None
    # It takes for a word what stands between spaces.
    spaced: bool = False
    # Its `count` also takes a tuple of texts for a true one: a row's several true answers.
    several_answers: bool = False

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9_]*", self.name):
            raise ValueError(f"{self.name!r}: name a metric with a-z, digits and underscores.")
        if not (self.score or self.rows or self.formula):
            raise ValueError(f"{self.name} needs one of score, rows and formula.")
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

    def resample(self, truth: Array, predicted: Array, params: Params, counts: Array) -> Array:
        """Score one target on each row of `counts`; NaN where that resample is undefined."""
        scores = np.full(len(counts), np.nan)
        if not (self.formula or self.rows):
            for place, times in enumerate(counts):
                drawn = np.repeat(np.arange(len(truth)), times.astype(np.intp))
                if self.why_undefined(truth[drawn]) is None:
                    scores[place] = self.evaluate(truth[drawn], predicted[drawn], params)
            return scores
        scorer = self._scorer(truth, predicted, params)
        step = max(BLOCK_RESAMPLES, BLOCK_CELLS // len(truth))
        with np.errstate(invalid="ignore"):
            for start in range(0, len(counts), step):
                sample = Sample(counts[start : start + step])
                scores[start : start + step] = np.where(sample.size > 0, scorer(sample), np.nan)
        return scores

    def _scorer(self, truth: Array, predicted: Array, params: Params) -> Callable[[Sample], Array]:
        if self.formula:
            return partial(self.formula, truth, predicted, params)
        assert self.rows
        values = self.rows(truth, predicted, params)
        return lambda sample: sample.mean(values)
