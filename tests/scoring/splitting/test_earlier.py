import numpy as np
import pandas as pd
import pytest

from scoring.splitting import Plan, split
from scoring.splitting.earlier import EarlierSplit
from scoring.tables import read_table
from scoring.tables.errors import InvalidFile
from tests.scoring.splitting.tables import Made, honest, make, save

TABLE = honest().assign(unit=np.random.default_rng(0).permutation(600) // 4)


def again(first, table=TABLE, **choices):
    solution, origin = first.out / "solution.csv", first.out / "origin.csv"
    earlier = EarlierSplit.from_key(
        first.split.task, solution=solution, uncorrected=solution, origin=origin
    )
    plan, out = Plan(("y",), "accuracy", **choices), first.out.with_name("copy")
    source = save(table, first.out.with_name("again.csv"))
    return Made(out, split(source, plan, out=out, seed=2, earlier=earlier))


def keys(made, usage):
    return set(made.rows.query("Usage == @usage").key)


@pytest.mark.parametrize("choices", [{}, {"method": "random"}, {"method": "group", "by": "unit"}])
def test_train_stays_and_the_test_rows_are_dealt_again(tmp_path, choices):
    first = make(tmp_path, TABLE, **choices)

    copy = again(first, **choices)

    assert keys(copy, "Train") == keys(first, "Train")
    assert 30 < len(keys(copy, "Private") & keys(first, "Private")) < 90
    assert (copy.sizes, copy.findings) == (first.sizes, [])
    assert "by" not in choices or copy.rows.groupby("unit").Usage.nunique().max() == 1


def test_a_mask_that_was_corrected_to_empty_stays_so_in_a_copy_of_the_copy(tmp_path):
    table = TABLE.assign(y="1 5")
    first = make(tmp_path, table, metric="dice", pixel_order="row")
    solution = save(first["solution"].assign(y=""), tmp_path / "corrected.csv")

    earlier = EarlierSplit.from_key(
        first.split.task, solution=solution, uncorrected=None, origin=first.out / "origin.csv"
    )

    corrected, tested = earlier.apply(read_table(tmp_path / "table.csv"))
    assert set(corrected.cells["y"].filter(tested).to_pylist()) == {""}


def test_a_time_split_keeps_its_periods(tmp_path):
    first = make(tmp_path, TABLE, method="time", by="unit")

    copy = again(first, method="time", by="unit")

    assert all(keys(copy, part) == keys(first, part) for part in ("Train", "Public", "Private"))


def test_a_larger_test_share_takes_no_row_from_train_and_says_so(tmp_path):
    first = make(tmp_path, TABLE)

    copy = again(first, shares=(20, 35, 45))

    assert (copy.sizes, copy.findings) == ([360, 105, 135], [("train_kept", None)])


def test_keeping_repeats_together_moves_test_rows_into_train(tmp_path):
    table = pd.concat([TABLE, TABLE[:15]])
    first = make(tmp_path, table)

    copy = again(first, table, repeats_together=True)

    assert (first.findings, copy.findings) == ([("repeated_rows", None)], [])
    assert keys(copy, "Train") == keys(first, "Train")


def test_a_method_that_needs_train_rows_for_testing_is_refused(tmp_path):
    table = TABLE.assign(unit=TABLE.unit % 5)

    with pytest.raises(InvalidFile, match="train stays train"):
        again(make(tmp_path, table), table, method="group", by="unit")


def test_rows_are_found_again_where_the_table_is_now_read_a_line_shorter(tmp_path):
    first = make(tmp_path, TABLE)

    assert keys(again(first, TABLE[1:]), "Train") == keys(first, "Train") - {TABLE.key[0]}
    with pytest.raises(InvalidFile, match="cannot be found again"):
        again(first, honest(seed=5))
