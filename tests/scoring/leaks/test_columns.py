"""Leaks that hide behind gaps, in text or in two columns, and their honest lookalikes."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from scoring.leaks.formulas import formulas_for
from scoring.leaks.parts import repeated_rows
from scoring.splitting import Plan, adopt
from tests.scoring.splitting.tables import honest, make, save

RNG = np.random.default_rng(3)
TABLE = honest().assign(y=lambda rows: rows.y.map({"yes": "sick", "no": "well"}))
Y, SICK = TABLE.y, TABLE.y == "sick"
CHANCE = pd.Series(RNG.random(600))
VISIT = "Visit " + pd.Series(RNG.integers(1, 999, 600)).astype(str)
U, V = (pd.Series(RNG.uniform(5, 90, 600)).round(2) for _ in range(2))
DAY = pd.Timestamp("2020-01-01") + pd.to_timedelta(RNG.integers(900, size=600), "D")

CLASS_LEAKS = {
    "copy, a tenth empty": Y.where(CHANCE > 0.1),
    "copy, nearly all empty": Y.where(CHANCE > 0.95),
    "copy, else unknown": Y.where(CHANCE > 0.5, "Unknown"),
    "recoding, mostly empty": (SICK * 4 + 3).where(CHANCE > 0.9),
    "threshold, half empty": (SICK + U / 100).where(CHANCE > 0.5),
    "note": VISIT + ": patient is " + Y,
    "note, mostly empty": (VISIT + ": patient is " + Y).where(CHANCE > 0.8),
    "note in other words": VISIT + SICK.map({True: ": admitted", False: ": sent home"}),
    "note that denies": VISIT + SICK.map({True: " is ill", False: " is not ill"}),
    "some of the notes": VISIT + (": diagnosis " + Y).where(CHANCE > 0.8, ": called back"),
    "note without spaces": VISIT + SICK.map({True: "患者生病了", False: "患者很健康"}),
}
FORMULAS = {
    "sum": (U + V, U, V),
    "difference": (U - V, U, V),
    "product": ((U * V).round(2), U, V),
    "ratio": ((U / V).round(2), U, V),
    "percentage": ((100 * U / V).round(), U, V),
    "with gaps": (U + V, U.where(CHANCE > 0.5), V),
    "with exceptions": ((U + V).where(CHANCE > 0.02, 0), U, V),
    "money": (U + V, U.map("${:,.2f}".format), V),
    "dates": (U.round(), DAY + pd.to_timedelta(U.round(), "D"), DAY),
}


@pytest.mark.parametrize("leak", CLASS_LEAKS)
def test_a_class_behind_gaps_or_within_text_is_found(tmp_path, leak):
    made = make(tmp_path, TABLE.assign(extra=CLASS_LEAKS[leak]))

    assert made.findings == [("target_leak", "extra")]


def test_a_number_within_text_is_found(tmp_path):
    price = (U * 1000).round()
    table = TABLE.assign(y=price, extra=VISIT + price.map(": sold for ${:,.0f} in 2019.".format))

    assert make(tmp_path, table, metric="rmse").findings == [("target_leak", "extra")]


def test_a_copy_too_sparse_for_the_sample_is_found(tmp_path):
    table = honest(40_000)
    table["extra"] = table.y[:40]

    assert make(tmp_path, table).findings == [("target_leak", "extra")]


@pytest.mark.parametrize("formula", FORMULAS)
def test_a_target_made_of_two_columns_is_found_until_its_remedy_is_applied(tmp_path, formula):
    table = TABLE.assign(**dict(zip("yuv", FORMULAS[formula], strict=True)))

    (finding,) = make(tmp_path, table, metric="rmse").split.report.findings

    assert finding.kind == "target_leak"
    assert "“u”" in finding.text
    assert "“v”" in finding.text
    drop = tuple(filter(None, [finding.column, finding.other_column]))
    assert make(tmp_path, table, metric="rmse", drop=drop).findings == []


@pytest.mark.parametrize("written", [np.round, np.floor, lambda v: v.round(2), lambda v: v])
def test_the_remedy_leaves_out_the_column_that_was_made_from_the_target(written):
    rng = np.random.default_rng(0)
    area = rng.integers(600, 3000, 600).astype(float)
    price = (area * rng.uniform(80, 160, 600)).round(-2)

    (found,) = formulas_for(price, {"area": area, "rate": written(price / area)})

    assert found.columns == ("rate",)


def test_both_columns_go_where_either_may_have_been_made_from_the_target():
    u, v = U.round().to_numpy(), V.round().to_numpy()

    (found,) = formulas_for(u + v, {"u": u, "v": v})

    assert set(found.columns) == {"u", "v"}


@pytest.mark.parametrize(("copies", "flagged"), [(0, 0), (10, 30)])
def test_a_row_that_repeats_by_chance_is_told_from_ten_copies(copies, flagged):
    found = []
    for seed in range(30):
        # About one test row equals a train row by chance.
        rows = np.random.default_rng(seed).integers(0, 40, (500, 3)).astype(str)
        rows[500 - copies :] = rows[:copies]
        features = pa.table(dict(zip("abc", rows.T, strict=True)))
        found += repeated_rows(features, np.arange(500) < 300, "")

    assert len(found) == flagged


def test_a_record_number_hides_no_repeated_rows(tmp_path):
    table = pd.concat([TABLE, TABLE[:200]]).drop(columns="key")
    table = table.assign(u=[*U, *U[:200]], record=[f"R{n}" for n in RNG.permutation(800)])

    (finding,) = make(tmp_path, table).split.report.findings
    make(tmp_path, table, repeats_together=True, out="kept")

    assert "every feature but “record”" in finding.text
    train, test = (pd.read_csv(tmp_path / "kept" / name) for name in ("train.csv", "test.csv"))
    assert train.merge(test, on=list(table.columns.drop(["y", "record"]))).empty


def test_rows_that_share_a_few_categories_are_told_apart_by_their_file(tmp_path):
    kinds = pd.get_dummies(RNG.integers(20, size=600), prefix="kind").astype(int)
    table = kinds.assign(y=Y, age=RNG.integers(20, 80, 600))

    files = [f"{n}.png" for n in RNG.permutation(600)]
    assert make(tmp_path, table.assign(file=files)).findings == []


def test_a_formula_is_found_among_more_pairs_than_are_tried():
    columns = {f"c{n}": values for n, values in enumerate(RNG.normal(size=(300, 200)))}

    (found,) = formulas_for(columns["c250"] - columns["c7"], columns, most_pairs=3000)

    assert found.text == "“c250” minus “c7”"


def test_a_noisy_sum_is_an_honest_task(tmp_path):
    table = TABLE.assign(u=U, v=V, y=U + V + RNG.normal(scale=2, size=600))

    assert make(tmp_path, table, metric="rmse").findings == []


def test_text_that_tells_its_class_by_many_words_is_an_honest_task(tmp_path):
    shared = [f"word{letter}" for letter in "abcdefghijklmnopqrst"]
    own = {
        "sick": ["sick", "fever", "cough", "pain", "weak", "pale", "dizzy", "rash"],
        "well": ["well", "fit", "rested", "strong", "calm", "active", "fresh", "bright"],
    }
    texts = [" ".join(RNG.permutation([*RNG.choice(own[y], 3), *RNG.choice(shared, 9)])) for y in Y]

    assert make(tmp_path, TABLE.assign(text=texts)).findings == []


def test_sparse_columns_do_not_match_by_luck(tmp_path):
    cells = RNG.choice(["sick", "well"], (600, 60))
    filled = RNG.random((600, 60)) < np.linspace(0.003, 0.06, 60)
    sparse = pd.DataFrame(np.where(filled, cells, "")).add_prefix("c")

    assert make(tmp_path, TABLE.join(sparse)).findings == []


def test_a_ready_split_is_searched_in_the_same_way(tmp_path):
    table = TABLE.assign(y=U + V, u=U, v=V, note=VISIT + (U + V).map(" cost {:.2f}".format))
    solution = table[["key", "y"]].assign(Usage=np.where(CHANCE > 0.5, "Public", "Private"))
    released = {"test.csv": save(table.drop(columns="y"), tmp_path / "test.csv")}

    made = adopt(save(solution, tmp_path / "key.csv"), released, Plan(("y",), "rmse"), out=tmp_path)

    assert {finding.column for finding in made.report.findings} in ({"note", "u"}, {"note", "v"})


def test_repeats_that_are_kept_together_make_no_column_look_like_a_leak(tmp_path):
    table = pd.concat([TABLE.assign(u=U)[:150]] * 8).drop(columns="key")

    assert make(tmp_path, table, repeats_together=True).findings == []
