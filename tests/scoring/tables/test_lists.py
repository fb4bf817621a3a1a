"""Lists from JSON and Parquet keep their items, as features and as labels."""

import json

import pandas as pd
import pytest

from scoring import load_checker
from scoring.splitting import Plan, adopt, split
from scoring.tasks.solution import load_part
from tests.scoring.saving import save
from tests.scoring.tasks.test_text import read

each_format = pytest.mark.parametrize(
    "written",
    [lambda frame: frame.to_json(orient="records"), lambda frame: frame.to_parquet()],
    ids=["json", "parquet"],
)


@each_format
@pytest.mark.parametrize(
    "lists",
    [
        [["soy sauce", "sesame oil"], ['a 9" crust, baked', "it's", "c:\\x\ny"], ["jalapeño", "7"]],
        [[], ["", None], [" a "]],
        [[0.5, None], [-1.25], []],
        [[True], [False, True], []],
        [[[1, 2], [3]], [[]], [[4]]],
    ],
    ids=["texts", "gaps", "numbers", "booleans", "nested"],
)
def test_a_list_survives_into_train_and_test(tmp_path, written, lists):
    frame = pd.DataFrame({"id": range(60), "x": lists * 20, "y": ["a", "b"] * 30})
    plan = Plan(("y",), "accuracy", id_column="id", keep_ids=True)

    split(save(tmp_path, written(frame)), plan, out=tmp_path, seed=1)

    both = pd.concat([read(tmp_path / "train.csv"), read(tmp_path / "test.csv")])
    assert {int(row.id): json.loads(row.x) for row in both.itertuples()} == dict(frame.x)


@each_format
@pytest.mark.parametrize(
    ("metric", "labels", "wrong", "score"),
    [
        ("f1_samples", [["Film Noir", "Drama"], ["Film Noir", "War"]], ["Film Noir"], 2 / 3),
        ("f1_samples", [["Film Noir"], ["War Film"], ["Old Film"]], ["Film"], 0),
        ("f1_samples", [["a", "b"], ["a", "c"]], ["a"], 2 / 3),
        ("span_f1", [["B-X", "O", "B-Y"], ["B-X", "B-Z"]], ["B-X"], 2 / 3),
        ("accuracy", [["a"], ["b"]], ["a"], 1 / 2),
    ],
    ids=["spaced labels", "one spaced label", "labels", "tags", "classes"],
)
def test_a_list_of_labels_is_scored_by_its_items(tmp_path, written, metric, labels, wrong, score):
    frame = pd.DataFrame({"id": range(240), "x": 1, "y": labels * (240 // len(labels))})
    plan = Plan(("y",), metric, id_column="id", keep_ids=True)
    task = split(save(tmp_path, written(frame)), plan, out=tmp_path, seed=1).task
    checker = load_checker(tmp_path / "sample_submission.csv", task)
    part = load_part(tmp_path / "solution.csv", task, "private")
    right = frame.loc[read(tmp_path / "test.csv").id.astype(int)]

    def scored(rows):
        return part.score(checker.read(save(tmp_path, written(rows))))

    assert scored(right) == 1
    assert scored(right.assign(y=[wrong] * len(right))) == pytest.approx(score)


@each_format
@pytest.mark.parametrize("spaced", [0, 119], ids=["train", "solution"])
def test_a_label_with_a_space_in_one_file_of_a_ready_split(tmp_path, written, spaced):
    labels = [["a", "Film Noir" if row == spaced else "bc"[row % 2]] for row in range(120)]
    rows = pd.DataFrame({"id": range(120), "x": [n * 7 % 120 for n in range(120)], "y": labels})
    hidden = rows[80:].drop(columns="x").assign(Usage=["Public", "Private"] * 20)
    released = {
        "train.data": save(tmp_path, written(rows[:80]), "train"),
        "test.csv": save(tmp_path, rows[80:].drop(columns="y").to_csv(index=False), "test"),
    }
    plan = Plan(("y",), "f1_samples")

    task = adopt(save(tmp_path, written(hidden)), released, plan, out=tmp_path).task

    checker = load_checker(tmp_path / "sample_submission.csv", task)
    first = checker.read(save(tmp_path, written(hidden.assign(y=[["a"]] * 40))))
    part = load_part(tmp_path / "solution.csv", task, "private")
    assert part.score(first) == pytest.approx(2 / 3)
    assert len(read(tmp_path / "folds.csv")) == 80
