"""Metrics that read all target columns of a row together, as a distribution or coordinates."""

import re
import sys
from functools import partial

import numpy as np
import pandas as pd
from numpy.lib.recfunctions import structured_to_unstructured as _columns

from scoring.metrics.metric import Accepts, Metric, Params
from scoring.metrics.samples import Array, Scorer, ratio

EARTH_RADIUS_KM = 6371.0
# Patterns for the names of the two target columns.
_LOCATION = ("lat|^y$", "lon|lng|^x$")
_DIRECTION = ("zen|theta", "azi|phi")


def _shares(values: Array) -> Array:
    return ratio(values, values.sum(axis=1, keepdims=True), otherwise=1 / values.shape[1])


def _divergences(truth: Array, predicted: Array, params: Params) -> Array:
    true, pred = _shares(_columns(truth)), _shares(_columns(predicted))
    odds = np.where(true > 0, true, 1) / np.maximum(pred, sys.float_info.epsilon)
    return np.asarray((true * np.log(odds)).sum(axis=1))


def _no_distribution(truth: Array) -> str | None:
    values = _columns(truth)
    if values.shape[1] < 2:
        return "it needs a target column for each class, with that class’s share or votes"
    sums = values.sum(axis=1)
    are_shares = any(np.allclose(sums, whole, rtol=0.05) for whole in (1, 100))
    if are_shares or (sums.all() and not (values % 1).any()):
        return None
    return "a row is neither shares that add up to 1 or 100, nor votes for at least one class"


def _coordinate_columns(cells: Array, patterns: tuple[str, str]) -> list[Array]:
    """The two columns, in the order of the `patterns` that their names match; otherwise []."""
    names = cells.dtype.names or ()
    for pair in (names, names[::-1]) if len(names) == 2 else ():
        if all(map(partial(re.search, flags=re.IGNORECASE), patterns, pair)):
            return [cells[name] for name in pair]
    return []


def _arcs(first: list[Array], second: list[Array]) -> Array:
    """The angles between points, each a latitude and a longitude in radians."""
    north, east = np.sin(np.subtract(first, second) / 2) ** 2
    half_chord = north + np.cos(first[0]) * np.cos(second[0]) * east
    return np.asarray(2 * np.arcsin(np.sqrt(half_chord.clip(0, 1))))


def _distances(truth: Array, predicted: Array, params: Params) -> Array:
    true, pred = (
        list(np.radians(_coordinate_columns(cells, _LOCATION))) for cells in (truth, predicted)
    )
    return EARTH_RADIUS_KM * _arcs(true, pred)


def _no_location(truth: Array) -> str | None:
    if not (place := _coordinate_columns(truth, _LOCATION)):
        return "it needs two target columns, named like latitude and longitude"
    return "a latitude lies beyond 90 degrees" if (abs(place[0]) > 90).any() else None


def _angles(truth: Array, predicted: Array, params: Params) -> Array:
    true, pred = _coordinate_columns(truth, _DIRECTION), _coordinate_columns(predicted, _DIRECTION)
    return _arcs(*([np.pi / 2 - zenith, azimuth] for zenith, azimuth in (true, pred)))


def _no_direction(truth: Array) -> str | None:
    if not (direction := _coordinate_columns(truth, _DIRECTION)):
        return "it needs two target columns, named like zenith and azimuth"
    in_radians = ((direction[0] >= 0) & (direction[0] < 3.15)).all()
    return None if in_radians else "a zenith lies outside 0 to π, and it needs radians"


def _prepare_lwlrap(truth: Array, predicted: Array, params: Params) -> Scorer:
    true, pred = _columns(truth) > 0, pd.DataFrame(_columns(predicted))
    among_all, among_true = (
        scores.rank(axis=1, method="max", ascending=False) for scores in (pred, pred.where(true))
    )
    precisions = np.nansum((among_true / among_all).to_numpy(), axis=1)
    labels = true.sum(axis=1)
    return lambda sample: ratio(sample.total(precisions), sample.total(labels), otherwise=np.nan)


def _no_indicators(truth: Array) -> str | None:
    values = _columns(truth)
    if values.shape[1] < 2 or not np.isin(values, (0, 1)).all():
        return "it needs a target column for each label, with 0 or 1"
    return None if values.any() else "no row has a label"


_together = partial(Metric, accepts=Accepts.NUMBER, named_columns=True)
_mean_error = partial(_together, higher_is_better=False)

METRICS = (
    _mean_error(
        "kl_divergence",
        "Kullback–Leibler divergence",
        "How far your shares of the classes are from the true shares, on average; 0 is perfect. "
        "Each row is rescaled to add up to 1. A share of 0 for a true class is very costly.",
        rows=_divergences,
        lowest=0.0,
        undefined=_no_distribution,
    ),
    _mean_error(
        "haversine",
        "Mean distance on Earth",
        "How many kilometres your places lie from the true ones on average, along a globe of "
        "radius 6,371 km. Give latitude and longitude in degrees. 0 is perfect.",
        rows=_distances,
        lowest=-360.0,
        highest=360.0,
        undefined=_no_location,
        constant=lambda truth, params: float(np.median(truth)),
    ),
    _mean_error(
        "angular_error",
        "Mean angle between directions",
        "The angle between your direction and the true one on average, from 0 to π. Give zenith "
        "and azimuth in radians. 0 is perfect.",
        rows=_angles,
        undefined=_no_direction,
    ),
    _together(
        "lwlrap",
        "Label-weighted label-ranking average precision",
        "Give each label a score. Each true label earns the share of true labels among those "
        "that you scored at least as high in its row, and all true labels are averaged. "
        "1 is perfect.",
        higher_is_better=True,
        prepare=_prepare_lwlrap,
        undefined=_no_indicators,
    ),
)
