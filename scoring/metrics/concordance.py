"""Kendall's correlation, in n log n steps for all resamples at once."""

from collections.abc import Iterable, Iterator

import numpy as np

from scoring.metrics.metric import Accepts, Metric, Params
from scoring.metrics.running_totals import RunningTotals, sum_of_products
from scoring.metrics.samples import Array, Once, Sample, Scorer, dense_ranks, ratio


def _halvings(ranks: Array) -> Iterator[tuple[int, RunningTotals]]:
    """Halve the rows, then each half, and so on, as a merge sort does.

    Each step gives the length of its halves and, for each row of a second half, the draws of the
    rows in the first half that have a higher rank. So each pair of rows is compared in one step.
    """
    half = 2 ** (len(ranks) - 1).bit_length()
    # The padding comes last and has the top rank, so that it is in no discordant pair.
    padded = np.pad(ranks, (0, half - len(ranks)), mode="maximum")
    falling = np.argsort(padded, kind="stable")[::-1].astype(np.int32)
    while half := half // 2:
        in_second = falling & half > 0
        firsts, seconds = (falling.compress(side) for side in (~in_second, in_second))
        places = np.arange(len(seconds), dtype=np.int32)
        lists, higher = places // half, np.empty_like(places)
        starts = lists * half
        higher[seconds - starts - half] = np.flatnonzero(in_second) - places - starts
        yield half, RunningTotals(firsts.reshape(-1, half), higher, lists=lists)
        halves = np.hstack([firsts.reshape(-1, half), seconds.reshape(-1, half)])
        falling = halves.ravel()[: -(-len(ranks) // half) * half]


class _Pairs:
    """The rows in order of their truth, and within a tie in order of their prediction."""

    def __init__(self, truth: Array, predicted: Array) -> None:
        true, pred = dense_ranks(truth), dense_ranks(predicted)
        both = true * len(pred) + pred
        self.order = np.argsort(both)
        self.ranks = pred[self.order]
        self._ties = [_Ties(values[self.order]) for values in (true, pred, both)]

    def tau(self, halvings: Iterable[tuple[int, RunningTotals]], sample: Sample) -> Array:
        counts = sample.by_row().take(self.order, axis=0)
        rows, resamples = counts.shape
        higher_before = np.zeros((2 ** (rows - 1).bit_length(), resamples), counts.dtype)
        for half, totals in halvings:
            found = totals(counts).reshape(-1, half * resamples)
            higher_before.reshape(-1, 2, half * resamples)[: len(found), 1] += found
        discordant = sum_of_products(counts, higher_before[:rows])
        different = (sample.size**2 - sum_of_products(counts, counts)) / 2
        in_truth, in_pred, in_either = (different - ties.pairs(counts) for ties in self._ties)
        scores = ratio(in_truth + in_pred - in_either - 2 * discordant, np.sqrt(in_truth * in_pred))
        return np.where(in_truth > 0, np.clip(scores, -1, 1), np.nan)


class _Ties:
    """The rows that share their value with another."""

    def __init__(self, values: Array) -> None:
        order = np.argsort(values)
        ordered = values[order]
        repeats = np.flatnonzero(ordered[1:] == ordered[:-1]) + 1
        self._rows = order[repeats]
        self._before = RunningTotals(order, repeats)
        self._before_tie = RunningTotals(order, np.searchsorted(ordered, ordered[repeats]))

    def pairs(self, counts: Array) -> Array:
        """How many pairs of draws of two different rows are tied."""
        if not len(self._rows):
            return np.zeros(counts.shape[1])
        earlier = self._before(counts) - self._before_tie(counts)
        return sum_of_products(counts.take(self._rows, axis=0), earlier)


def _kendall(truth: Array, predicted: Array, params: Params) -> float:
    """The plain score needs each halving once, and so keeps none in memory."""
    pairs = _Pairs(truth, predicted)
    return float(pairs.tau(_halvings(pairs.ranks), Once(len(truth)))[0])


def _prepare_kendall(truth: Array, predicted: Array, params: Params) -> Scorer:
    pairs = _Pairs(truth, predicted)
    halvings = list(_halvings(pairs.ranks))
    return lambda sample: pairs.tau(halvings, sample)


METRICS = (
    Metric(
        "kendall",
        "Kendall rank correlation",
        "The share of pairs of rows that you put in the true order, less the share that you "
        "reverse, with ties allowed for (tau-b): from -1 to 1. Only the order counts. The same "
        "prediction for every row scores 0.",
        higher_is_better=True,
        accepts=Accepts.NUMBER,
        score=_kendall,
        prepare=_prepare_kendall,
        weighable=False,
        undefined=lambda truth: None if np.ptp(truth) else "all values are the same",
    ),
)
