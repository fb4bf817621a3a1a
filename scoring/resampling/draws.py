"""Resamples units of rows, and scores predictions on the resamples."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from scoring.metrics import Array, Resampler
from scoring.resampling.levels import spread
from scoring.tasks.task import Task

TeamId = int | str

# Counts are expanded for this many cells at a time, which bounds the memory on long tables.
_BLOCK_CELLS = 8_000_000
# With more units, they are drawn in this many random bundles, which are still independent.
_MOST_UNITS = 4_000
# With more rows, a metric is linearised if it can be, so that a file is sorted only once.
_MOST_EXACT_ROWS = 100_000


@dataclass(frozen=True)
class Effort:
    """The number of draws: `most`, or as few as `least` to keep draws * rows within `cells`."""

    most: int
    least: int
    cells: int

    def draws(self, rows: int) -> int:
        return max(self.least, min(self.most, self.cells // rows))


@dataclass(frozen=True)
class Resamples:
    """Resamples of the same rows. Each draws all rows of a unit equally often."""

    units: Array  # Each row's unit, numbered from 0.
    draws: int
    counts: Callable[[slice], Array]  # How often these draws take each unit, as (draws, units).

    @classmethod
    def from_counts(cls, units: Array, counts: Array) -> Self:
        return cls(units, len(counts), counts.__getitem__)

    @classmethod
    def bootstrap(cls, units: Array, *, draws: int, rng: np.random.Generator) -> Self:
        """Each sample draws as many units as there are, with replacement."""
        units, count = _bundled(units, _MOST_UNITS, rng)
        counts = np.empty((draws, count), dtype=np.uint8)
        for sample, drawn in zip(counts, rng.integers(count, size=counts.shape), strict=True):
            sample[:] = np.bincount(drawn, minlength=count)
        return cls.from_counts(units, counts)

    @classmethod
    def jackknife(cls, units: Array, *, draws: int, rng: np.random.Generator) -> Self:
        """Each sample leaves out one unit, or one bundle of them."""
        units, count = _bundled(units, draws, rng)
        return cls.from_counts(units, 1 - np.eye(count, dtype=np.uint8))

    def means(self, values: Array) -> Array:
        """Each sample's mean of a value for each row."""
        return np.asarray(self._totals(values) / self._sizes)

    def row_counts(self) -> Iterator[Array]:
        """How often each sample draws each row, for a few samples at a time."""
        are_rows = np.array_equal(self.units, np.arange(len(self.units)))
        for counts in self._blocks(len(self.units)):
            yield counts if are_rows else counts.take(self.units, axis=1)

    @cached_property
    def _sizes(self) -> Array:
        return self._totals(np.ones(len(self.units)))

    def _totals(self, values: Array) -> Array:
        by_unit = np.bincount(self.units, values)
        blocks = self._blocks(len(by_unit))
        return np.concatenate([np.einsum("du,u->d", counts, by_unit) for counts in blocks])

    def _blocks(self, width: int) -> Iterator[Array]:
        step = max(1, _BLOCK_CELLS // width)
        return map(self.counts, (slice(at, at + step) for at in range(0, self.draws, step)))


class PreparedFile:
    """One file's predictions, sorted or matched once for all the resamples that it is scored on."""

    def __init__(self, task: Task, truth: Array, predicted: Array) -> None:
        self.task, self.truth, self.predicted = task, truth, predicted
        self._row_values = task.row_values(truth, predicted)

    def scores(self, samples: Resamples) -> Array:
        """The score on each sample; NaN where the metric has no value."""
        values = self._row_values
        if values is None and len(self.truth) > _MOST_EXACT_ROWS:
            values = _linearised(self.task, self.truth, self.predicted, samples.units)
        if values is None:
            return np.concatenate(list(map(self._resampler, samples.row_counts())))
        return samples.means(values)

    @cached_property
    def _resampler(self) -> Resampler:
        return self.task.resampler(self.truth, self.predicted)


def direction(task: Task) -> float:
    """The factor that turns a score into one where more is better."""
    return 1.0 if task.metric.higher_is_better else -1.0


def paired_error(
    task: Task, truth: Array, pair: tuple[Array, Array], *, units: Array, effort: Effort, seed: int
) -> float | None:
    """The standard error of the difference between two predictions' scores on the same rows.

    Where the metric is a mean over rows, it follows from the spread of the units' total
    differences, and otherwise from a paired bootstrap. None if the units are too few to vary.
    """
    if not units.any():
        return None
    first, second = (task.row_values(truth, predicted) for predicted in pair)
    if first is not None and second is not None:
        totals = np.bincount(units, np.subtract(first, second, dtype=float))
        return float(spread(totals) * np.sqrt(len(totals)) / len(truth))
    rng = np.random.default_rng(seed)
    samples = Resamples.bootstrap(units, draws=effort.draws(len(truth)), rng=rng)
    differences = np.subtract(*(PreparedFile(task, truth, one).scores(samples) for one in pair))
    differences = differences[np.isfinite(differences)]
    return float(spread(differences)) if len(differences) > 1 else None


def _linearised(task: Task, truth: Array, predicted: Array, units: Array) -> Array | None:
    if task.weight or not (linearised := task.metric.linearised):
        return None
    found = [linearised(*pair, units) for pair in task.kind.pairs(truth, predicted)]
    targets = [values for values in found if values is not None]
    return np.mean(targets, axis=0) if len(targets) == len(found) else None


def _bundled(units: Array, most: int, rng: np.random.Generator) -> tuple[Array, int]:
    count = int(units.max()) + 1
    if count <= most:
        return units, count
    return (rng.permutation(count) % most)[units], most
