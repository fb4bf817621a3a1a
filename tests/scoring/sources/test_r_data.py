import gzip

import numpy as np
import pandas as pd
import pytest

from scoring import read_table
from scoring.tables.r_frames import frame_of
from scoring.tables.r_objects import Type, character, read_object
from scoring.tables.table import Limits
from tests.scoring.r_files import rds
from tests.scoring.saving import zipped
from tests.scoring.sources.saved_forms import split_of

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "x": RNG.normal(size=60),
        "n": RNG.integers(0, 9, 60),
        "size": pd.Categorical(RNG.choice(["S", "L", None], 60), ["S", "M", "L"]),
        "owner": pd.Categorical([f"owner {n // 2}" for n in range(60)]),
        "day": pd.to_datetime(RNG.choice(["2020-01-01", "2021-05-06", None], 60)),
        "ok": RNG.random(60) < 0.5,
        "label": pd.Categorical(RNG.choice(["no", "yes"], 60), ["yes", "no", "secret"]),
    }
)


def columns(path):
    with gzip.open(path) as stream:
        frame = frame_of(read_object(stream, Limits(2**20)), Limits(2**20))
    return dict(zip(frame.names, frame.columns, strict=True))


@pytest.mark.parametrize("content", [rds(FRAME), zipped({"d/a.RDS": rds(FRAME)})], ids=["r", "zip"])
def test_students_get_the_rows_of_the_tables_with_their_types(tmp_path, content):
    split_of(tmp_path, content)

    for part in ("train", "test"):
        given, table = (read_table(tmp_path / f"{part}.{end}").cells for end in ("rds", "csv"))
        assert given.equals(table)
    test = columns(tmp_path / "test.rds")
    assert [test[name].type for name in ("id", "n", "ok")] == [Type.INTEGER] * 2 + [Type.LOGICAL]
    assert (test["day"].words("class"), test["size"].words("levels")) == (["Date"], list("SML"))


def test_train_has_no_level_of_other_rows(tmp_path):
    _, train, _ = split_of(tmp_path, rds(FRAME), method="group", by="owner")
    given = columns(tmp_path / "train.rds")

    assert {*given["owner"].words("levels")} == {*train.owner}
    assert given["label"].words("levels") == ["yes", "no"]
    assert given["size"].words("levels") == list("SML")


def test_row_names_attributes_and_left_out_columns_are_not_released(tmp_path):
    content = rds(FRAME, [f"secret {n}" for n in range(60)], note=character(["secret"]))

    split_of(tmp_path, content, drop=("owner",))

    for part in ("train", "test"):
        released = gzip.decompress((tmp_path / f"{part}.rds").read_bytes())
        assert b"secret" not in released
        assert b"owner" not in released


def test_a_long_list_of_levels_does_not_keep_the_order_of_the_rows_or_labels(tmp_path):
    names = RNG.permutation(60).astype(str)
    split_of(tmp_path, rds(FRAME.assign(owner=pd.Categorical(names, names))))

    for part in ("train", "test"):
        levels = columns(tmp_path / f"{part}.rds")["owner"].words("levels")
        given, table = (read_table(tmp_path / f"{part}.{end}").cells for end in ("rds", "csv"))
        assert levels == sorted(levels, key=int)
        assert given.equals(table)
