"""A number in each cell."""

from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from scoring.metrics import Accepts, Array, Metric
from scoring.metrics.metric import LARGEST
from scoring.tables.cells import number_text
from scoring.tasks.kind import Kind, Learning, Measure
from scoring.tasks.reader import Reader


class NumberCells(Kind):
    """The base of all kinds whose prediction is a number."""

    measures: ClassVar[tuple[Measure, ...]] = ("values",)

    @cached_property
    def _hint(self) -> str:
        return self.expects()

    def read_column(self, reader: Reader, place: int, column: Any) -> Array:
        bounds = self.metric.lowest, self.metric.highest
        return reader.numbers(self.columns[place], column, *bounds, hint=self._hint)

    def parsed_as(self) -> pa.DataType | None:
        return pa.float64()

    def constant(self, truth: Array) -> Array:
        """For each target, the best constant prediction."""
        given, params = self.metric.constant, self.spec.params
        best = [given(one, params) if given else one.mean() for one in truth.T]
        return np.array(best, np.float64).clip(self.metric.lowest, self.metric.highest)

    def why_incompatible(self, new: Kind) -> str | None:
        return beyond_bounds(new.metric, self.metric.lowest, self.metric.highest)


class Numbers(NumberCells):
    accepts = Accepts.NUMBER
    answer = "Numbers"
    noun = "numbers"
    example = "1234.5"
    numeric = True
    stand_in = "rmse"

    def cell(self) -> str:
        metric = self.metric
        bounds = [f"at least {metric.lowest:g}"] if metric.lowest > -LARGEST else []
        bounds += [f"at most {metric.highest:g}"] if metric.highest < LARGEST else []
        return f"a number of {' and '.join(bounds)}" if bounds else "a number"

    def read_labels(self, reader: Reader, place: int, column: Any) -> Array:
        bounds = max(self.metric.lowest, -LARGEST), min(self.metric.highest, LARGEST)
        return reader.numeric_labels(self.columns[place], column, *bounds)

    def undefined(self, truth: Array) -> str | None:
        for target, column in zip(self.spec.targets, truth.T, strict=True):
            within = "" if len(self.spec.targets) == 1 else f"in “{target}”, "
            if not (column >= self.metric.lowest).all():
                return f"{within}a value is below {self.metric.lowest:g}"
            if not (column <= self.metric.highest).all():
                return f"{within}a value is above {self.metric.highest:g}"
        return super().undefined(truth)

    def sample(self, train: pa.Table | None) -> list[str]:
        neutral = np.ones((1, len(self.columns)))
        truth = neutral if train is None else self.truth_of(train)
        return number_row(self.constant(truth))

    def learning(self, truth: Array) -> Learning:
        # Logarithms suit skewed targets.
        scales = [truth, np.log1p(truth)] if truth.min() >= 0 else [truth]

        def readings(fit: Array) -> list[Array]:
            found = []
            for scale, part in zip(scales, np.hsplit(fit, len(scales)), strict=True):
                values = part * scale.std(axis=0) + scale.mean(axis=0)
                if "quantile" in self.metric.params:
                    values += np.quantile(scale - values, self.spec.params.quantile, axis=0)
                values = values.clip(scale.min(axis=0), scale.max(axis=0))
                found.append(values if scale is truth else np.expm1(values))
            return found

        both = np.hstack(scales)
        outputs = (both - both.mean(axis=0)) / np.maximum(both.std(axis=0), 1e-300)
        return Learning(outputs, False, readings)


def number_row(values: Array) -> list[str]:
    return list(number_text(pa.array(values, pa.float64())).to_pylist())


def beyond_bounds(metric: Metric, lowest: float, highest: float) -> str | None:
    if metric.lowest > lowest or metric.highest < highest:
        return "they may hold numbers that it does not accept"
    return None


KINDS = (Numbers,)
