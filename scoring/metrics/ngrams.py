"""Counts the word or character n-grams that two texts share, for many pairs at once."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import pandas as pd

from scoring.metrics.samples import Array


def word_ngrams(true: list[list[str]], pred: list[list[str]], *, longest: int) -> Array:
    texts = true + pred
    codes = pd.factorize(np.array(list(chain.from_iterable(texts)), dtype=object))[0]
    return _ngrams(codes, texts, longest)


def character_ngrams(true: list[str], pred: list[str], *, longest: int) -> Array:
    texts = true + pred
    return _ngrams(np.frombuffer("".join(texts).encode("utf-32-le"), "<u4"), texts, longest)


def _ngrams(codes: Array, texts: Sequence[Sequence[str]], longest: int) -> Array:
    """For each pair: the counts of true, predicted and shared n-grams, for n from 1 to `longest`.

    `codes` holds the tokens of all `texts` end to end, the true texts first. An n-gram is shared as
    often as it occurs in the text that has it less often.
    """
    pairs, lengths = len(texts) // 2, np.array([len(text) for text in texts], np.int64)
    text = np.repeat(np.arange(len(texts)), lengths)
    ends, kinds = lengths.cumsum()[text], int(codes.max(initial=0)) + 1
    # An n-gram's code combines its pair with its tokens so far.
    starts, runs, shared = np.arange(len(codes)), text % pairs, []
    for step in range(longest):
        runs, distinct = pd.factorize(runs * kinds + codes[starts + step])
        is_pred = text[starts] >= pairs
        sides = [np.bincount(runs[side], minlength=len(distinct)) for side in (~is_pred, is_pred)]
        both, pair = np.minimum(*sides), np.zeros(len(distinct), np.int64)
        pair[runs] = text[starts] % pairs
        shared.append(np.bincount(pair, both, pairs))
        goes_on = (both[runs] > 0) & (starts + step + 1 < ends[starts])
        starts, runs = starts[goes_on], runs[goes_on]
    totals = np.maximum(lengths[:, None] - np.arange(longest), 0)
    return np.column_stack([totals[:pairs], totals[pairs:], *shared]).astype(np.float64)
