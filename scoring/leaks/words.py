"""Detects text that states the answer.

Honest text shows its class through many words, each of which is often absent or misleading. So text
counts only if it spells the answer out, or if one fixed word stands for each class.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from scoring.leaks.sample import ERRORS_LEFT, FEWEST_ROWS, Answer
from scoring.metrics import Array
from scoring.tables.alphabets import Alphabet
from scoring.tables.cells import matches, numbers, unchunked
from scoring.tables.repeats import distinct_cells, pair_codes

MOST_CLASSES = 50
LONGEST_TEXT = 10_000
MOST_CHARACTERS = 2_000_000
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_STANDS_ALONE = r"[\p{Han}\p{Hiragana}\p{Katakana}]"
_BETWEEN_WORDS = r"[^\pL\pM\pN]"


def states_answer(texts: pa.Array, answer: Answer) -> bool:
    """Whether these filled cells, which are in random order, hold their rows' answers."""
    texts = pc.utf8_slice_codeunits(unchunked(texts), 0, LONGEST_TEXT)
    rows = np.flatnonzero(np.cumsum(pc.utf8_length(texts)) <= MOST_CHARACTERS)
    texts, answer = texts.take(rows), answer.take(rows)
    if len(rows) < FEWEST_ROWS:
        return False
    if answer.values is not None and _quotes_number(texts, answer.values):
        return True
    _, firsts, codes = np.unique(answer.codes, return_index=True, return_inverse=True)
    if not 2 <= len(firsts) <= MOST_CLASSES:
        return False
    texts, names = padded_words(texts), padded_words(answer.cells.take(firsts)).to_pylist()
    return _word_for_each_class(texts, codes) or _names_class(texts, codes, names)


def padded_words(texts: pa.Array) -> pa.Array:
    """Each text's words in lower case, with one space before and after each."""
    spellings, rows = distinct_cells(texts)
    lower = pc.utf8_lower(spellings)
    alphabet = Alphabet(lower)
    apart = pc.replace_substring_regex(lower, rf"(\d+|{alphabet.narrow(_STANDS_ALONE)})", r" \1 ")
    padded = pc.binary_join_element_wise("", apart.cast(pa.string()), "", " ")
    return pc.replace_substring_regex(padded, f"{alphabet.narrow(_BETWEEN_WORDS)}+", " ").take(rows)


def _words(texts: pa.Array) -> tuple[Array, pa.Array]:
    """The row of each word, and the words."""
    lists = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(texts))
    return np.asarray(pc.list_parent_indices(lists)), pc.list_flatten(lists)


def _word_for_each_class(texts: pa.Array, codes: Array) -> bool:
    """Whether every class but one has a word, or two in a row, that marks just its rows."""
    sizes = np.bincount(codes)
    if (minority := len(codes) - sizes.max()) < FEWEST_ROWS / 2:
        return False
    rows, words = _words(texts)
    single = np.asarray(pc.dictionary_encode(words).indices, np.int64)
    joined = rows[1:] == rows[:-1]
    double = pair_codes(single[:-1][joined], single[1:][joined]) + single.max() + 1
    terms, rows = np.concatenate([single, double]), np.concatenate([rows, rows[1:][joined]])
    terms, rows = np.divmod(pd.unique(terms * len(codes) + rows), len(codes))
    pairs, inside = np.unique(terms * len(sizes) + codes[rows], return_counts=True)
    term, code = np.divmod(pairs, len(sizes))
    outside = np.bincount(terms)[term] - inside
    errors = sizes.copy()
    again = inside > 1  # A word that occurs in only one row marks nothing.
    np.minimum.at(errors, code[again], (sizes[code] - inside + outside)[again])
    return bool(errors.sum() - errors.max() <= ERRORS_LEFT * minority)


def _names_class(texts: pa.Array, codes: Array, names: list[str]) -> bool:
    """Whether texts name only their own class: most of them, or some in a fixed phrase."""
    named_class, count = np.zeros(len(codes), np.int64), np.zeros(len(codes), np.int64)
    # Longest first, so that “not sick” is removed before the search for “sick”.
    for code in sorted(range(len(names)), key=lambda code: -len(names[code])):
        if names[code].strip():
            named = np.asarray(pc.match_substring(texts, names[code]))
            named_class[named], count = code, count + named
            texts = pc.replace_substring(texts, names[code], " * ")

    def right(rows: Array) -> bool:
        shares = np.bincount(codes[rows], minlength=len(names)) / max(1, rows.sum())
        by_chance = (1 - shares[named_class[rows]]).sum()
        wrong = (named_class != codes)[rows].sum()
        return bool(by_chance >= FEWEST_ROWS / 2 and wrong <= ERRORS_LEFT * by_chance)

    naming = count == 1
    if not right(naming):
        return False
    before = pc.extract_regex(texts.filter(naming), r"(?P<word>\S*) \*").field("word")
    commonest = pc.max(pc.value_counts(before).field("counts")).as_py()
    return bool(naming.mean() >= 0.5 or commonest >= 0.9 * len(before))


def _quotes_number(texts: pa.Array, truth: Array) -> bool:
    """Whether the texts with a number hold their own row's far more often than another row's."""
    with_number = matches(texts, r"\d")
    texts, truth = texts.filter(with_number), truth[with_number]
    if len(truth) < FEWEST_ROWS:
        return False
    ungrouped = pc.replace_substring_regex(texts, r",(\d{3})", r"\1")
    rows, words = _words(pc.replace_substring_regex(ungrouped, r"(\d+(?:\.\d+)?)|\D+", r" \1 "))
    quoted = numbers(words)

    def share(values: Array) -> float:
        equal = np.isclose(quoted, np.abs(values[rows]), rtol=1e-3, atol=0.005)
        return len(np.unique(rows[equal])) / len(values)

    return share(truth) - share(np.roll(truth, 1)) >= 0.5
