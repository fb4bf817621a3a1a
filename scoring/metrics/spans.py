"""Metrics for sentences whose words are tagged: with spans, as in BIO or BIOES, or one by one."""

from itertools import chain, repeat
from operator import eq

import numpy as np

from scoring.metrics.metric import Accepts, Metric, Params
from scoring.metrics.samples import Array, Sample, ratio

# The first letters of tags: inside or middle; end or last; single, unit or whole.
_INSIDE, _LAST, _SINGLE = "IM", "EL", "SUW"
PREFIXES = f"B{_INSIDE}{_LAST}{_SINGLE}"
TAG_ACCURACY = "tag_accuracy"


def _spans(tags: str) -> set[tuple[str, int, int]]:
    """Each span's kind, start and end. As in seqeval, a tag that continues nothing starts one."""
    spans, kind, start, ended = set(), None, 0, False
    for place, tag in enumerate([*tags.split(), "O"]):
        continues = tag[0] in _INSIDE + _LAST and tag[2:] == kind and not ended
        ended = tag[0] in _LAST + _SINGLE
        if continues:
            continue
        if kind is not None:
            spans.add((kind, start, place))
        kind, start = None if tag == "O" else tag[2:], place
    return spans


def _span_counts(true: Array, pred: Array, params: Params) -> Array:
    pairs = zip(map(_spans, true), map(_spans, pred), strict=True)
    return np.array([(len(first) + len(second), len(first & second)) for first, second in pairs])


def _span_f1(truth: Array, counts: Array, params: Params, sample: Sample) -> Array:
    return ratio(2 * sample.total(counts[:, 1]), sample.total(counts[:, 0]))


def _tag_counts(true: Array, pred: Array, params: Params) -> Array:
    pairs = zip(map(str.split, true), map(str.split, pred), strict=True)
    return np.array(
        [(len(tags), sum(map(eq, tags, chain(said, repeat("O"))))) for tags, said in pairs]
    )


def _tag_accuracy(truth: Array, counts: Array, params: Params, sample: Sample) -> Array:
    return ratio(sample.total(counts[:, 1]), sample.total(counts[:, 0]))


METRICS = (
    Metric(
        "span_f1",
        "F1 score of spans",
        "Twice the spans that you got right, divided by the true spans plus yours, over all rows "
        "together: from 0 to 1. A span is right only with the exact start, end and kind.",
        higher_is_better=True,
        accepts=Accepts.TAGS,
        count=_span_counts,
        formula=_span_f1,
    ),
    Metric(
        TAG_ACCURACY,
        "Accuracy of tags",
        "The share of words that you gave the true tag, over all rows together: from 0 to 1. "
        "Case counts.",
        higher_is_better=True,
        accepts=Accepts.TAGS,
        count=_tag_counts,
        formula=_tag_accuracy,
    ),
)
