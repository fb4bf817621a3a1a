"""Metrics for predicted numbers."""

import sys
from collections.abc import Callable
from functools import partial

import numpy as np

from scoring.metrics.metric import LARGEST, Accepts, Metric, Params
from scoring.metrics.running_totals import RunningTotals
from scoring.metrics.samples import Array, Once, Sample, Scorer, dense_ranks, ratio

WORST_R2 = -(LARGEST**2)


def _squared_errors(truth: Array, predicted: Array, params: Params) -> Array:
    errors: Array = truth - predicted
    errors *= errors
    return errors


def _absolute_errors(truth: Array, predicted: Array, params: Params) -> Array:
    errors: Array = np.abs(truth - predicted)
    return errors


def _rmse(truth: Array, predicted: Array, params: Params, sample: Sample) -> Array:
    return np.sqrt(sample.mean(_squared_errors(truth, predicted, params)))


def _rmsle(truth: Array, predicted: Array, params: Params, sample: Sample) -> Array:
    return _rmse(np.log1p(truth), np.log1p(predicted), params, sample)


def _prepare_median_ae(truth: Array, predicted: Array, params: Params) -> Scorer:
    errors = _absolute_errors(truth, predicted, params)
    order = np.argsort(errors)

    def scores(sample: Sample) -> Array:
        reached, half = np.cumsum(sample.of(order), axis=1), sample.size[:, None] / 2
        lower, upper = (reached >= half).argmax(axis=1), (reached > half).argmax(axis=1)
        return np.asarray((errors[order[lower]] + errors[order[upper]]) / 2)

    return scores


def _magnitudes(truth: Array) -> Array:
    return np.maximum(np.abs(truth), sys.float_info.epsilon)


def _relative_errors(truth: Array, predicted: Array, params: Params) -> Array:
    errors: Array = np.abs(truth - predicted) / _magnitudes(truth)
    return errors


def _symmetric_errors(truth: Array, predicted: Array, params: Params) -> Array:
    return ratio(2 * np.abs(truth - predicted), np.abs(truth) + np.abs(predicted))


def _pinball_losses(truth: Array, predicted: Array, params: Params) -> Array:
    short = truth - predicted
    losses: Array = np.maximum(params.quantile * short, (params.quantile - 1) * short)
    return losses


def _r2(truth: Array, predicted: Array, params: Params, sample: Sample) -> Array:
    deviations = sample.centred(truth)
    deviations *= deviations
    residual = sample.total(_squared_errors(truth, predicted, params))
    with np.errstate(over="ignore"):
        unexplained = ratio(residual, sample.total(deviations), otherwise=np.nan)
    scores: Array = np.maximum(1 - unexplained, WORST_R2)
    return scores


def _correlation(actual: Array, pred: Array, sample: Sample) -> Array:
    """Correlate centred values. Constant predictions get 0; a constant truth has no score."""
    spread = np.sqrt(sample.total(actual * actual))
    scores = ratio(sample.total(actual * pred), spread * np.sqrt(sample.total(pred * pred)))
    return np.where(spread > 0, np.clip(scores, -1, 1), np.nan)


def _pearson(truth: Array, predicted: Array, params: Params, sample: Sample) -> Array:
    # Scaling by a power of two is exact, and keeps the squares of tiny predictions above zero.
    scaled = np.ldexp(predicted, -np.frexp(np.abs(predicted).max())[1])
    return _correlation(sample.centred(truth), sample.centred(scaled), sample)


def _centred_ranks(values: Array) -> Callable[[Sample], Array]:
    """Per row and resample: the number of draws below the row, minus the number above it.

    That equals twice the row's centred rank, where ties share their mean rank.
    """
    codes = dense_ranks(values)
    totals = RunningTotals(np.argsort(codes), np.append(0, np.bincount(codes).cumsum()))

    def ranks(sample: Sample) -> Array:
        below = totals(sample.by_row())
        return np.take(below[:-1] - (sample.size - below[1:]), codes, axis=0)

    return ranks


def _prepare_spearman(truth: Array, predicted: Array, params: Params) -> Scorer:
    true, pred = _centred_ranks(truth), _centred_ranks(predicted)
    return lambda sample: _correlation(true(sample).T, pred(sample).T, sample)


def _no_spread(truth: Array) -> str | None:
    varies = np.any(Once(len(truth)).centred(truth) ** 2)
    return None if varies else "all values are the same"


def _has_zero(truth: Array) -> str | None:
    if truth.all():
        return None
    return "a value is 0, and no error is a percentage of 0 (“Mean absolute error” allows it)"


def _middle_of_densest_half(truth: Array, params: Params) -> float:
    ordered, half = np.sort(truth), len(truth) // 2
    start = np.argmin(ordered[half:] - ordered[: len(truth) - half])
    return float(ordered[start] + ordered[start + half]) / 2


def _mape_constant(truth: Array, params: Params) -> float:
    return float(np.quantile(truth, 0.5, weights=1 / _magnitudes(truth), method="inverted_cdf"))


def _smape_constant(truth: Array, params: Params) -> float:
    """The loss has no closed-form minimum, so try about a thousand evenly spaced quantiles."""
    values = np.sort(truth)[:: max(1, len(truth) // 1000)]
    return float(min(values, key=lambda value: _symmetric_errors(values, value, params).mean()))


_error = partial(Metric, higher_is_better=False, accepts=Accepts.NUMBER)
_fit = partial(Metric, higher_is_better=True, accepts=Accepts.NUMBER, undefined=_no_spread)

METRICS = (
    _error(
        "rmse",
        "Root mean squared error",
        "Your errors are squared and averaged, and the root is taken, so the score is in the "
        "target’s own unit. 0 is perfect. A few large errors cost more than many small ones.",
        formula=_rmse,
    ),
    _error(
        "mse",
        "Mean squared error",
        "The mean of your squared errors. 0 is perfect. A few large errors cost more than many "
        "small ones.",
        rows=_squared_errors,
    ),
    _error(
        "mae",
        "Mean absolute error",
        "How far your predictions are from the true values on average, in the target’s own unit. "
        "0 is perfect.",
        rows=_absolute_errors,
        constant=lambda truth, params: float(np.median(truth)),
    ),
    _error(
        "median_ae",
        "Median absolute error",
        "Half of your predictions are at least this close to the true value. 0 is perfect. "
        "A few wild misses do not count.",
        prepare=_prepare_median_ae,
        constant=_middle_of_densest_half,
    ),
    _error(
        "rmsle",
        "Root mean squared logarithmic error",
        "The root mean squared error of log(1 + value), so being off by a factor costs about the "
        "same for small and large values. 0 is perfect. Predictions cannot be negative.",
        lowest=0.0,
        formula=_rmsle,
        constant=lambda truth, params: float(np.expm1(np.log1p(truth).mean())),
    ),
    _fit(
        "r2",
        "R²",
        "The share of the target’s variance that your predictions explain: 1 is perfect, 0 is as "
        "good as always predicting the mean, and below 0 is worse than that.",
        formula=_r2,
    ),
    _error(
        "mape",
        "Mean absolute percentage error",
        "The mean of your errors, each as a share of the true value: 0.1 means 10% off on "
        "average, and 0 is perfect. Errors on small values weigh most.",
        rows=_relative_errors,
        undefined=_has_zero,
        constant=_mape_constant,
    ),
    _error(
        "smape",
        "Symmetric mean absolute percentage error",
        "The mean of your errors, each as a share of the average size of the true and the "
        "predicted value: 0.1 means about 10% off. 0 is perfect and 2 is the worst.",
        rows=_symmetric_errors,
        constant=_smape_constant,
    ),
    _error(
        "pinball",
        "Pinball loss",
        "Rewards predicting a quantile. Each unit too low costs the quantile, and each unit too "
        "high costs 1 minus the quantile; the score is the mean cost. 0 is perfect.",
        params=("quantile",),
        rows=_pinball_losses,
        constant=lambda truth, params: float(
            np.quantile(truth, params.quantile, method="inverted_cdf")
        ),
    ),
    _fit(
        "pearson",
        "Pearson correlation",
        "How closely your predictions and the true values follow a rising straight line, from "
        "-1 to 1. Scale and offset do not count. The same prediction for every row scores 0.",
        formula=_pearson,
    ),
    _fit(
        "spearman",
        "Spearman rank correlation",
        "How well your predictions put the rows in the true order, from -1 to 1. Only the order "
        "counts. The same prediction for every row scores 0.",
        prepare=_prepare_spearman,
        weighable=False,
    ),
)
