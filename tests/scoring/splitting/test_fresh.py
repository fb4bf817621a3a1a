import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from scoring import load_solution
from scoring.splitting import RELEASED, Plan, split
from scoring.tables.errors import InvalidFile
from tests.scoring.splitting.tables import honest, make, save


def test_every_row_lands_once_with_its_own_label(tmp_path):
    table = honest()
    made = make(tmp_path, table)

    assert made.sizes == [360, 120, 120]
    assert sorted(zip(made.rows.key, made.rows.y, strict=True)) == sorted(
        zip(table.key, table.y, strict=True)
    )
    assert list(made["test"]) == ["id", "key", "a", "b"]
    assert list(made["sample_submission"].id) == list(made["test"].id) == list(made["solution"].id)
    assert list(made["folds"].id) == list(made["train"].id)
    assert json.loads(json.dumps(asdict(made.split.report)))["head"] == (
        made["train"].head(10).to_numpy().tolist()
    )


def test_the_seed_decides_every_byte(tmp_path):
    runs = [make(tmp_path, honest(), seed=seed, out=f"o{n}") for n, seed in enumerate((5, 5, 6))]
    names = (*RELEASED, "solution.csv", "origin.csv")
    first, again, other = ([(run.out / name).read_bytes() for name in names] for run in runs)

    assert first == again
    assert first[0] != other[0]


@pytest.mark.parametrize("method", ["random", "stratified", "group", "time"])
def test_nothing_released_tells_the_label_or_the_part_of_a_sorted_table(tmp_path, method):
    table = honest(4000).sort_values("y", ignore_index=True)
    table["g"] = np.random.default_rng(1).integers(800, size=4000)
    by = {"by": "g", "drop": ("g",)} if method in ("group", "time") else {}
    made = make(tmp_path, table.assign(Id=range(7, 4007)), index=True, method=method, **by)
    test, train = made["solution"], made["train"].merge(made["folds"])

    assert set(made["test"]) - {"g"} == {"id", "key", "a", "b"}
    for secret in (test.y == "yes", test.Usage == "Public"):
        assert abs(np.corrcoef(secret, test.id.astype(int))[0, 1]) < 0.1
        assert abs(secret.astype(int).autocorr()) < 0.1
    assert abs(np.corrcoef(train.y == "yes", train.fold.astype(int))[0, 1]) < 0.1


@pytest.mark.parametrize(
    "name", ["Id", "PassengerId", "row_id", "Unnamed: 0", "index", "X", "...1"]
)
def test_a_plain_id_or_index_is_not_released(tmp_path, name):
    table = honest()
    table.insert(0, name, range(1, 601))

    made = make(tmp_path, table)

    assert list(made["train"]) == ["id", "key", "a", "b", "y"]
    assert made.findings == []


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("Id", [*range(400), *range(200)]),
        ("PassengerId", ["", 5, *range(598)]),
        ("index", [*range(599), "Total"]),
        ("specimen", ["(count)", *range(599)]),
    ],
)
def test_a_few_stray_cells_do_not_get_an_id_released(tmp_path, name, cells):
    assert list(make(tmp_path, honest().assign(**{name: cells}))["test"]) == ["id", "key", "a", "b"]


def test_a_row_count_under_any_name_is_withheld_and_reported(tmp_path):
    made = make(tmp_path, honest().assign(specimen=range(1, 601), lipid=range(1200, 0, -2)))

    assert list(made["test"]) == ["id", "key", "a", "b", "lipid"]
    assert made.findings == [("row_number", "specimen")]


def test_a_count_that_is_the_only_feature_is_released(tmp_path):
    assert list(make(tmp_path, honest()[["y"]].assign(day=range(600)))["test"]) == ["id", "day"]


def test_dates_saved_as_the_index_stay_when_the_split_is_by_them(tmp_path):
    table = honest().set_axis(pd.date_range("2020-01-01", periods=600))

    made = make(tmp_path, table, index=True, method="time", by="row_index")

    assert made["test"].row_index.min() == "2020-12-26"


def test_fresh_ids_take_the_given_name_and_none_of_its_values(tmp_path):
    made = make(tmp_path, honest().assign(Case=range(1, 601)), id_column="case")

    assert sorted(made.rows.Case.astype(int)) == list(range(1001, 1601))


def test_fresh_ids_leave_a_feature_named_id_alone(tmp_path):
    made = make(tmp_path, honest().assign(ID=np.arange(600) % 7))

    assert list(made["test"]) == ["row_id", "key", "a", "b", "ID"]


def test_kept_ids_stay_exact(tmp_path):
    codes = [f"{n:05}" for n in range(600)]

    assert sorted(make(tmp_path, honest().assign(Id=codes), keep_ids=True).rows.Id) == codes


def test_kept_ids_must_be_present_and_distinct(tmp_path):
    table = honest()
    table.loc[[0, 3], "key"], table.loc[5, "key"] = "same", ""

    with pytest.raises(InvalidFile) as error:
        make(tmp_path, table, id_column="key", keep_ids=True)

    assert "empty on line 7" in error.value.problems[0]
    assert "“same” on line 2 and “same” on line 5" in error.value.problems[1]
    assert not (tmp_path / "out").exists()


def test_cells_keep_their_text(tmp_path):
    cells = ["NA", "None", "007", "", "1.50", 'a, "b"', "two\nlines", "é", "1e5", "=1+1"] * 60
    table = honest().assign(note=cells)

    rows = make(tmp_path, table).rows

    assert dict(zip(rows.key, rows.note, strict=True)) == dict(zip(table.key, cells, strict=True))


def test_rows_without_a_target_are_left_out_and_counted(tmp_path):
    table = honest()
    table.loc[:4, "y"], table.loc[5:9, "y"] = "NA", ""

    made = make(tmp_path, table)

    assert (made.split.report.left_out, sum(made.sizes)) == (10, 590)


@pytest.mark.parametrize(
    ("metric", "labels", "constant"),
    [
        ("accuracy", ["a", "b", "b", "b"], ["b"]),
        ("mae", [1, 5, 5, 90], ["5"]),
        ("log_loss", ["a", "b", "c", "c"], ["0.25", "0.25", "0.5"]),
        ("map_at_k", ["p q", "q", "q r p", "q"], ["q p r"]),
        ("f1_samples", ["q", "q", "q r", "q p"], ["q"]),
    ],
)
def test_the_sample_is_the_best_constant_and_can_be_scored(tmp_path, metric, labels, constant):
    made = make(tmp_path, honest().assign(y=labels * 150), metric=metric)
    key = load_solution(made.out / "solution.csv", metric)

    assert made["sample_submission"].iloc[:, 1:].drop_duplicates().to_numpy().tolist() == [constant]
    assert np.isfinite(key.score(made.out / "sample_submission.csv", "private"))


def test_a_part_on_which_the_metric_is_undefined_is_refused(tmp_path):
    table = honest().assign(y=[1, 0] * 200 + [0] * 200, t=range(600))

    with pytest.raises(InvalidFile, match="ROC curve” cannot be computed on the private part"):
        make(tmp_path, table, metric="roc_auc", method="time", by="t")


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"targets": ("kay",)}, "no column named “kay”"),
        ({"targets": ()}, "Choose the target"),
        ({"drop": ("y",)}, "cannot be left out"),
        ({"drop": ("key", "a", "b")}, "No column is left"),
        ({"keep_ids": True}, "name the id column"),
        ({"method": "group", "by": "y"}, "Split by another column"),
        ({"targets": ("key",)}, "classes"),
    ],
)
def test_choices_that_do_not_fit_the_table_are_refused(tmp_path, choices, message):
    with pytest.raises(InvalidFile, match=message):
        make(tmp_path, honest(), **choices)


def test_three_rows_are_enough_and_two_are_not(tmp_path):
    table = pd.DataFrame({"x": [4, 9, 2], "y": [1.5, 2, 3]})

    assert make(tmp_path, table, metric="rmse").sizes == [1, 1, 1]
    with pytest.raises(InvalidFile, match="at least 3 rows"):
        make(tmp_path, table[:2], metric="rmse")


def test_progress_rises_to_one(tmp_path):
    seen = []
    path = save(honest(), tmp_path / "table.csv")

    split(path, Plan(("y",), "accuracy"), out=tmp_path / "out", seed=0, progress=seen.append)

    assert seen == sorted(seen)
    assert (seen[0], seen[-1], len(set(seen)) > 5) == (0, 1, True)
