import json
import subprocess

import pandas as pd
import pytest
from django.core.management import CommandError, call_command
from sklearn.metrics import fbeta_score

from scoring.metrics.ranking import round_score
from tests.live import COMMAND
from tests.world import table


@pytest.fixture
def source(tmp_path):
    table().to_csv(tmp_path / "table.csv", index=False)
    return tmp_path / "table.csv"


@pytest.mark.processes
def test_they_work_on_plain_files_and_leave_no_data_folder(source, tmp_path, monkeypatch):
    monkeypatch.delenv("SHAKEUP_DATA_DIR")

    def run(line):
        command = [*COMMAND, *line.split(), "--metric", "fbeta", "--beta", "2"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout

    run("split table.csv --target label --out out --shares 50 20 30")
    test, key = (pd.read_csv(tmp_path / "out" / name) for name in ("test.csv", "solution.csv"))
    guess = test[["id"]].assign(label=(test.x > 0).astype(int))
    guess.to_csv(tmp_path / "guess.csv", index=False)

    printed = json.loads(run("score guess.csv --solution out/solution.csv"))

    parts = key.merge(guess, on="id").groupby("Usage")
    assert parts.size().to_dict() == {"Public": 40, "Private": 60}
    assert printed == {
        usage.lower(): round_score(fbeta_score(rows.label_x, rows.label_y, beta=2))
        for usage, rows in parts
    }
    assert {path.name for path in tmp_path.iterdir()} == {"table.csv", "out", "guess.csv"}


def test_a_split_never_replaces_an_earlier_one(source, tmp_path):
    arguments = ("split", source, "--target=label", "--metric=accuracy", f"--out={tmp_path}/out")
    call_command(*arguments)
    key = (tmp_path / "out/solution.csv").read_bytes()

    with pytest.raises(CommandError, match="exists"):
        call_command(*arguments)
    assert (tmp_path / "out/solution.csv").read_bytes() == key


def test_a_class_that_only_train_has_can_be_predicted(tmp_path, capsys):
    table().assign(label=["rare"] + ["a", "b"] * 99 + ["a"]).to_csv(tmp_path / "t.csv", index=False)
    call_command(
        "split", tmp_path / "t.csv", "--target=label", "--metric=accuracy", f"--out={tmp_path}"
    )
    pd.read_csv(tmp_path / "test.csv")[["id"]].assign(label="rare").to_csv(tmp_path / "guess.csv")
    capsys.readouterr()

    call_command(
        "score", tmp_path / "guess.csv", f"--solution={tmp_path}/solution.csv", "--metric=accuracy"
    )

    assert json.loads(capsys.readouterr().out) == {"public": 0, "private": 0}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["split", "table.csv", "--target=lable", "--metric=mae", "--out=out"], "lable"),
        (["split", "table.csv", "--target=label", "--metric=auc2", "--out=out"], "roc_auc"),
        (["split", "absent.csv", "--target=label", "--metric=mae", "--out=out"], "absent.csv"),
        (["score", "table.csv", "--solution=table.csv", "--metric=mae"], "Usage"),
    ],
)
def test_a_mistake_is_named(source, monkeypatch, arguments, message):
    monkeypatch.chdir(source.parent)

    with pytest.raises(CommandError, match=message):
        call_command(*arguments)
