"""Each metric for text equals the tool that its field uses."""

import re
import string
import sys
from collections import Counter
from itertools import zip_longest

import jiwer
import numpy as np
import pytest
import sacrebleu

from scoring import metrics
from scoring.metrics import Accepts, Params
from scoring.metrics.texts import TOKENIZER
from scoring.tasks.task import make_task

WORDS = ["the", "The", "a", "cat", "cat,", "sat", "on", "mat.", "1.0", "007", "NA", '"no"', "it's"]
FOREIGN = [*WORDS, "我们", "猫坐。", "Käse", "кот", "😀", "&amp;", "«oui»"]
TAGS = ["O", "O", "B-PER", "I-PER", "B-LOC", "I-LOC", "B-A-B", "E-PER", "S-PER", "E-LOC"]


def mean(function):
    return lambda true, said: np.mean(list(map(function, true, said)))


def answer_words(text):
    plain = "".join(sign for sign in text.lower() if sign not in string.punctuation)
    return re.sub(r"\b(a|an|the)\b", " ", plain).split()


def token_f1(true, said):
    true, said = answer_words(true), answer_words(said)
    if not (shared := (Counter(true) & Counter(said)).total()):
        return true == said
    return 2 / (len(said) / shared + len(true) / shared)


def jaccard(true, said):
    true, said = set(true.lower().split()), set(said.lower().split())
    return len(true & said) / len(true | said)


def edits(true, said):
    found = jiwer.process_characters(true, said)
    return found.substitutions + found.deletions + found.insertions


def rouge_l(true, said):
    from rouge_score.rouge_scorer import RougeScorer  # It is slow to import.

    return RougeScorer(["rougeL"]).score(true, said)["rougeL"].fmeasure


def span_f1(true, said):
    from seqeval.metrics import f1_score

    return f1_score(*([row.split() for row in rows] for rows in (true, said)), zero_division=0)


def tag_accuracy(true, said):
    from seqeval.metrics import accuracy_score

    return accuracy_score(*([row.split() for row in rows] for rows in (true, said)))


REFERENCES = {
    "chrf": lambda true, said: sacrebleu.corpus_chrf(said, [true]).score,
    "bleu": lambda true, said: sacrebleu.corpus_bleu(said, [true]).score,
    "rouge_l": mean(rouge_l),
    "levenshtein": mean(edits),
    "cer": jiwer.cer,
    "wer": jiwer.wer,
    "exact_match": mean(lambda true, said: answer_words(true) == answer_words(said)),
    "token_f1": mean(token_f1),
    "word_jaccard": mean(jaccard),
    "span_f1": span_f1,
    "tag_accuracy": tag_accuracy,
}
each = pytest.mark.parametrize(
    "name", [one.name for one in metrics.available() if one.accepts in (Accepts.TEXT, Accepts.TAGS)]
)


def case(name, seed, *, rows=None, targets=("y",), **params):
    rng, true, said = np.random.default_rng(seed), [], []
    words = {"span_f1": TAGS, "tag_accuracy": TAGS, "rouge_l": WORDS}.get(name, FOREIGN)
    for _ in range((rows or rng.choice([1, 3, 30])) * len(targets)):
        right = rng.choice(words, rng.integers(1, 10))
        guess = np.where(rng.random(len(right)) < 0.7, right, rng.choice(words, len(right)))
        if words is not TAGS and rng.random() < 0.5:
            guess = np.resize(guess, rng.integers(12))
        true.append(" ".join(right))
        said.append(" ".join(guess))
    task = make_task(name, id_column="id", targets=targets, params=Params(**params))
    return task, *(np.array(texts, object).reshape(-1, len(targets)) for texts in (true, said))


def score(name, true, said):
    task = make_task(name, id_column="id", targets=["y"])
    return task.score(np.array([[true]], object), np.array([[said]], object))


@each
def test_equals_its_reference(name, monkeypatch):
    monkeypatch.setattr("scoring.tasks.kind._BATCH_LENGTH", 300)
    for seed in range(25):
        task, truth, predicted = case(name, seed)
        expected = REFERENCES[name](truth[:, 0].tolist(), predicted[:, 0].tolist())

        assert task.score(truth, predicted) == pytest.approx(expected, abs=1e-9), seed


def nearest(words):
    """The answer with the fewest edits by jiwer, and of those the longest."""

    def distance(true, said):
        found = (jiwer.process_words if words else jiwer.process_characters)(true, said)
        return found.substitutions + found.deletions + found.insertions, -len(found.references[0])

    def chosen(rows, said):
        pairs = zip(rows, said, strict=True)
        return [min(row, key=lambda true: distance(true, own)) for row, own in pairs], said

    return chosen


def best(function):
    return mean(lambda row, said: max(function(true, said) for true in row))


def as_squad(function):
    return lambda rows, said: best(function)(
        [[true for true in row if answer_words(true)] or [""] for row in rows], said
    )


def streams(rows):
    return list(zip_longest(*rows))


WITH_SEVERAL = {
    "chrf": lambda rows, said: sacrebleu.corpus_chrf(said, streams(rows)).score,
    "bleu": lambda rows, said: sacrebleu.corpus_bleu(said, streams(rows)).score,
    "rouge_l": best(rouge_l),
    "levenshtein": lambda rows, said: mean(edits)(*nearest(words=False)(rows, said)),
    "cer": lambda rows, said: jiwer.cer(*nearest(words=False)(rows, said)),
    "wer": lambda rows, said: jiwer.wer(*nearest(words=True)(rows, said)),
    "exact_match": as_squad(lambda true, said: answer_words(true) == answer_words(said)),
    "token_f1": as_squad(token_f1),
    "word_jaccard": best(jaccard),
}


@pytest.mark.parametrize("name", [one.name for one in metrics.available() if one.several_answers])
def test_several_true_answers_count_as_in_the_reference(name):
    for seed in range(8):
        task, truth, predicted = case(name, seed, rows=20)
        rng, said = np.random.default_rng(seed), predicted[:, 0].tolist()
        rows = [
            (true, *(" ".join(rng.choice([*own.split(), "a"], size)) for size in sizes))
            for true, own in zip(truth[:, 0], said, strict=True)
            for sizes in [rng.integers(1, 9, rng.integers(4))]
        ]
        truth[:, 0] = np.fromiter((row if row[1:] else row[0] for row in rows), object)

        assert task.score(truth, predicted) == pytest.approx(WITH_SEVERAL[name](rows, said)), seed


@pytest.mark.parametrize(("scheme", "letters"), [("IOBES", "BIES"), ("BILOU", "BILU")])
def test_other_schemes_of_tags_equal_strict_seqeval(scheme, letters):
    from seqeval import scheme as schemes
    from seqeval.metrics import f1_score

    begin, inside, last, single = letters
    pieces = ["O", f"{single}-X", f"{single}-Y", f"{begin}-X {last}-X"]
    pieces += [f"{begin}-Y {inside}-Y {last}-Y"]
    rng = np.random.default_rng(0)
    true, said = ([*" ".join(rng.choice(pieces, 200)).split()] for _ in range(2))
    true, said = (tags + ["O"] * (600 - len(tags)) for tags in (true, said))
    expected = f1_score([true], [said], mode="strict", scheme=getattr(schemes, scheme))

    assert 0 < score("span_f1", " ".join(true), " ".join(said)) == pytest.approx(expected)


def test_the_same_spans_in_any_scheme_are_right():
    assert score("span_f1", "S-X B-X M-X E-X W-Y", "B-X B-X I-X I-X U-Y") == 1


@pytest.mark.parametrize("tokenizer", TOKENIZER.choices)
def test_bleu_cuts_words_as_sacrebleu_does(tokenizer):
    task, truth, predicted = case("bleu", 0, rows=40, tokenizer=tokenizer)
    expected = sacrebleu.corpus_bleu([*predicted[:, 0]], [[*truth[:, 0]]], tokenize=tokenizer)

    assert task.score(truth, predicted) == pytest.approx(expected.score, abs=1e-9)


@each
def test_a_resample_of_the_counts_scores_as_its_repeated_rows(name):
    task, truth, predicted = case(name, 1, rows=20, targets=("y", "z"))
    counts = np.random.default_rng(0).multinomial(20, np.full(20, 1 / 20), 5)
    draws = [np.repeat(np.arange(20), times) for times in counts]
    expected = [
        np.mean([REFERENCES[name]([*truth[rows, at]], [*predicted[rows, at]]) for at in (0, 1)])
        for rows in draws
    ]

    counted = task.kind.precomputed(truth, predicted)

    assert task.resampled(truth, counted, counts) == pytest.approx(expected)
    assert task.resampled(truth, predicted, counts / 3) == pytest.approx(expected)


@each
def test_the_truth_beats_a_guess_and_a_guess_beats_nothing(name):
    task, truth, predicted = case(name, 2, rows=30)
    scores = [task.score(truth, file) for file in (truth, predicted, np.full_like(truth, ""))]

    assert scores == sorted(set(scores), reverse=task.metric.higher_is_better)


def test_bleu_keeps_no_long_text_in_memory():
    said = "word " * 500 + str(1)
    references = sys.getrefcount(said)

    score("bleu", "a b c d", said)

    assert sys.getrefcount(said) == references


def test_rouge_reads_every_script():
    assert score("rouge_l", "Кот сидит, 猫坐", "кот 猫") == pytest.approx(2 / 3)


def test_missing_tags_are_outside_and_a_span_past_the_end_is_wrong():
    assert score("span_f1", "B-X O O", "B-X") == 1
    assert score("span_f1", "B-X O", "B-X O B-X") == pytest.approx(2 / 3)
