"""Metrics for probabilities, and for scores of which only the order counts."""

import sys
from functools import partial

import numpy as np

from scoring.metrics.classes import one_class
from scoring.metrics.metric import Accepts, Metric, Params
from scoring.metrics.samples import Array, Sample, ratio, running_totals

EPSILON = sys.float_info.epsilon


def _pairs_won(keys: Array) -> float:
    """Count the (positive, negative) pairs in which the positive is larger; a tie is half.

    A key is a magnitude with the label in its lowest bit. Sorts `keys` in place.
    """
    keys.sort()
    places = np.flatnonzero((keys.astype(np.uint8) & 1).view(np.bool_))
    not_lost = int(places.sum()) - len(places) * (len(places) - 1) // 2
    # Among equal scores the negatives come first, so each tie has one such seam.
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


def _by_class(truth: Array, predicted: Array) -> tuple[Array, Array]:
    """The positive rows and the negative rows, each from the highest score down."""
    order = np.argsort(-predicted)
    positive = truth[order]
    return order.compress(positive), order.compress(~positive)


def _auc_resampled(truth: Array, predicted: Array, params: Params, sample: Sample) -> Array:
    positives, negatives = _by_class(truth, predicted)
    ahead = running_totals(sample.of(positives))
    rivals, own = -predicted[positives], -predicted[negatives]
    beaten_by = ahead.take(np.searchsorted(rivals, own, side="left"), axis=1)
    beaten_by += ahead.take(np.searchsorted(rivals, own, side="right"), axis=1)
    won = np.einsum("rn,rn->r", beaten_by, sample.of(negatives)) / 2
    return ratio(won, ahead[:, -1] * (sample.size - ahead[:, -1]), otherwise=np.nan)


def _gini(truth: Array, predicted: Array, params: Params) -> float:
    return 2 * _auc(truth, predicted, params) - 1


def _gini_resampled(truth: Array, predicted: Array, params: Params, sample: Sample) -> Array:
    scores: Array = 2 * _auc_resampled(truth, predicted, params, sample) - 1
    return scores


def _average_precision(truth: Array, predicted: Array, params: Params, sample: Sample) -> Array:
    positives, negatives = _by_class(truth, predicted)
    drawn, own = sample.of(positives), -predicted[positives]
    found = running_totals(drawn).take(np.searchsorted(own, own, side="right"), axis=1)
    false_alarms = running_totals(sample.of(negatives)).take(
        np.searchsorted(-predicted[negatives], own, side="right"), axis=1
    )
    precision = found / np.maximum(found + false_alarms, 1)
    total = drawn.sum(axis=1)
    scores = ratio(np.einsum("rn,rn->r", precision, drawn), total, otherwise=np.nan)
    return np.where(total < sample.size, scores, np.nan)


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
        score=_auc,
        formula=_auc_resampled,
    ),
    _ranking(
        "average_precision",
        "Average precision",
        "Going down your rows from the highest score, the share of positives so far is noted at "
        "each positive row and averaged. 1 is perfect; guessing gets about the share of positive "
        "rows. Only the order of your scores counts.",
        formula=_average_precision,
    ),
    _ranking(
        "gini",
        "Normalized Gini coefficient",
        "Twice the area under the ROC curve, minus 1: it is 1 if you scored every positive row "
        "above every negative one, and 0 for guessing. Only the order of your scores counts.",
        score=_gini,
        formula=_gini_resampled,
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
)
