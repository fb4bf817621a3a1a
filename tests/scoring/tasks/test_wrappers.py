"""Predictions as programs leave them: in lists, objects or quotation marks."""

import csv
import json

import pandas as pd
import pytest

from scoring import InvalidFile, load_solution
from tests.scoring.saving import refusal, save, text

TEXTS = ["one, two", 'he said "no"', "plain words", "Käse à la carte"]


def key(folder, texts=TEXTS, metric="cer"):
    frame = pd.DataFrame({"id": list("abcd"), "y": texts, "Usage": ["Public"] * 3 + ["Private"]})
    return load_solution(save(folder, text(frame), "key"), metric, lines=True)


def lines(written):
    return "".join(f"{written(one)}\n" for one in TEXTS)


def table(written):
    return pd.DataFrame({"id": list("abcd"), "y": list(map(written, TEXTS))})


READ = {
    "pandas": text(pd.Series(TEXTS), header=False),
    "pandas with tabs": text(pd.Series(TEXTS), header=False, sep="\t"),
    "all quoted": text(pd.Series(TEXTS), header=False, quoting=csv.QUOTE_ALL),
    "json strings": lines(json.dumps),
    "lists on lines": lines(lambda one: [one]),
    "lists": text(table(lambda one: [one])),
    "tuples": text(table(lambda one: (one,))),
    "words": text(table(str.split)),
    "words in json": table(str.split).to_json(orient="records"),
}
REFUSED = {
    "an object": lines(lambda one: json.dumps({"text": one})),
    "with an object": text(table(lambda one: [{"generated_text": one}])),
    "a list of lists": text(table(lambda one: [[one]])),
    "Python’s bytes": text(table(str.encode)),
    "a list of texts": text(table(lambda one: [one, one])),
    "a saved index": pd.Series(TEXTS).to_csv(header=False),
    "quotation marks": '"a, b"\n"c, d"\n"e, f"\ng, h\n',
    "backslashes": '"a\\tb"\n' * 4,
}


@pytest.mark.parametrize("form", READ)
def test_a_wrapper_with_one_reading_is_taken_off(tmp_path, form):
    loaded, sent = key(tmp_path), save(tmp_path, READ[form])

    assert loaded.score(sent) == loaded.score(sent, "private") == 0


@pytest.mark.parametrize("wrapper", REFUSED)
def test_any_other_wrapper_is_named(tmp_path, wrapper):
    assert wrapper in refusal(key(tmp_path).score, save(tmp_path, REFUSED[wrapper]))


@pytest.mark.parametrize(
    "texts",
    [
        ['"Yes, now"', "he said, and left", "for good", "or not"],
        ['"Yes"', "he said", "['a']", "{'b': 1}"],
        ['"Yes"', '"No"', '"Why, then"', '"So"'],
        ['{"a": 1}', '{"a": 2}', '{"b": [3]}', '{"c": 4}'],
    ],
    ids=["a quotation", "strays", "dialogue", "objects"],
)
def test_texts_that_only_look_wrapped_stay_as_written(tmp_path, texts):
    assert key(tmp_path, texts).score(save(tmp_path, "\n".join(texts))) == 0


def test_a_grid_in_json_is_compared_as_the_true_grid_is_written(tmp_path):
    grids = [[[n, 1], [2, 3]] for n in range(4)]
    sent = pd.DataFrame({"id": list("abcd"), "y": grids}).to_json(orient="records")

    assert key(tmp_path, list(map(json.dumps, grids))).score(save(tmp_path, sent)) == 0


def test_quoted_lines_of_labels(tmp_path):
    labels = ["a,b", "b,c", "c", "a,c"]
    sent = save(tmp_path, text(pd.Series(labels), header=False))

    assert key(tmp_path, labels, "f1_samples").score(sent) == 1


def test_text_in_a_local_encoding_is_refused_unless_it_reads_well(tmp_path):
    russian = ["кошка спит", "дом стоит", "идёт снег", "пора домой"]
    western = save(tmp_path, lines(str).encode("cp1252"), "western")
    eastern = save(tmp_path, "\n".join(russian).encode("cp1251"))

    assert key(tmp_path).score(western, "private") == 0
    assert "Save it as UTF-8" in refusal(key(tmp_path, russian).score, eastern)
    assert key(tmp_path, russian).checker.read_accepted(eastern).shape == (4, 1)


def test_a_table_below_a_title_is_no_list_of_lines(tmp_path):
    sent = save(tmp_path, f"My predictions\n\n{text(table(str))}")

    assert key(tmp_path).score(sent) == 0


JSON_LINES = table(str).to_json(orient="records", lines=True)
WRAPPED = {
    f"```csv\n{text(table(str))}```\n": "Markdown fence",
    f"```\n{lines(str)}```\n": "Markdown fence",
    f"```json\n{JSON_LINES}```\n": "Markdown fence",
    f"# model 3\n{JSON_LINES}": "JSON below a comment",
}


@pytest.mark.parametrize("sent", WRAPPED)
def test_what_stands_around_a_file_is_named(tmp_path, sent):
    with pytest.raises(InvalidFile, match=WRAPPED[sent]):
        key(tmp_path).score(save(tmp_path, sent))
