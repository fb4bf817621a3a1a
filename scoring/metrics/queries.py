"""Metrics for the order of the rows within each query.

The truth has two columns: a number for the query, and the relevance grade. Rows with equal
predictions get the mean over all their orders, so neither a constant nor the order of a file gains
anything. A row whose prediction is UNLISTED was not retrieved, and earns nothing, as in trec_eval.

Predictions from a TREC run have a second column: each row's rank in the run. It is later than the
rank among the rows, where the run lists documents that were not judged.
"""

import sys
from collections.abc import Callable
from functools import partial

import numpy as np

from scoring.metrics.metric import Accepts, Metric, Params
from scoring.metrics.parameters import Parameter
from scoring.metrics.samples import Array, Sample, Scorer, ratio

UNLISTED = -np.inf
CUTOFF = Parameter(
    "k",
    int,
    None,
    "k",
    sentence="k is {}: later places in a query do not count.",
    at_least=1,
    at_most=10_000,
)
GAIN = Parameter(
    "gain",
    str,
    "linear",
    "Gain",
    "linear: the grade itself. exponential: 2 to the power of the grade, less 1.",
    sentence="The gain is {}.",
    choices=("linear", "exponential"),
)


class _Ranked:
    """The rows query by query, best first. A tie is a run of equal scores within a query.

    An unlisted row has the grade 0 here.
    """

    def __init__(self, queries: Array, grades: Array, predicted: Array) -> None:
        scores, *given_ranks = predicted.reshape(len(queries), -1).T
        order = np.lexsort((-scores, queries))
        self.query, scores = queries[order], scores[order]
        self.grades = np.where(scores == UNLISTED, 0, grades[order])
        opens = np.append(True, self.query[1:] != self.query[:-1])
        self.starts = np.flatnonzero(opens)
        self.rank = np.arange(len(order)) - self.starts[self.query] + 1
        for ranks in given_ranks:
            self.rank = np.maximum(self.rank, ranks[order])
        opens[1:] |= scores[1:] != scores[:-1]
        self._tie, self._tie_starts = opens.cumsum() - 1, np.flatnonzero(opens)
        self.tie_start = self._tie_starts[self._tie]
        self.tie_size = np.bincount(self._tie)[self._tie]
        self.ahead_in_tie = np.arange(len(order)) - self.tie_start

    def in_tie(self, values: Array) -> Array:
        return np.asarray(np.add.reduceat(values, self._tie_starts)[self._tie])

    def before_tie(self, values: Array) -> Array:
        running = np.append(0, values.cumsum())
        return np.asarray(running[self.tie_start] - running[self.starts[self.query]])

    def by_query(self, values: Array) -> Array:
        return np.asarray(np.add.reduceat(values, self.starts))


def _ndcg(queries: Array, grades: Array, scores: Array, params: Params) -> Array:
    gains = np.exp2(grades) - 1 if params.gain == "exponential" else grades

    def gained(ranked: _Ranked) -> Array:
        discount = (ranked.rank <= (params.k or np.inf)) / np.log2(ranked.rank + 1)
        return ranked.by_query(ranked.in_tie(ranked.grades) / ranked.tie_size * discount)

    return ratio(gained(_Ranked(queries, gains, scores)), gained(_Ranked(queries, gains, gains)))


def _average_precision(queries: Array, grades: Array, scores: Array, params: Params) -> Array:
    ranked = _Ranked(queries, (grades > 0).astype(float), scores)
    relevant, size = ranked.in_tie(ranked.grades), ranked.tie_size
    # The expected number of relevant rows up to this rank, given that it holds a relevant one.
    found = ranked.before_tie(ranked.grades) + 1
    found += ranked.ahead_in_tie * ratio(relevant - 1, size - 1)
    precisions = relevant / size * found / ranked.rank
    return ratio(ranked.by_query(precisions), np.bincount(queries, grades > 0))


def _reciprocal_rank(queries: Array, grades: Array, scores: Array, params: Params) -> Array:
    ranked = _Ranked(queries, (grades > 0).astype(float), scores)
    relevant, size, ahead = ranked.in_tie(ranked.grades), ranked.tie_size, ranked.ahead_in_tie
    can_be_first = (ranked.before_tie(ranked.grades) == 0) & (ahead <= size - relevant)
    # The chance that all rows ahead in the tie are irrelevant, from logarithms of factorials.
    log = np.append(0, np.log(np.arange(1, size.max() + 1)).cumsum())
    others = size - relevant.astype(np.intp)
    missed = log[others] - log[(others - ahead).clip(min=0)] - log[size] + log[size - ahead]
    chance = np.where(can_be_first, np.exp(missed.clip(max=0)) * relevant / (size - ahead), 0)
    return ranked.by_query(chance / ranked.rank)


def _mean_over_queries(
    score_queries: Callable[[Array, Array, Array, Params], Array],
    truth: Array,
    predicted: Array,
    params: Params,
) -> Scorer:
    """The mean score of the queries. A resample draws a query as often as its first row."""
    _, firsts, queries = np.unique(truth[:, 0], return_index=True, return_inverse=True)
    scores = score_queries(queries, truth[:, 1], predicted, params)
    return lambda sample: Sample(sample.of(firsts)).mean(scores)


def _nothing_to_rank(truth: Array) -> str | None:
    queries, grades = truth[np.argsort(truth[:, 0])].T
    if ((queries[1:] == queries[:-1]) & (grades[1:] != grades[:-1])).any():
        return None
    return "no query has rows of different grades, so every order scores the same"


_metric = partial(
    Metric,
    higher_is_better=True,
    accepts=Accepts.RANKING,
    lowest=-sys.float_info.max,
    highest=sys.float_info.max,
    undefined=_nothing_to_rank,
    weighable=False,
)
_TIES = " A query with nothing relevant scores 0. Tied rows get the mean over all their orders."

METRICS = (
    _metric(
        "ndcg_by_query",
        "NDCG by query",
        "In each query, the gains of the rows are added up in your order, each divided by "
        "log2(1 + its place), as a share of what the best order gets. The score is the mean over "
        "the queries, from 0 to 1." + _TIES,
        parameters=(CUTOFF, GAIN),
        prepare=partial(_mean_over_queries, _ndcg),
    ),
    _metric(
        "map_by_query",
        "Mean average precision by query",
        "Going down a query in your order, the share of relevant rows so far is noted at each "
        "relevant row (one with a grade above 0) and averaged. The score is the mean over the "
        "queries, from 0 to 1." + _TIES,
        prepare=partial(_mean_over_queries, _average_precision),
    ),
    _metric(
        "mrr_by_query",
        "Mean reciprocal rank by query",
        "Each query scores 1 divided by the place of your first relevant row (one with a grade "
        "above 0). The score is the mean over the queries, from 0 to 1." + _TIES,
        prepare=partial(_mean_over_queries, _reciprocal_rank),
    ),
)
