"""The 95% interval of one file's score."""

from dataclasses import dataclass

import numpy as np

from scoring.metrics import Array
from scoring.metrics.ranking import round_score
from scoring.resampling.draws import PreparedFile, Resamples, direction
from scoring.resampling.groups import effective_count
from scoring.resampling.levels import NORMAL, Z, spread, widened
from scoring.tasks.task import Task

FEWEST_DRAWS = 20
# A kind of mistake that is expected 3.7 times is absent from one sample in forty.
_UNSEEN_MISTAKES, _MISTAKE_TRIALS = 4, 8
# Where k units of equal harm decide a score, its acceleration is -1/(6 sqrt(k)). This is k < 4.
_ERRATIC = -1 / 12


@dataclass(frozen=True)
class Entry:
    """A file's score, interval and resampled scores, signed so that more is better."""

    merit: float
    low: float
    high: float
    draws: Array
    erratic: bool  # nearly all of its uncertainty comes from one to three bad units


class Trials:
    """The resamples on which every file is scored, so that files can be compared in pairs."""

    def __init__(
        self, task: Task, truth: Array, units: Array, *, draws: int, rng: np.random.Generator
    ) -> None:
        self.task, self.truth, self.unit_count = task, truth, effective_count(units)
        self._bootstrap = Resamples.bootstrap(units, draws=draws, rng=rng)
        self._jackknife = Resamples.jackknife(units, draws=max(2, draws // 10), rng=rng)
        self._mistakes = _mistakes(task, truth, rng)
        self._by_row = None
        if self._mistakes is not None and self.unit_count < len(truth):
            rows = np.arange(len(truth))
            self._by_row = Resamples.jackknife(rows, draws=max(2, draws // 10), rng=rng)

    def entry(self, predicted: Array) -> Entry:
        counted = self.task.kind.precomputed(self.task.labels(self.truth), predicted)
        merit = direction(self.task) * self.task.score(self.truth, counted)
        file = PreparedFile(self.task, self.truth, counted)
        draws = self._merits(self._bootstrap, file)
        left_out = _finite(self._merits(self._jackknife, file))
        acceleration = _acceleration(left_out)
        low, high = _interval(merit, _finite(draws), acceleration, widened(Z, self.unit_count))
        if self._mistakes is not None:
            weight = self._rows_wrong_together(file, left_out)
            true, pred = self.truth[self._mistakes[:, 0]], predicted[self._mistakes[:, 1]]
            mistakes = true, self.task.kind.precomputed(self.task.labels(true), pred)
            low = min(low, self._merit_with(mistakes, counted, weight))
        elif not self.task.metric.higher_is_better and acceleration < 0:
            # Where a few large errors decide the score, larger ones are probably missing from the
            # sample. The worse side grows with the skewness, by factors found by simulation.
            skewness = -6 * acceleration
            low -= (skewness / 2 + 2 * skewness**2) * (merit - low)
        return Entry(round_score(merit), low, high, draws, acceleration < _ERRATIC)

    def _merits(self, samples: Resamples, file: PreparedFile) -> Array:
        return direction(self.task) * file.scores(samples)

    def _rows_wrong_together(self, file: PreparedFile, left_out: Array) -> int:
        """How many rows go wrong together: the factor by which groups raise the score's variance.

        It is at most the size of a group, and is that size if the score does not vary by row.
        """
        if self._by_row is None:
            return 1
        size = len(self.truth) / self.unit_count
        by_row = _jackknife_error(_finite(self._merits(self._by_row, file)))
        factor = (_jackknife_error(left_out) / by_row) ** 2 if by_row else size
        return round(max(1, min(factor, size)))

    def _merit_with(self, mistakes: tuple[Array, Array], predicted: Array, weight: int) -> float:
        """The merit with a few more mistakes. Resampling alone calls a flawless score certain."""
        added = 1 + np.arange(_MISTAKE_TRIALS).repeat(_UNSEEN_MISTAKES)
        units = np.concatenate([np.zeros(len(self.truth), int), added])
        counts = np.insert(weight * np.eye(_MISTAKE_TRIALS, dtype=np.int32), 0, 1, axis=1)
        truth = np.concatenate([self.truth, mistakes[0]])
        predicted = np.concatenate([predicted, mistakes[1]])
        scores = PreparedFile(self.task, truth, predicted).scores(
            Resamples.from_counts(units, counts)
        )
        return direction(self.task) * float(scores.mean())


def _finite(values: Array) -> Array:
    return np.asarray(values[np.isfinite(values)])


def _interval(merit: float, draws: Array, acceleration: float, z: float) -> tuple[float, float]:
    """The percentile interval, widened to hold the bias-corrected and accelerated (BCa) one."""
    if len(draws) < FEWEST_DRAWS or draws.min() == draws.max():
        return merit, merit
    below = ((draws < merit).mean() + (draws <= merit).mean()) / 2
    bias = NORMAL.inv_cdf(np.clip(below, 0.01, 0.99))
    ends = [bias + (bias + end) / max(1 - acceleration * (bias + end), 0.01) for end in (-z, z)]
    points = np.quantile(draws, [NORMAL.cdf(end) for end in (-z, z, *ends)], method="weibull")
    return float(min(merit, *points)), float(max(merit, *points))


def _jackknife_error(left_out: Array) -> float:
    if len(left_out) < 2 or left_out.min() == left_out.max():
        return 0.0
    return float(spread(left_out) * (len(left_out) - 1) / np.sqrt(len(left_out)))


def _acceleration(left_out: Array) -> float:
    """A sixth of the skewness of the units' influence, from scores that each leave some out."""
    if len(left_out) < 3 or left_out.min() == left_out.max():
        return 0.0
    influence = (left_out.mean() - left_out) / spread(left_out)
    return float((influence**3).sum() / (influence**2).sum() ** 1.5 / 6)


def _mistakes(task: Task, truth: Array, rng: np.random.Generator) -> Array | None:
    """Pairs of rows with different labels, to simulate mistakes by swapping their predictions."""
    if task.kind.numeric:
        return None
    truth = task.labels(truth)
    pairs = rng.integers(len(truth), size=(4096, 2))
    pairs = pairs[(truth[pairs[:, 0]] != truth[pairs[:, 1]]).any(axis=1)]
    return np.resize(pairs, (_MISTAKE_TRIALS * _UNSEEN_MISTAKES, 2)) if len(pairs) else None
