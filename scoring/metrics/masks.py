"""Overlap of masks, computed from their runs.

A mask is the bytes of its *edges*: the increasing int64 pixel positions, counted from 0, at which
its runs start and stop in turn.
"""

from functools import partial

import numpy as np

from scoring.metrics.metric import Accepts, Array, Metric, Params
from scoring.metrics.parameters import Parameter
from scoring.metrics.samples import Sample, ratio

MAX_PIXELS = 10**12
# With this many masks laid end to end, a float still holds every position exactly.
_BATCH_ROWS = 128

PIXELS = Parameter(
    "pixels",
    int,
    None,
    "Pixels in an image",
    "Width times height, if all images have one size. Masks of another size are then refused.",
    sentence="An image has {:,} pixels.",
    at_least=1,
    at_most=MAX_PIXELS,
)


def pixel_counts(truth: Array, predicted: Array) -> Array:
    """For each pair of masks, the pixels in the true one, in the predicted one, and in both."""
    counts = np.empty((len(truth), 3))
    for start in range(0, len(truth), _BATCH_ROWS):
        rows = slice(start, start + _BATCH_ROWS)
        (true, true_bounds), (pred, pred_bounds) = map(_end_to_end, (truth[rows], predicted[rows]))
        # The true pixels before each true edge. Between edges they grow by 1 a pixel, or by 0.
        before = np.r_[0, np.repeat(np.cumsum(_lengths(true)), 2)][:-1]
        covered = np.interp(pred, true, before) if len(true) else np.zeros(len(pred))
        counts[rows, 0] = _totals(true, true_bounds)
        counts[rows, 1] = _totals(pred, pred_bounds)
        counts[rows, 2] = _totals(covered, pred_bounds)
    return counts


def _end_to_end(masks: Array) -> tuple[Array, Array]:
    """The edges of all masks laid end to end, and the bounds of each mask's runs among all runs."""
    sizes = np.fromiter(map(len, masks), np.int64, len(masks)) // 8
    shifts = np.repeat(np.arange(len(masks)) * (MAX_PIXELS + 1.0), sizes)
    return np.frombuffer(b"".join(masks), np.int64) + shifts, np.r_[0, np.cumsum(sizes // 2)]


def _lengths(edges: Array) -> Array:
    return np.asarray(edges[1::2] - edges[::2])


def _totals(edges: Array, bounds: Array) -> Array:
    return np.asarray(np.diff(np.r_[0, np.cumsum(_lengths(edges))][bounds]))


def _pooled_dice(truth: Array, counts: Array, params: Params, sample: Sample) -> Array:
    true, pred, shared = map(sample.total, counts.T)
    return ratio(2 * shared, true + pred, otherwise=1.0)


def _fbeta_scores(truth: Array, counts: Array, params: Params) -> Array:
    (true, pred, shared), weight = counts.T, params.beta**2
    return ratio((1 + weight) * shared, weight * true + pred, otherwise=1.0)


def _dice(truth: Array, counts: Array, params: Params) -> Array:
    return _fbeta_scores(truth, counts, Params(beta=1))


def _iou(truth: Array, counts: Array, params: Params) -> Array:
    true, pred, shared = counts.T
    return ratio(shared, true + pred - shared, otherwise=1.0)


_overlap = partial(
    Metric,
    higher_is_better=True,
    accepts=Accepts.MASK,
    parameters=(PIXELS,),
    count=lambda truth, predicted, params: pixel_counts(truth, predicted),
)

METRICS = (
    _overlap(
        "dice",
        "Dice of masks",
        "Twice the pixels that the predicted and the true mask share, over the pixels of both, "
        "averaged over rows. Two empty masks score 1.",
        rows=_dice,
    ),
    _overlap(
        "iou",
        "IoU of masks",
        "The pixels that the predicted and the true mask share, over the pixels in either, "
        "averaged over rows. Two empty masks score 1.",
        rows=_iou,
    ),
    _overlap(
        "dice_pooled",
        "Dice of all masks together",
        "Twice the pixels that the predicted and the true masks share, over the pixels of both, "
        "with all rows counted together. Large masks weigh most.",
        formula=_pooled_dice,
    ),
    _overlap(
        "fbeta_masks",
        "F-beta score of masks",
        "Like Dice, averaged over rows, but with a beta below 1 extra pixels cost more than "
        "missed ones, and above 1 less. Two empty masks score 1.",
        params=("beta",),
        rows=_fbeta_scores,
    ),
)
