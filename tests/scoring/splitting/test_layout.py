import itertools

import numpy as np
import pandas as pd
import pytest

from scoring.splitting.dealing import deal_rows, part_sizes
from scoring.splitting.grouping import cut_in_order, deal_groups, merge_groupings
from scoring.splitting.layout import rarest_classes
from scoring.tables.errors import InvalidFile
from tests.scoring.splitting.tables import honest, make

SHARES = (60, 20, 20)


def dealt(labels, seed=0, *, stratified=True):
    classes = labels.reshape(len(labels), -1)
    strata = rarest_classes(classes) if stratified else np.zeros(len(labels), int)
    return deal_rows(strata, classes, SHARES, np.random.default_rng(seed))


def dealt_groups(sizes, seed=0):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    none = np.zeros((len(groups), 0), int)
    return groups, deal_groups(groups, groups * 0, none, SHARES, np.random.default_rng(seed))


@pytest.mark.parametrize("stratified", [True, False])
@pytest.mark.parametrize("seed", range(15))
def test_shares_hold_and_every_class_reaches_train(seed, stratified):
    rng = np.random.default_rng(seed)
    sizes = [*rng.integers(1, 4, size=rng.integers(2, 200)), rng.integers(100, 300)]
    labels = np.repeat(np.arange(len(sizes)), sizes)

    parts = dealt(labels, seed, stratified=stratified)

    assert list(np.bincount(parts)) == list(part_sizes(len(labels), SHARES))
    assert set(labels[parts == 0]) == set(labels)


@pytest.mark.parametrize("seed", range(5))
def test_each_class_keeps_its_share_and_three_rows_reach_every_part(seed):
    labels = np.repeat([0, 1, 2, 3], [700, 250, 47, 3])

    counts = pd.crosstab(labels, dealt(labels, seed)).to_numpy()

    assert np.abs(counts - np.outer([700, 250, 47, 3], [0.6, 0.2, 0.2])).max() < 2
    assert list(counts[3]) == [1, 1, 1]


def test_a_rare_class_of_a_second_target_reaches_every_part():
    labels = np.stack([np.arange(500) % 2, np.arange(500) < 5], axis=1)

    assert list(np.bincount(dealt(labels)[:5])) == [3, 1, 1]


def test_a_number_is_stratified_by_its_deciles(tmp_path):
    table = honest(500).assign(y=np.arange(500) ** 2)

    rows = make(tmp_path, table, metric="rmse", method="stratified").rows

    counts = pd.crosstab(np.sqrt(rows.y.astype(int)) // 50, rows.Usage)
    assert counts.drop_duplicates().to_numpy().tolist() == [[10, 10, 30]]


def test_stratified_folds_have_even_sizes_and_classes(tmp_path):
    made = make(tmp_path, honest(), folds=4)
    train = made["train"].merge(made["folds"])

    counts = pd.crosstab(train.fold, train.y)

    assert counts.sum(axis=1).to_dict() == {"0": 90, "1": 90, "2": 90, "3": 90}
    assert (counts.max() - counts.min()).max() <= 1


@pytest.mark.parametrize("seed", range(12))
def test_few_groups_come_as_near_the_shares_as_any_deal(seed):
    sizes = np.random.default_rng(seed).integers(1, 100, size=3 + seed % 5)
    wanted = part_sizes(sizes.sum(), SHARES)
    deals = (deal for deal in itertools.product(range(3), repeat=len(sizes)) if len(set(deal)) == 3)

    _, parts = dealt_groups(sizes, seed)

    best = min(((np.bincount(deal, sizes) - wanted) ** 2).sum() for deal in deals)
    assert ((np.bincount(parts) - wanted) ** 2).sum() == best


def test_one_giant_group_among_many_does_not_upset_the_shares():
    groups, parts = dealt_groups([3000, *[1] * 7000])

    assert list(np.bincount(parts)) == [6000, 2000, 2000]
    assert len(set(parts[groups == 0])) == 1


def test_no_group_is_in_two_parts_or_two_folds(tmp_path):
    patients = np.random.default_rng(0).integers(70, size=600)
    spelled = [f"{n}.0" if row % 2 else str(n) for row, n in enumerate(patients)]

    made = make(tmp_path, honest().assign(p=spelled), method="group", by="p")

    train = made["train"].merge(made["folds"])
    assert made.sizes == [360, 120, 120]
    assert made.rows.groupby(made.rows.p.astype(float)).Usage.nunique().max() == 1
    assert train.groupby(train.p.astype(float)).fold.nunique().max() == 1
    assert train.fold.value_counts().between(70, 74).all()


@pytest.mark.parametrize("seed", range(4))
def test_the_only_group_with_a_class_goes_to_train(tmp_path, seed):
    table = honest().assign(p=np.arange(600) // 10)
    table.loc[[0, 100, 200, 300, 400], "y"] = list("abcde")

    made = make(tmp_path, table, method="group", by="p", seed=seed)

    assert set(made["train"].y) == set(table.y)


@pytest.mark.parametrize(
    ("groups", "message"),
    [(["a", "b"] * 300, "only 2 distinct values"), (["a", "", *"bc" * 299], "empty on line 3")],
)
def test_unusable_groups_are_refused(tmp_path, groups, message):
    with pytest.raises(InvalidFile, match=message):
        make(tmp_path, honest().assign(p=groups), method="group", by="p")


def test_groups_merge_along_a_chain():
    first, second = np.array([0, 1, 1, 2, 2, 3, 4]), np.array([0, 0, 1, 1, 2, 2, 3])

    assert list(merge_groupings(first, second)) == [0, 0, 0, 0, 0, 0, 1]


@pytest.mark.parametrize("by", [{}, {"method": "group", "by": "p", "drop": ("p",)}])
def test_repeated_rows_can_be_kept_together(tmp_path, by):
    table = pd.concat([honest(), honest()[:150]])
    if by:
        table["p"] = np.arange(750) // 2

    apart = make(tmp_path, table, **by)
    together = make(tmp_path, table, out="together", repeats_together=True, **by)

    assert apart.findings == [("repeated_rows", None)]
    assert together.findings == []
    assert together.sizes == [450, 150, 150]
    assert together.rows.groupby("key").Usage.nunique().max() == 1
    assert together["train"].merge(together["folds"]).groupby("key").fold.nunique().max() == 1


def test_time_runs_through_the_folds_then_public_then_private(tmp_path):
    days = pd.Timestamp("2023-12-01") + pd.to_timedelta(np.arange(600) * 7 % 90, "D")

    made = make(tmp_path, honest().assign(t=days.strftime("%d/%m/%Y")), method="time", by="t")

    rows = made.rows.merge(made["folds"], how="left")
    spans = pd.to_datetime(rows.t, dayfirst=True).groupby(rows.fold.fillna(rows.Usage))
    spans = spans.agg(["min", "max"]).loc[[*"01234", "Public", "Private"]]
    assert (spans["max"].to_numpy()[:-1] < spans["min"].to_numpy()[1:]).all()
    assert np.abs(np.array(made.sizes) - [360, 120, 120]).max() <= 7


@pytest.mark.parametrize("sizes", [[98, 1, 1], [1, 98, 1], [1, 1, 98]])
def test_three_times_make_three_parts(sizes):
    times = np.repeat([0, 1, 2], sizes)

    assert list(cut_in_order(times, SHARES)) == list(times)
