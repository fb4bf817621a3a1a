import json
import re
import string
from collections import Counter

import numpy as np
import pytest

from scoring import InvalidFile
from tests.scoring.sources.texts import SAVINGS, look, made, public_score, table, words

ODD = ['the "text": [1]', "The", "it's, A", "a\\b", "1,5", "NA", "['x']", "two\nlines"]


def squad(articles=25, seed=0):
    rng = np.random.default_rng(seed)

    def question(context):
        texts = [" ".join(words(rng, 1, 3)) for _ in range(rng.integers(3))]
        texts += [str(rng.choice(ODD))] * int(rng.random() < 0.3)
        return {
            "id": f"source-{rng.integers(10**12)}",
            "question": " ".join(words(rng)) + "?",
            "answers": [{"text": text, "answer_start": context.find(text)} for text in texts],
            "is_impossible": not texts,
        }

    def paragraph():
        context = " " + " ".join(words(rng, 20, 30))
        return {"context": context, "qas": [question(context) for _ in range(3)]}

    data = [{"title": f"On {n}", "paragraphs": [paragraph(), paragraph()]} for n in range(articles)]
    return {"version": "v2.0", "data": data}


def questions(document):
    return [
        {"context": paragraph["context"], **asked}
        for article in document["data"]
        for paragraph in article["paragraphs"]
        for asked in paragraph["qas"]
    ]


def plain(text):
    kept = "".join(letter for letter in text.lower() if letter not in string.punctuation)
    return re.sub(r"\b(a|an|the)\b", " ", kept).split()


def by_definition(metric, answers, said):
    """The best score against the answers that have words; without any, the true answer is empty."""
    truths, said = [own for answer in answers if (own := plain(answer["text"]))], plain(said)
    if metric == "exact_match" or not (truths and said):
        return said in (truths or [[]])
    shared = [(Counter(true) & Counter(said)).total() for true in truths]
    return max(2 * n / (len(true) + len(said)) for n, true in zip(shared, truths, strict=True))


@pytest.mark.parametrize("metric", ["token_f1", "exact_match"])
def test_an_object_of_answers_scores_as_squad_defines(tmp_path, metric):
    rng, source = np.random.default_rng(1), squad(60)
    task = made(tmp_path, json.dumps(source), "answer", metric).task
    true = {(q["context"], q["question"]): q["answers"] for q in questions(source)}
    test = questions(json.loads((tmp_path / "test.json").read_text()))
    answers = {q["id"]: true[q["context"], q["question"]] for q in test}
    said = {
        name: str(rng.choice(["", "the.", *(a["text"] + end for a in own for end in ("!", " b"))]))
        for name, own in answers.items()
    }
    public = table(tmp_path, "solution").query("Usage == 'Public'").id
    expected = np.mean([by_definition(metric, answers[name], said[name]) for name in public])

    assert 0 < public_score(tmp_path, task, json.dumps(said)) == pytest.approx(expected)


def test_train_is_released_nested_with_fresh_ids_and_the_test_file_without_answers(tmp_path):
    made(tmp_path, json.dumps(squad()), "answer", "token_f1")
    texts = [(tmp_path / f"{part}.json").read_text() for part in ("train", "test")]
    train, test = (questions(json.loads(text)) for text in texts)
    source = [question | {"id": ""} for question in questions(squad())]

    assert all(question | {"id": ""} in source for question in train)
    assert sorted(q["id"] for q in train) == sorted(table(tmp_path, "train").id)
    assert sorted(q["id"] for q in test) == sorted(table(tmp_path, "test").id)
    assert not any(question["answers"] for question in test)
    assert "is_impossible" not in texts[1]
    assert "source" not in "".join(texts)


@pytest.mark.parametrize(("articles", "group"), [(25, "title"), (8, "context")])
def test_an_article_or_a_passage_stays_in_one_part(tmp_path, articles, group):
    made(tmp_path, json.dumps(squad(articles)), "answer", "token_f1")

    assert {*table(tmp_path, "train")[group]}.isdisjoint(table(tmp_path, "test")[group])


@pytest.mark.parametrize("saving", SAVINGS)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, saving):
    text = json.dumps(squad(3), indent=1, ensure_ascii=False)

    assert look(tmp_path, SAVINGS[saving](text)).sample.cells == look(tmp_path, text).sample.cells


def test_a_file_whose_answers_were_withheld_is_not_taken_for_unanswerable(tmp_path):
    withheld = re.sub(r'"answers": .*?(true|false)', '"answers": []', json.dumps(squad(5, seed=1)))
    files = {"train.json": json.dumps(squad()), "test.json": withheld}

    assert made(tmp_path, files, "answer", "token_f1").report.left_out == 30


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            '"question"',
            '"q"',
            "Question 1 in paragraph 1 of article 1 needs a text under “question",
        ),
        ('"context"', '"c"', "Paragraph 1 of article 1 needs a text under “context”"),
        ('"text"', '"t"', "has an answer that needs a text"),
        ("false", "true", "is marked as impossible but has an answer"),
        ("}]}]}]}", "", "damaged or cut off: its JSON breaks on line 1"),
    ],
)
def test_faults_are_named(tmp_path, old, new, message):
    with pytest.raises(InvalidFile, match=message):
        look(tmp_path, json.dumps(squad(2)).replace(old, new))


def test_a_long_passage_with_many_questions_is_refused_before_it_fills_a_table(tmp_path):
    paragraph = {"context": "a " * 50_000, "qas": [{"question": "?"}] * 1000}

    with pytest.raises(InvalidFile, match="over the limit of 16 MB"):
        look(tmp_path, json.dumps({"data": [{"paragraphs": [paragraph]}]}))
