"""Metrics for probabilities, and for scores of which only the order counts."""

import sys
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from scoring.metrics.classes import no_positive, one_class
from scoring.metrics.metric import Accepts, Metric, Params
from scoring.metrics.running_totals import draws_below, draws_of, sum_of_products
from scoring.metrics.samples import Array, Sample, Scorer, dense_ranks, ratio

EPSILON = sys.float_info.epsilon


def _pairs_won(keys: Array) -> float:
    """Count the (positive, negative) pairs in which the positive is larger; a tie counts half.

    A key is a score's magnitude with the label in its lowest bit. Sorts `keys` in place.
    """
    keys.sort()
    places = np.flatnonzero((keys.astype(np.uint8) & 1).view(np.bool_))
    not_lost = int(places.sum()) - len(places) * (len(places) - 1) // 2
    # Among equal scores the negatives come first, so each tie has one negative-positive boundary.
    seams = np.flatnonzero((keys[1:] ^ keys[:-1]) == 1) + 1
    negatives = seams - np.searchsorted(keys, keys[seams - 1], side="left")
    positives = np.searchsorted(keys, keys[seams], side="right") - seams
    return not_lost - int((negatives * positives).sum()) / 2


def _auc(truth: Array, predicted: Array, params: Params) -> float:
    positives = int(np.count_nonzero(truth))
    pairs = positives * (len(truth) - positives)
    if not pairs:
        return np.nan
    # A float's bits, less the sign, sort as its magnitude does. Dropping the sign makes room
    # for the label, and a plain sort is several times faster than an argsort.
    keys = np.asarray(predicted, np.float64).view(np.uint64) << np.uint64(1)
    keys |= truth
    below = predicted < 0
    if not below.any():
        return _pairs_won(keys) / pairs
    negatives_below = int(np.count_nonzero(below & ~truth))
    positives_below = int(np.count_nonzero(below & truth))
    across = (positives - positives_below) * negatives_below
    # Below zero the larger magnitude loses.
    under = positives_below * negatives_below - _pairs_won(keys.compress(below))
    return (across + under + _pairs_won(keys.compress(~below))) / pairs


def _in_order(truth: Array, values: Array) -> tuple[Array, Array]:
    """The positive rows and the negative rows, each from the lowest value to the highest."""
    order = np.argsort(values)
    return order.compress(truth[order]), order.compress(~truth[order])


def _prepare_auc(truth: Array, predicted: Array) -> Callable[[Array], Array]:
    """The AUC of each resample, as a function of its counts by row."""
    positives, negatives = _in_order(truth, predicted)
    beaten = draws_below(predicted, negatives, predicted[positives])
    not_ahead = draws_below(predicted, negatives, predicted[positives], or_equal=True)
    classes = draws_of(positives), draws_of(negatives)

    def scores(counts: Array) -> Array:
        won = sum_of_products(counts.take(positives, axis=0), beaten(counts) + not_ahead(counts))
        pairs = sum_of_products(*(size(counts) for size in classes))
        return ratio(won / 2, pairs, otherwise=np.nan)

    return scores


def _against_the_rest(truth: Array, predicted: Array) -> Iterator[tuple[Array, Array]]:
    """Each class that has a row as the positive one, with its column of the scores."""
    if predicted.ndim == 1:
        yield truth, predicted
        return
    for code in np.unique(truth):
        yield truth == code, np.ascontiguousarray(predicted[:, code])


def _mean_auc(truth: Array, predicted: Array, params: Params) -> float:
    each = [_auc(*pair, params) for pair in _against_the_rest(truth, predicted)]
    return sum(each) / len(each)


def _prepare_mean_auc(truth: Array, predicted: Array, params: Params) -> Scorer:
    classes = [_prepare_auc(*pair) for pair in _against_the_rest(truth, predicted)]

    def scores(sample: Sample) -> Array:
        counts = sample.by_row(repeats=2)
        each = np.array([auc(counts) for auc in classes])
        return ratio(np.nansum(each, axis=0), np.isfinite(each).sum(axis=0), otherwise=np.nan)

    return scores


def _auc_linearised(truth: Array, predicted: Array, units: Array) -> Array | None:
    """The linear approximation of AUC.

    None if the standard error is a tenth or more of the score's distance from 0 or 1, since the
    approximation could then leave that range.
    """
    if truth.min() == truth.max():
        return None
    aucs, pulls = [], np.zeros(len(truth))
    for pair in _against_the_rest(truth, predicted):
        own, own_pulls = _auc_and_pulls(*pair)
        aucs.append(own)
        pulls += own_pulls
    auc, pulls = sum(aucs) / len(aucs), pulls / len(aucs)
    error = np.sqrt((np.bincount(units, pulls) ** 2).sum()) / len(truth)
    return auc + pulls if error < min(auc, 1 - auc) / 10 else None


def _auc_and_pulls(truth: Array, predicted: Array) -> tuple[float, Array]:
    """AUC, and how far each row pulls it, from DeLong's placements: its share of pairs won."""
    places = dense_ranks(-predicted)
    positives, negatives = np.bincount(places, truth), np.bincount(places, ~truth)
    share = float(truth.mean())
    won_by_positive = 1 - (negatives.cumsum() - negatives / 2) / negatives.sum()
    won_against_negative = (positives.cumsum() - positives / 2) / positives.sum()
    won = np.where(truth, won_by_positive[places], won_against_negative[places])
    auc = won[truth].mean()
    return auc, (won - auc) / np.where(truth, share, 1 - share)


def _gini_linearised(truth: Array, predicted: Array, units: Array) -> Array | None:
    values = _auc_linearised(truth, predicted, units)
    return None if values is None else 2 * values - 1


def _gini(truth: Array, predicted: Array, params: Params) -> float:
    return 2 * _auc(truth, predicted, params) - 1


def _prepare_gini(truth: Array, predicted: Array, params: Params) -> Scorer:
    auc = _prepare_mean_auc(truth, predicted, params)
    return lambda sample: 2 * auc(sample) - 1


def _prepare_average_precision(truth: Array, predicted: Array, params: Params) -> Scorer:
    doubt = -predicted
    positives, negatives = _in_order(truth, doubt)
    hits, alarms = (
        draws_below(doubt, rows, doubt[positives], or_equal=True) for rows in (positives, negatives)
    )
    classes = draws_of(positives), draws_of(negatives)

    def scores(sample: Sample) -> Array:
        counts = sample.by_row()
        found = hits(counts)
        precision = ratio(found, found + alarms(counts))
        total = sum_of_products(counts.take(positives, axis=0), precision)
        positive, negative = (size(counts)[0] for size in classes)
        return np.where(negative > 0, ratio(total, positive, otherwise=np.nan), np.nan)

    return scores


def _prepare_equal_error_rate(truth: Array, predicted: Array, params: Params) -> Scorer:
    """Where the ROC curve, its points joined by lines, crosses the falling diagonal."""
    doubt = -predicted
    cuts = np.append(np.unique(doubt), np.inf)
    passing = [draws_below(doubt, rows, cuts) for rows in _in_order(truth, doubt)]

    def scores(sample: Sample) -> Array:
        counts, each = sample.by_row(), np.arange(len(sample.size))
        passed = [totals(counts) for totals in passing]

        def point(cut: Array) -> tuple[Array, Array]:
            """The rate of false alarms, and how far the curve is beyond the diagonal."""
            hits, alarms = (ratio(one[cut, each], one[-1], otherwise=np.nan) for one in passed)
            return alarms, hits + alarms - 1

        before, after = np.zeros_like(each), np.full_like(each, len(cuts) - 1)
        for _ in range(len(cuts).bit_length()):
            middle = (before + after) // 2
            crossed = point(middle)[1] >= 0
            before, after = np.where(crossed, before, middle), np.where(crossed, middle, after)
        (first, low), (second, high) = point(before), point(after)
        return np.asarray((first * high - second * low) / (high - low))

    return scores


def _probabilistic_f1(truth: Array, predicted: Array, params: Params, sample: Sample) -> Array:
    positives = sample.total(truth)
    scores = ratio(2 * sample.total(predicted * truth), positives + sample.total(predicted))
    return np.where(positives > 0, scores, np.nan)


def _log_losses(truth: Array, predicted: Array, params: Params) -> Array:
    if predicted.ndim == 1:
        given = np.where(truth, predicted, 1 - predicted)
    else:
        own = predicted[np.arange(len(truth)), truth]
        given = ratio(own, predicted.sum(axis=1), otherwise=1 / predicted.shape[1])
    losses: Array = -np.log(np.clip(given, EPSILON, 1 - EPSILON))
    return losses


_ranking = partial(
    Metric,
    higher_is_better=True,
    accepts=Accepts.SCORE,
    lowest=-sys.float_info.max,
    highest=sys.float_info.max,
    undefined=one_class,
)
_loss = partial(Metric, higher_is_better=False, accepts=Accepts.PROBABILITY)

METRICS = (
    _ranking(
        "roc_auc",
        "Area under the ROC curve",
        "The chance that you scored a random positive row above a random negative one: 1 is "
        "perfect and 0.5 is guessing. Only the order of your scores counts.",
        score=_mean_auc,
        prepare=_prepare_mean_auc,
        linearised=_auc_linearised,
        per_class=True,
    ),
    _ranking(
        "average_precision",
        "Average precision",
        "Going down your rows from the highest score, the share of positives so far is noted at "
        "each positive row and averaged. 1 is perfect; guessing gets about the share of positive "
        "rows. Only the order of your scores counts.",
        prepare=_prepare_average_precision,
    ),
    _ranking(
        "gini",
        "Normalized Gini coefficient",
        "Twice the area under the ROC curve, minus 1: it is 1 if you scored every positive row "
        "above every negative one, and 0 for guessing. Only the order of your scores counts.",
        score=_gini,
        prepare=_prepare_gini,
        linearised=_gini_linearised,
    ),
    _loss(
        "brier",
        "Brier score",
        "The mean squared difference between your probability and what happened (1 for the "
        "positive class, else 0). 0 is perfect; always saying 0.5 gets 0.25.",
        rows=lambda truth, predicted, params: (predicted - truth) ** 2,
    ),
    _loss(
        "log_loss",
        "Log loss",
        "The mean of minus the logarithm of the probability that you gave the true class. 0 is "
        "perfect. Being sure and wrong is very costly, so avoid probabilities of exactly 0 or 1.",
        rows=_log_losses,
        per_class=True,
    ),
    _ranking(
        "eer",
        "Equal error rate",
        "Your rows are cut at the score where as large a share of the positives is missed as of "
        "the negatives is accepted. This is that share: 0 is perfect, 0.05 is 5% and 0.5 is "
        "guessing. Only the order of your scores counts.",
        higher_is_better=False,
        prepare=_prepare_equal_error_rate,
    ),
    Metric(
        "f1_probabilistic",
        "Probabilistic F1 score",
        "The F1 score, where a probability of 0.3 counts as 0.3 of a positive prediction: twice "
        "the sum of your probabilities on positive rows, divided by the number of those rows "
        "plus the sum of all your probabilities. 1 is perfect.",
        higher_is_better=True,
        accepts=Accepts.PROBABILITY,
        formula=_probabilistic_f1,
        undefined=no_positive,
        constant=lambda truth, params: 1.0,
    ),
)
