"""Kendall's correlation, in n log n steps for all resamples at once."""

import numpy as np

from scoring.metrics.metric import Accepts, Metric, Params
from scoring.metrics.samples import Array, Sample, dense_ranks, ratio, running_totals


def _untied_pairs(ranks: Array, sample: Sample) -> Array:
    tallies = sample.tally(ranks, int(ranks.max()) + 1)
    return np.asarray((tallies * running_totals(tallies)[:, :-1]).sum(axis=1))


def _discordant_pairs(order: Array, ranks: Array, sample: Sample) -> Array:
    """The number of pairs of drawn rows in which the earlier in `order` has the higher rank.

    A pair is counted at the highest bit in which its ranks differ.
    """
    pairs, places = np.zeros(len(sample.size)), np.arange(len(order))
    for bit in reversed(range(int(ranks.max()).bit_length())):
        # Rows that agree in the higher bits are adjacent, and keep their original order.
        higher, is_set = ranks[order] >> (bit + 1), (ranks[order] >> bit) & 1 > 0
        starts = np.maximum.accumulate(places * (np.diff(higher, prepend=-1) != 0))
        earlier, clear = running_totals(sample.of(order) * is_set), places[~is_set]
        above = earlier.take(clear, axis=1) - earlier.take(starts[clear], axis=1)
        pairs += np.einsum("rn,rn->r", above, sample.of(order[clear]))
        order = np.concatenate([order[clear], order[is_set]])
    return pairs


def _kendall(truth: Array, predicted: Array, params: Params, sample: Sample) -> Array:
    true, pred = dense_ranks(truth), dense_ranks(predicted)
    both = dense_ranks(true * len(pred) + pred)
    in_truth, in_pred, in_either = (_untied_pairs(ranks, sample) for ranks in (true, pred, both))
    discordant = _discordant_pairs(np.argsort(both), pred, sample)
    scores = ratio(in_truth + in_pred - in_either - 2 * discordant, np.sqrt(in_truth * in_pred))
    return np.where(in_truth > 0, np.clip(scores, -1, 1), np.nan)


METRICS = (
    Metric(
        "kendall",
        "Kendall rank correlation",
        "The share of pairs of rows that you put in the true order, less the share that you "
        "reverse, with ties allowed for (tau-b): from -1 to 1. Only the order counts. The same "
        "prediction for every row scores 0.",
        higher_is_better=True,
        accepts=Accepts.NUMBER,
        formula=_kendall,
        weighable=False,
        undefined=lambda truth: None if np.ptp(truth) else "all values are the same",
    ),
)
