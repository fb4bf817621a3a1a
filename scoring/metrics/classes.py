"""Metrics for predicted classes."""

from functools import partial

import numpy as np

from scoring.metrics.metric import Accepts, Metric, Params
from scoring.metrics.samples import Array, Sample, ratio


def one_class(truth: Array) -> str | None:
    return "there is only one class" if truth.min() == truth.max() else None


def no_positive(truth: Array) -> str | None:
    return None if truth.any() else "no row has the positive class"


def _correct(truth: Array, predicted: Array, params: Params) -> Array:
    return np.asarray(truth == predicted)


def _tallies(truth: Array, predicted: Array, sample: Sample) -> tuple[Array, Array, Array]:
    """Per resample and class: the numbers of true rows, of predicted rows, and of correct ones."""
    kinds = int(max(truth.max(), predicted.max())) + 1
    outcomes = sample.tally(2 * truth.astype(np.intp) + (truth == predicted), 2 * kinds)
    missed, found = outcomes[:, ::2], outcomes[:, 1::2]
    return missed + found, sample.tally(predicted, kinds), found


def _balanced_accuracy(truth: Array, predicted: Array, params: Params, sample: Sample) -> Array:
    actual, _, found = _tallies(truth, predicted, sample)
    return ratio(ratio(found, actual).sum(axis=1), (actual > 0).sum(axis=1))


def _f_score(truth: Array, predicted: Array, beta: float, sample: Sample) -> Array:
    actual, pred, found = (sample.total(rows) for rows in (truth, predicted, truth & predicted))
    return np.where(actual > 0, ratio((1 + beta**2) * found, beta**2 * actual + pred), np.nan)


def _f1_macro(truth: Array, predicted: Array, params: Params, sample: Sample) -> Array:
    actual, pred, found = _tallies(truth, predicted, sample)
    return ratio(ratio(2 * found, actual + pred).sum(axis=1), (actual + pred > 0).sum(axis=1))


def _f1_weighted(truth: Array, predicted: Array, params: Params, sample: Sample) -> Array:
    actual, pred, found = _tallies(truth, predicted, sample)
    return ratio((ratio(2 * found, actual + pred) * actual).sum(axis=1), sample.size)


def _unless_one_class(scores: Array, actual: Array) -> Array:
    return np.where((actual > 0).sum(axis=1) > 1, scores, np.nan)


def _mcc(truth: Array, predicted: Array, params: Params, sample: Sample) -> Array:
    actual, pred, found = _tallies(truth, predicted, sample)
    pairs = sample.size**2
    shared = found.sum(axis=1) * sample.size - (actual * pred).sum(axis=1)
    spread = np.sqrt((pairs - (actual**2).sum(axis=1)) * (pairs - (pred**2).sum(axis=1)))
    return _unless_one_class(ratio(shared, spread), actual)


def _cohen_kappa(truth: Array, predicted: Array, params: Params, sample: Sample) -> Array:
    actual, pred, found = _tallies(truth, predicted, sample)
    chance = (actual * pred).sum(axis=1)
    kappa = ratio(found.sum(axis=1) * sample.size - chance, sample.size**2 - chance)
    return _unless_one_class(kappa, actual)


def _quadratic_kappa(truth: Array, predicted: Array, params: Params, sample: Sample) -> Array:
    # With quadratic weights the sums over the confusion matrix reduce to moments of the codes.
    actual, pred = truth.astype(np.float64), predicted.astype(np.float64)
    observed = sample.size * sample.total((actual - pred) ** 2)
    crossed = 2 * sample.total(actual) * sample.total(pred)
    chance = sample.size * sample.total(actual**2 + pred**2) - crossed
    return _unless_one_class(1 - ratio(observed, chance), sample.tally(truth, int(truth.max()) + 1))


_metric = partial(Metric, higher_is_better=True, accepts=Accepts.CLASS)

METRICS = (
    _metric(
        "accuracy",
        "Accuracy",
        "The share of rows whose class you got right, from 0 to 1.",
        rows=_correct,
    ),
    _metric(
        "balanced_accuracy",
        "Balanced accuracy",
        "For each class, the share of its rows that you got right; then the mean over the "
        "classes, from 0 to 1. A rare class counts as much as a common one.",
        formula=_balanced_accuracy,
    ),
    _metric(
        "f1",
        "F1 score",
        "Balances precision (how many of the rows you called positive are positive) and recall "
        "(how many of the positive rows you found), from 0 to 1. Both must be good to score well.",
        params=("positive",),
        formula=lambda truth, predicted, params, sample: _f_score(truth, predicted, 1, sample),
        undefined=no_positive,
        constant=lambda truth, params: True,
    ),
    _metric(
        "f1_macro",
        "Macro F1 score",
        "The F1 score, which balances precision and recall, is worked out for each class and "
        "averaged, from 0 to 1. A rare class counts as much as a common one.",
        formula=_f1_macro,
    ),
    _metric(
        "f1_micro",
        "Micro F1 score",
        "The F1 score of all classes pooled, from 0 to 1. With one class a row it equals the "
        "share of rows that you got right.",
        rows=_correct,
    ),
    _metric(
        "f1_weighted",
        "Weighted F1 score",
        "The F1 score, which balances precision and recall, is worked out for each class and "
        "averaged, from 0 to 1. Each class counts in proportion to its rows.",
        formula=_f1_weighted,
    ),
    _metric(
        "fbeta",
        "F-beta score",
        "Balances precision (how many of the rows you called positive are positive) and recall "
        "(how many of the positive rows you found), from 0 to 1. A beta above 1 favours recall; "
        "one below 1 favours precision.",
        params=("positive", "beta"),
        formula=lambda truth, pred, params, sample: _f_score(truth, pred, params.beta, sample),
        undefined=no_positive,
        constant=lambda truth, params: True,
    ),
    _metric(
        "mcc",
        "Matthews correlation",
        "The correlation between your classes and the true ones: 1 is perfect, and 0 is what "
        "guessing or always naming one class gets, however unequal the classes are.",
        formula=_mcc,
        undefined=one_class,
    ),
    _metric(
        "cohen_kappa",
        "Cohen’s kappa",
        "How much more often your classes agree with the true ones than they would by chance: "
        "1 is perfect and 0 is chance.",
        formula=_cohen_kappa,
        undefined=one_class,
    ),
    _metric(
        "quadratic_kappa",
        "Quadratic weighted kappa",
        "Agreement beyond chance on ordered classes, such as ratings: 1 is perfect and 0 is "
        "chance. Being two classes off costs four times as much as being one off.",
        formula=_quadratic_kappa,
        undefined=one_class,
        ordinal=True,
    ),
)
