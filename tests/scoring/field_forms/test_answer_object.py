import json

import numpy as np
import pandas as pd
import pytest

from scoring import InvalidFile, load_solution
from tests.scoring.sources.texts import ENCODINGS, PACKINGS, saved

IDS = ["10", "b", "12", "é"]


def reader(folder, metric, labels):
    rows = pd.DataFrame({"id": IDS, "y": labels, "Usage": ["Public", "Private"] * 2})
    checker = load_solution(saved(folder, rows.to_csv(index=False)), metric).checker
    return lambda content: checker.read(saved(folder, content, "submission"))


@pytest.mark.parametrize(
    ("metric", "values", "cells"),
    [
        ("token_f1", ["a b", "", None, 1889], ["a b", "", "", "1889"]),
        ("token_f1", [["in May"], ["b"], [], "c"], ["in May", "b", "", "c"]),
        ("rmse", [1, 2.5, "3", -1e-7], [1, 2.5, 3, -1e-7]),
        ("accuracy", [True, False, True, True], ["true", "false", "true", "true"]),
        ("span_f1", [["B-X", "O"], ["O", "B-X"], ["O"], "O O"], ["B-X O", "O B-X", "O", "O O"]),
        ("f1_samples", [[1, 2], [3], [2], [1, 3]], ["1 2", "3", "2", "1 3"]),
    ],
)
def test_an_object_reads_as_its_table(tmp_path, metric, values, cells):
    labels = {"token_f1": ["a b"] * 4, "accuracy": ["true"] * 2 + ["false"] * 2}.get(metric, cells)
    read = reader(tmp_path, metric, labels)
    answers = dict(zip(IDS[::-1], values[::-1], strict=True))

    assert np.array_equal(
        read(json.dumps(answers)), read(pd.DataFrame({"id": IDS, "y": cells}).to_csv())
    )


@pytest.mark.parametrize("saving", ENCODINGS | PACKINGS)
def test_an_object_reads_the_same_however_it_was_saved(tmp_path, saving):
    text = json.dumps(dict.fromkeys(IDS, "été"), indent=2, ensure_ascii=False)
    read = reader(tmp_path, "token_f1", ["a b"] * 4)

    assert {*read((ENCODINGS | PACKINGS)[saving](text))[:, 0]} == {"été"}


@pytest.mark.parametrize(
    "write",
    [
        lambda rows: rows.to_json(),
        lambda rows: rows.to_json(orient="split"),
        lambda rows: rows.to_json(orient="index"),
        lambda rows: rows.to_json(orient="records"),
        lambda rows: rows.to_json(orient="records", lines=True),
        lambda rows: rows.set_index("id").to_json(),
        lambda rows: rows.set_index("id").to_json(orient="split"),
        lambda rows: rows.set_index("id").to_json(orient="index"),
        lambda rows: rows.set_index("id").y.to_json(),
        lambda rows: json.dumps(rows.to_dict("list")),
        lambda rows: '{"model": "mine"}\n' + rows.to_csv(index=False),
    ],
)
def test_what_pandas_writes_is_read(tmp_path, write):
    rows = pd.DataFrame({"id": IDS, "y": [1.5, 2, 3, 4]})

    assert reader(tmp_path, "rmse", [1, 2, 3, 4])(write(rows[::-1]))[:, 0].tolist() == [*rows.y]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"10": 1, "b": 2, "10": 3}', "has “10” more than once"),
        ('{"10": 1, "b": 2, "12": 3}', "missing 1 of the test set’s 4 ids"),
        ('{\n "10": 1,\n "b": "x",\n "12": 3,\n "é": 4\n}', "“x” on line 3"),
        ('{"10": 1, "b": [{"text": "a"}]}', "an object under “b”"),
        ('{"10": 1, "b": ', "breaks on line 1, at character 16"),
        ('{"10": ' + "[" * 100_000, "nested too deeply"),
        ('{"10": ' + "[" * 600 + "]" * 600 + "}", "nested too deeply"),
        ('{"columns": ["id", "y"], "data": [[1]]}', "do not fit"),
    ],
    ids=["repeated", "missing", "word", "object", "cut", "deep", "nested", "split"],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(InvalidFile, match=message):
        reader(tmp_path, "rmse", [1, 2, 3, 4])(text)
