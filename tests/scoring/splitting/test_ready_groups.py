import pytest

from scoring.splitting import Plan, adopt
from scoring.splitting.split_groups import FILE, SplitGroups
from scoring.tables.errors import InvalidFile
from tests.scoring.splitting.tables import Made, honest, save

ROWS = honest(400).rename(columns={"key": "Id"}).assign(site=[n // 10 for n in range(400)])
TRAIN = ROWS[:200]
# In blocks, so that the released order is not the solution's.
HIDDEN = ROWS[200:].assign(Usage=["Public"] * 100 + ["Private"] * 100)


def adopted(folder, *, holders, hidden=HIDDEN, method="group", by="site", targets=()):
    tables = {
        "key": hidden[["site", "Id", "y", "Usage"]],
        "test": hidden[["Id", "a", "site"]].sample(frac=1, random_state=0),
        "train": TRAIN,
    }
    paths = {
        f"{name}.csv": save(rows if name in holders else rows.drop(columns="site"), folder / name)
        for name, rows in tables.items()
    }
    plan, out = Plan(targets, "accuracy", method=method, by=by), folder / "out"
    return Made(out, adopt(paths.pop("key.csv"), paths, plan, out=out))


@pytest.mark.parametrize("method", ["group", "time"])
@pytest.mark.parametrize("holders", [["key"], ["test"], ["key", "train"]])
def test_the_column_is_followed_into_the_released_order(tmp_path, holders, method):
    made = adopted(tmp_path, holders=holders, method=method)
    together = SplitGroups.read(made.out / FILE)

    sites = HIDDEN.set_index("Id").site[made["solution"].Id]
    assert len(set(zip(together.test.labels, sites, strict=True))) == 20
    assert len(set(together.test.labels)) == 20
    assert together.test.in_time == (method == "time")
    assert (together.train is not None) == ("train" in holders)
    assert list(made["solution"]) == ["Id", "y", "Usage"]


def test_a_column_of_train_alone_shapes_only_the_folds(tmp_path):
    made = adopted(tmp_path, holders=["train"])

    assert made.split.report.drawn_by == "rows"
    assert made["folds"].groupby(TRAIN.site.to_numpy()).fold.nunique().max() == 1


def test_only_an_ignored_row_may_lack_its_group(tmp_path):
    hidden = HIDDEN.astype({"site": str})
    hidden.loc[200, "site"] = ""
    with pytest.raises(InvalidFile, match="“site” is empty on line 2"):
        adopted(tmp_path, holders=["key"], hidden=hidden)

    hidden.loc[200, "Usage"] = "Ignored"
    assert adopted(tmp_path, holders=["key"], hidden=hidden).split.report.drawn_by == "groups"


@pytest.mark.parametrize(
    ("by", "message"), [("site", "has no column “site”"), ("y", "is a target")]
)
def test_a_column_that_cannot_be_the_group_is_refused(tmp_path, by, message):
    with pytest.raises(InvalidFile, match=message):
        adopted(tmp_path, holders=[], by=by, targets=("y",))
