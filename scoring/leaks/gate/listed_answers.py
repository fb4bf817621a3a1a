"""Detects a text that lists answers, in any layout and however few the test rows are."""

import math
import re
from collections.abc import Iterator
from itertools import groupby

import numpy as np
import pandas as pd
import pyarrow as pa

from scoring.leaks.gate.pairing import Hidden
from scoring.leaks.gate.quotes import MOST_QUOTED, words
from scoring.metrics import Array
from scoring.tables.cells import canonical, positions
from scoring.tables.repeats import value_codes
from scoring.tasks.solution import USAGE

# An innocent text is flagged with a probability of about 2 to the minus this.
BITS_BEYOND_LUCK = 10
FEWEST_LISTED = 3
# Only the labels of this many first rows are searched for, each cut to this many characters.
_SOUGHT_ROWS, _SOUGHT_LENGTH = 5000, 60
_BASE = 1_000_003


def listed_answers(text: str, hidden: Hidden) -> str | None:
    """A description of the answers that the text lists, for a message; None if it lists none."""
    if not (text_words := _words(text)):
        return None
    spellings = canonical(pa.array(text_words, pa.string()))
    by_id = [positions(spellings, ids.cast(spellings.type)) for _, ids in hidden.ids]
    named = [np.where(hidden.scored[rows], rows, -1) for rows in by_id]
    for rows in _orders(hidden, named):
        for name in hidden.targets:
            labels = hidden.cells[name].take(rows[hidden.scored[rows]][:_SOUGHT_ROWS])
            if _has_stretch(text_words, labels.to_pylist()):
                return "the labels of test rows, one after another"
    for name in (*hidden.targets, USAGE):
        codes = value_codes(hidden.cells[name])
        if any(_lists_one_kind(rows, codes, hidden.scored) for rows in named):
            return "the ids of test rows that share a label or a part"
    return None


def _words(text: str) -> list[str]:
    """The text's words, with 1.0 read as 1."""
    return words(re.sub(r"(?<=\d)\.0+\b", "", text))


def _orders(hidden: Hidden, named: list[Array]) -> Iterator[Array]:
    """Row orders to try: the solution's, the test table's, the source's, and the text's own."""
    yield np.arange(len(hidden.cells))
    for places in (hidden.places, hidden.source_rows and hidden.source_rows[0]):
        if places is not None:
            yield np.argsort(places, kind="stable")
    yield from (pd.unique(rows[rows >= 0]) for rows in named)


def _has_stretch(text_words: list[str], labels: list[str]) -> bool:
    """Whether the text has many labels in their order, ignoring words that are in no label."""
    codes, vocabulary = pd.factorize(pd.Index(_words(" ".join(c[:_SOUGHT_LENGTH] for c in labels))))
    if len(vocabulary) < 2 or len(labels) <= FEWEST_LISTED:
        return False
    # Labels of one character may be run together, as in 01101001.
    letters = {word for word in vocabulary if len(word) == 1}
    text_words = [
        c for w in text_words for c in (w if len(w) >= 8 and letters.issuperset(w) else [w])
    ]
    found = vocabulary.get_indexer(pd.Index(text_words))
    if not len(found := found[found >= 0]):
        return False
    surprise = -np.log2(np.bincount(codes) / len(codes))[codes]
    bits = BITS_BEYOND_LUCK + math.log2(len(found) * len(codes))
    shortest = (MOST_QUOTED + 1) * len(codes) / len(labels)
    length = min(math.ceil(max(bits / surprise.mean(), shortest)), len(codes))
    if len(found) < length or surprise.sum() < BITS_BEYOND_LUCK / 2:
        return False
    # A stretch of only the commonest class is no evidence.
    informative = _window_sums(surprise, length) >= 0.9 * min(bits, surprise.sum())
    return bool(
        np.isin(_window_hashes(codes, length)[informative], _window_hashes(found, length)).any()
    )


def _window_sums(values: Array, length: int) -> Array:
    """The sum of every window of this length."""
    totals = np.cumsum(np.concatenate([np.zeros(1, values.dtype), values]))
    return np.asarray(totals[length:] - totals[:-length])


def _window_hashes(codes: Array, length: int) -> Array:
    """A rolling hash of every window of this length: a polynomial modulo 2 to the 64."""
    up, down = (np.full(len(codes), pow(_BASE, n, 2**64), np.uint64).cumprod() for n in (1, -1))
    sums = _window_sums((codes + 1).astype(np.uint64) * up, length)
    return np.asarray(sums * down[: len(sums)])


def _lists_one_kind(rows: Array, codes: Array, scored: Array) -> bool:
    """Whether consecutive ids share a code, and are all of its rows or too many for chance."""
    sizes = np.bincount(codes[scored], minlength=codes.max() + 1)
    bits = 2 * BITS_BEYOND_LUCK
    kinds = np.where(rows >= 0, codes[rows], -1).tolist()
    for code, places in groupby(range(len(rows)), kinds.__getitem__):
        if code >= 0 and (count := len(set(rows[list(places)]))) >= FEWEST_LISTED:
            is_all = count == sizes[code] < scored.sum()
            surprise = count * -math.log2(sizes[code] / scored.sum())
            if is_all or (count > MOST_QUOTED and surprise >= bits):
                return True
    return False
