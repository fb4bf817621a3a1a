"""Metrics for free text."""

import re
import string
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial, reduce
from itertools import chain, compress
from operator import or_
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.distance import LCSseq, Levenshtein

from scoring.metrics.metric import Accepts, Metric, Params
from scoring.metrics.ngrams import character_ngrams, word_ngrams
from scoring.metrics.parameters import Parameter
from scoring.metrics.samples import Array, Sample, ratio

Count = Callable[[Array, Array, Params], Array]

BLEU_ORDER = 4
CHRF_ORDER, CHRF_BETA = 6, 2
# Scripts that put no spaces between words.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
TOKENIZER = Parameter(
    "tokenizer",
    str,
    "13a",
    "Tokenizer",
    "How texts are cut into words. 13a: the standard. intl: also at non-ASCII punctuation. "
    "zh: Chinese. char: each character, as for Japanese or Thai. none: at spaces only.",
    sentence="Texts are cut into words by sacreBLEU’s tokenizer “{}”.",
    # sacreBLEU's others download a model or need a dictionary.
    choices=("13a", "intl", "zh", "char", "none"),
)
_SHORT_TEXT = 300
_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLES = re.compile(r"\b(a|an|the)\b")


def answers_of(true: str | tuple[str, ...]) -> tuple[str, ...]:
    """A row's true answers. The truth holds a tuple only for a row that has several."""
    return (true,) if isinstance(true, str) else true


def _for_best_answer(count: Count, merit: Callable[[Array], Array]) -> Count:
    """Wrap `count` to use each row's answer with the highest merit; of equals, the first."""

    def counted(true: Array, pred: Array, params: Params) -> Array:
        answers = list(map(answers_of, true))
        rows = np.repeat(np.arange(len(true)), list(map(len, answers)))
        counts = count(np.array(list(chain.from_iterable(answers)), object), pred[rows], params)
        if len(rows) == len(true):
            return counts
        firsts = np.flatnonzero(np.diff(rows, prepend=-1))
        return np.asarray(counts[np.lexsort((-merit(counts), rows))[firsts]])

    return counted


def _compared(measure: Callable[[Any, Any], int], true: Any, pred: Any) -> Array:
    """For each pair: the true length, the predicted length and the measure."""
    return np.column_stack(
        [list(map(len, true)), list(map(len, pred)), list(map(measure, true, pred))]
    )


def _character_edits(true: Array, pred: Array, params: Params) -> Array:
    return _compared(Levenshtein.distance, true, pred)


def _word_edits(true: Array, pred: Array, params: Params) -> Array:
    return _compared(
        Levenshtein.distance, *([text.split() for text in side] for side in (true, pred))
    )


def _nearness(counts: Array) -> Array:
    """A merit that is higher for fewer edits and, with equally many, for the longer answer."""
    return np.asarray(-counts[:, 2] - 1 / (2 + counts[:, 0]))


def _error_rate(truth: Array, counts: Array, params: Params, sample: Sample) -> Array:
    return sample.total(counts[:, 2]) / np.maximum(sample.total(counts[:, 0]), 1e-300)


def _plain_words(texts: Array) -> list[list[str]]:
    """Lower-case words of letters and digits. In scripts without spaces, each character is one."""
    lower = pc.utf8_lower(pa.array(texts, pa.string()))
    apart = pc.replace_substring_regex(lower, f"({UNSPACED})", r" \1 ")
    kept = pc.replace_substring_regex(apart, r"[^\pL\pM\pN]+", " ")
    return [text.split() for text in kept.to_pylist()]


def _common_sequence(true: Array, pred: Array, params: Params) -> Array:
    return _compared(LCSseq.similarity, _plain_words(true), _plain_words(pred))


def _answer_words(texts: Array) -> list[list[str]]:
    """The words as SQuAD compares them: without case, ASCII punctuation and English articles."""
    return [_ARTICLES.sub(" ", text.lower().translate(_PUNCTUATION)).split() for text in texts]


def _equal_answers(true: Array, pred: Array, params: Params) -> Array:
    return _compared(list.__eq__, _answer_words(true), _answer_words(pred))


def _shared_answer_words(true: Array, pred: Array, params: Params) -> Array:
    return word_ngrams(_answer_words(true), _answer_words(pred), longest=1)


def _shared_distinct_words(true: Array, pred: Array, params: Params) -> Array:
    words = ([set(text.lower().split()) for text in texts] for texts in (true, pred))
    return _compared(lambda first, second: len(first & second), *words)


def _ignoring_empty_answers(count: Count) -> Count:
    """Wrap `count` to ignore answers that normalise to nothing (“the”), if a row has others."""

    def worded(true: str | tuple[str, ...]) -> str | tuple[str, ...]:
        if isinstance(true, str):
            return true
        return tuple(compress(true, _answer_words(np.array(true, object)))) or true

    return lambda true, pred, params: count(np.fromiter(map(worded, true), object), pred, params)


def _f1_scores(counts: Array, *, both_empty: float) -> Array:
    return ratio(2 * counts[:, 2], counts[:, 0] + counts[:, 1], otherwise=both_empty)


def _jaccard_scores(counts: Array) -> Array:
    return ratio(counts[:, 2], counts[:, 0] + counts[:, 1] - counts[:, 2], otherwise=1.0)


@cache
def _sacrebleu(tokenizer: str) -> Any:
    # Every process loads the metrics, and few of them need this library.
    from sacrebleu.metrics.bleu import BLEU

    return BLEU(tokenize=tokenizer)


def bleu_words(text: str, params: Params) -> list[str]:
    return str(_sacrebleu(params.tokenizer).tokenizer(text.rstrip())).split()


def _bleu_counts(true: Array, pred: Array, params: Params) -> Array:
    texts = [*chain.from_iterable(map(answers_of, true)), *pred]
    answers = [[bleu_words(text, params) for text in answers_of(row)] for row in true]
    words = [bleu_words(text, params) for text in pred]
    if sum(map(len, texts)) > _SHORT_TEXT * len(texts):
        _clear_tokenizer_cache(params.tokenizer)
    # BLEU takes its length from the answer that is nearest in length, or the shorter of two.
    nearest = [
        min(row, key=lambda answer: (abs(len(answer) - len(own)), len(answer)))
        for row, own in zip(answers, words, strict=True)
    ]
    counts = word_ngrams(nearest, words, longest=BLEU_ORDER)
    for place, (row, own) in enumerate(zip(answers, words, strict=True)):
        if len(row) > 1:
            counts[place, -BLEU_ORDER:] = _shared_with_any(row, own)
    return counts


def _shared_with_any(answers: Sequence[list[str]], pred: list[str]) -> list[int]:
    """For each n: the predicted n-grams that match, each at most as often as in any one answer."""

    def runs(words: list[str], length: int) -> Counter[tuple[str, ...]]:
        return Counter(zip(*(words[start:] for start in range(length)), strict=False))

    return [
        (reduce(or_, [runs(answer, length) for answer in answers]) & runs(pred, length)).total()
        for length in range(1, BLEU_ORDER + 1)
    ]


def _clear_tokenizer_cache(tokenizer: str) -> None:
    """Clear sacreBLEU's cache of 65,536 tokenized texts: long ones would exhaust memory."""
    from sacrebleu.tokenizers.tokenizer_re import TokenizerRegexp

    for cutter in (type(_sacrebleu(tokenizer).tokenizer), TokenizerRegexp):
        if hasattr(cutter.__call__, "cache_clear"):
            cutter.__call__.cache_clear()


def _ngram_totals(counts: Array, sample: Sample) -> list[Array]:
    """The true, predicted and shared n-grams in each resample, with a column for each n."""
    columns = np.ascontiguousarray(counts.T)
    return np.hsplit(np.column_stack([sample.total(column) for column in columns]), 3)


def _bleu(truth: Array, counts: Array, params: Params, sample: Sample) -> Array:
    bleu, scores = _sacrebleu(params.tokenizer), []
    for true, pred, shared in zip(*_ngram_totals(counts, sample), strict=True):
        # sacreBLEU needs integer lengths, and weighted rows give fractions. Only their ratio
        # matters, so both are scaled up.
        lengths = round(pred[0] * 2**40), round(true[0] * 2**40)
        found = bleu.compute_bleu(shared.tolist(), pred.tolist(), *lengths, bleu.smooth_method)
        scores.append(found.score)
    return np.array(scores)


def _chrf_counts(true: Array, pred: Array, params: Params) -> Array:
    joined = (["".join(text.split()) for text in texts] for texts in (true, pred))
    counts = character_ngrams(*joined, longest=CHRF_ORDER)
    # N-grams longer than the true text do not count against the prediction.
    counts[:, CHRF_ORDER : 2 * CHRF_ORDER] *= counts[:, :CHRF_ORDER] > 0
    return counts


def _chrf(truth: Array, counts: Array, params: Params, sample: Sample) -> Array:
    return _chrf_scores(np.hstack(_ngram_totals(counts, sample)))


def _chrf_scores(counts: Array) -> Array:
    true, pred, shared = np.hsplit(counts, 3)
    orders = ((true > 0) & (pred > 0)).sum(axis=1)
    precision, recall = (ratio(ratio(shared, side).sum(axis=1), orders) for side in (pred, true))
    weight = CHRF_BETA**2
    return 100 * ratio((1 + weight) * precision * recall, weight * precision + recall)


def _by_row(count: Count, scores: Callable[[Array], Array]) -> dict[str, Any]:
    """The fields of a metric that is the mean of each row's best score."""
    return {
        "count": _for_best_answer(count, scores),
        "rows": lambda truth, counts, params: scores(counts),
    }


def _squad_by_row(count: Count, scores: Callable[[Array], Array]) -> dict[str, Any]:
    fields = _by_row(count, scores)
    return {**fields, "count": _ignoring_empty_answers(fields["count"])}


_error = partial(Metric, higher_is_better=False, accepts=Accepts.TEXT, several_answers=True)
_match = partial(Metric, higher_is_better=True, accepts=Accepts.TEXT, several_answers=True)
_AS_SQUAD = "Case, ASCII punctuation and the words a, an and the do not count."

METRICS = (
    _match(
        "chrf",
        "chrF",
        "An F-score, from 0 to 100, of the runs of one to six characters that your texts share "
        "with the true ones, over all rows together. Missing text costs more than extra text. "
        "Case counts, and spaces do not.",
        count=_for_best_answer(_chrf_counts, _chrf_scores),
        formula=_chrf,
        weighable=False,
    ),
    _match(
        "bleu",
        "BLEU",
        "From 0 to 100: the share of your runs of one to four words that stand in the true text, "
        "over all rows together, lowered if your texts are too short. Case counts.",
        parameters=(TOKENIZER,),
        count=_bleu_counts,
        formula=_bleu,
        weighable=False,
    ),
    _match(
        "rouge_l",
        "ROUGE-L",
        "For each row, twice the most words that both texts have in the same order, divided by "
        "the words of both; then the mean, from 0 to 1. Case and punctuation do not count.",
        **_by_row(_common_sequence, partial(_f1_scores, both_empty=0.0)),
    ),
    _error(
        "levenshtein",
        "Mean edit distance",
        "How many characters must be added, removed or replaced to turn your text into the true "
        "one, on average. 0 is perfect. Case and spaces count.",
        count=_for_best_answer(_character_edits, _nearness),
        rows=lambda truth, counts, params: counts[:, 2],
    ),
    _error(
        "cer",
        "Character error rate",
        "The characters that must be added, removed or replaced in all your texts, divided by the "
        "characters of the true ones. 0 is perfect, and it can pass 1. Case and spaces count.",
        count=_for_best_answer(_character_edits, _nearness),
        formula=_error_rate,
    ),
    _error(
        "wer",
        "Word error rate",
        "The words that must be added, removed or replaced in all your texts, divided by the "
        "words of the true ones. 0 is perfect, and it can pass 1. Case and punctuation count.",
        count=_for_best_answer(_word_edits, _nearness),
        formula=_error_rate,
        spaced=True,
    ),
    _match(
        "exact_match",
        "Exact match",
        f"The share of rows in which your answer is the true one, from 0 to 1. {_AS_SQUAD}",
        **_squad_by_row(_equal_answers, lambda counts: counts[:, 2]),
    ),
    _match(
        "token_f1",
        "F1 score of words",
        "For each row, twice the words that your answer shares with the true one, divided by the "
        f"words of both; then the mean, from 0 to 1. {_AS_SQUAD}",
        **_squad_by_row(_shared_answer_words, partial(_f1_scores, both_empty=1.0)),
        spaced=True,
    ),
    _match(
        "word_jaccard",
        "Jaccard index of words",
        "For each row, the different words in both texts, divided by those in either; then the "
        "mean, from 0 to 1. Case does not count, but punctuation is part of its word.",
        **_by_row(_shared_distinct_words, _jaccard_scores),
        spaced=True,
    ),
)
