"""Metrics for a list of items in each cell.

A row holds item codes, without repeats, and is padded on the right with -1. In a predicted
ranking, -1 also stands in the place of a repeated item.
"""

from functools import partial

import numpy as np

from scoring.metrics.metric import Accepts, Metric, Params
from scoring.metrics.samples import Array, Sample, Scorer, ratio


def _lengths(items: Array) -> Array:
    return np.asarray((items >= 0).sum(axis=1))


def _right_items(truth: Array, predicted: Array) -> Array:
    """Mark the predicted items that are true, by a sort, so that long lists stay cheap."""
    both = np.concatenate([truth, predicted], axis=1)
    order = np.argsort(both, axis=1, kind="stable")
    ordered = np.take_along_axis(both, order, axis=1)
    repeats = (ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] >= 0)
    hits = np.zeros(both.shape, dtype=np.bool_)
    np.put_along_axis(hits, order[:, 1:], repeats, axis=1)
    return hits[:, truth.shape[1] :]


def _average_precisions(truth: Array, predicted: Array, params: Params) -> Array:
    hits = _right_items(truth, predicted[:, : params.k])
    precision = np.cumsum(hits, axis=1) / np.arange(1, hits.shape[1] + 1)
    return ratio((precision * hits).sum(axis=1), np.minimum(_lengths(truth), params.k))


def _normalized_gains(truth: Array, predicted: Array, params: Params) -> Array:
    hits = _right_items(truth, predicted[:, : params.k])
    worth = 1 / np.log2(np.arange(params.k) + 2)
    best = np.concatenate([[0.0], np.cumsum(worth)])[np.minimum(_lengths(truth), params.k)]
    return ratio((hits * worth[: hits.shape[1]]).sum(axis=1), best)


def _f1_scores(truth: Array, predicted: Array, params: Params) -> Array:
    return ratio(
        2 * _right_items(truth, predicted).sum(axis=1), _lengths(truth) + _lengths(predicted)
    )


def _prepare_f1_micro(truth: Array, predicted: Array, params: Params) -> Scorer:
    right, given = _right_items(truth, predicted).sum(axis=1), _lengths(truth) + _lengths(predicted)
    return lambda sample: ratio(2 * sample.total(right), sample.total(given))


def _prepare_f1_macro(truth: Array, predicted: Array, params: Params) -> Scorer:
    both = np.hstack([truth, predicted])
    rows, places = np.nonzero(both >= 0)
    if not len(rows):
        return lambda sample: np.zeros(len(sample.size))
    right = np.hstack([np.zeros(truth.shape, np.bool_), _right_items(truth, predicted)])
    order = np.argsort(both[rows, places])
    rows, places = rows[order], places[order]
    labels, is_right = both[rows, places], right[rows, places]
    starts = np.flatnonzero(np.diff(labels, prepend=-1))

    def scores(sample: Sample) -> Array:
        drawn = sample.of(rows)
        given, found = (np.add.reduceat(one, starts, axis=1) for one in (drawn, drawn * is_right))
        return ratio(ratio(2 * found, given).sum(axis=1), (given > 0).sum(axis=1))

    return scores


def _among_first(truth: Array, predicted: Array, params: Params) -> Array:
    return np.asarray(_right_items(truth, predicted[:, : params.k]).any(axis=1), np.float64)


def _several_classes(truth: Array) -> str | None:
    if (truth[:, 1:] < 0).all():
        return None
    return (
        "a row has several true items, and it needs one class (“Mean average precision at k” "
        "allows several; if a class has spaces in its name, write them as _)"
    )


_labels = partial(Metric, higher_is_better=True, accepts=Accepts.LABEL_SET)
_ranked = partial(Metric, higher_is_better=True, accepts=Accepts.RANKED_LIST, params=("k",))

METRICS = (
    _ranked(
        "map_at_k",
        "Mean average precision at k",
        "Each right item among your first k earns the share of right items up to its place. A "
        "row’s sum is divided by the most it could earn, and the rows are averaged, from 0 to 1. "
        "Put your best guesses first.",
        rows=_average_precisions,
    ),
    _ranked(
        "ndcg_at_k",
        "Normalized discounted cumulative gain at k",
        "Each right item among your first k earns 1 / log2(1 + its place). A row’s sum is divided "
        "by the most it could earn, and the rows are averaged, from 0 to 1. Put your best guesses "
        "first.",
        rows=_normalized_gains,
    ),
    _labels(
        "f1_samples",
        "F1 score per row",
        "For each row, twice the number of labels you got right, divided by the number of true "
        "labels plus the number you gave; then the mean over rows, from 0 to 1.",
        rows=_f1_scores,
    ),
    _labels(
        "f1_labels_micro",
        "F1 score of all labels together",
        "Twice the labels that you got right, divided by the true labels plus those that you "
        "gave, over all rows together: from 0 to 1. Common labels weigh most.",
        prepare=_prepare_f1_micro,
    ),
    _labels(
        "f1_labels_macro",
        "Mean F1 score per label",
        "Each label that is true or that you gave gets its own F1 score, and these are averaged: "
        "from 0 to 1. A rare label weighs as much as a common one.",
        prepare=_prepare_f1_macro,
    ),
    _ranked(
        "top_k_accuracy",
        "Top-k accuracy",
        "The share of rows whose true class is among the first k that you list, from 0 to 1.",
        rows=_among_first,
        undefined=_several_classes,
    ),
)
