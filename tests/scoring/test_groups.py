"""The statistics draw what belongs together: groups of rows, or blocks of time."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.coverage import CLASSES, coverage, simulate, task_for
from scoring.gap import chance_gaps
from scoring.ladder import clear_improvement
from scoring.noise import noise_level
from scoring.resampling import Groups, PreparedFile, Resamples, draws
from scoring.uncertainty import board_intervals
from tests.scoring.simulated import plain_json, simulated, table

COPIES = 25


def copied(array):
    return array.repeat(COPIES, axis=0)


def patients(count):
    return Groups(copied(np.arange(count)))


@pytest.mark.parametrize("metric", ["accuracy", "roc_auc", "rmse", "map_at_k"])
def test_copies_of_a_row_count_as_one_row(metric):
    task, truth, files = simulated(metric, 80, [0.1, 0.6, 2])
    once = board_intervals(task, truth, enumerate(files), seed=0)
    finals = enumerate(map(copied, files))
    grouped = board_intervals(task, copied(truth), finals, seed=0, groups=patients(80))

    plain_json(grouped)
    for row, due in zip(grouped.teams, once.teams, strict=True):
        width = due.score_high - due.score_low
        assert row.score_high - row.score_low == pytest.approx(width, rel=0.15)
        assert (row.rank_best, row.rank_worst) == (due.rank_best, due.rank_worst)


def test_a_flawless_score_is_as_unsure_as_its_groups_are_few():
    truth = copied(np.arange(40)[:, None] % 2)
    board = board_intervals(task_for("accuracy"), truth, [(0, truth)], seed=0, groups=patients(40))

    assert board.teams[0].score_low == pytest.approx(0.025 ** (1 / 40), abs=0.01)


def test_a_handful_of_groups_gives_no_interval_and_a_misfit_is_refused():
    task, truth, files = simulated("rmse", 5 * COPIES, [1])

    assert not board_intervals(task, truth, enumerate(files), seed=0, groups=patients(5)).teams
    with pytest.raises(ValueError, match="do not fit 125 rows"):
        board_intervals(task, truth, enumerate(files), seed=0, groups=patients(9))


def test_blocks_of_time_are_stretches_that_keep_equal_times_together():
    days = np.random.default_rng(0).permutation(np.arange("2020", "2023", dtype="M8[D]").repeat(3))
    blocks = Groups(days, in_time=True).units()[np.argsort(days)]

    assert set(np.diff(blocks)) == {0, 1}
    assert (blocks[::3] == blocks[2::3]).all()
    assert np.ptp(np.bincount(blocks)) <= 3


@pytest.mark.parametrize("layout", ["groups", "series"])
def test_intervals_cover_where_independent_rows_would_not(layout):
    size = {"rows": 500, "teams": 4, "runs": 150, "population": 200_000, "resamples": 200}
    drawn, ignored = (
        coverage("mae", CLASSES["near tie"], layout=layout, independent=ignore, **size)
        for ignore in (False, True)
    )

    assert ignored.score < 0.8 < 0.9 < drawn.score
    assert ignored.rank < 0.9 < drawn.rank


@pytest.mark.parametrize("metric", ["accuracy", "f1"])
def test_the_ladder_does_not_pass_a_gain_that_is_a_few_groups_luck(metric):
    truth = np.arange(40)[:, None] % 2
    standing, lucky, better = (truth.copy() for _ in range(3))
    standing[:7] ^= 1
    lucky[7:13] ^= 1

    def passes(candidate, groups):
        files = {"candidate": copied(candidate), "standing": copied(standing)}
        return clear_improvement(task_for(metric), copied(truth), **files, seed=0, groups=groups)

    assert passes(lucky, None)
    assert not passes(lucky, patients(40))
    assert passes(better, patients(40))
    assert passes(better, Groups(np.zeros(40 * COPIES)))


@pytest.mark.parametrize("corrected", [1, 60])
def test_the_ladder_tells_no_label_of_one_large_group(corrected):
    truth, groups = np.zeros((100, 1), int), Groups(np.arange(100).clip(min=59))
    standing = (np.arange(100) < 70).astype(int)[:, None]
    candidate = standing.copy()
    candidate[:corrected] = 0

    assert not clear_improvement(
        task_for("accuracy"), truth, candidate=candidate, standing=standing, seed=0, groups=groups
    )


def chance(task, truth, predicted, public, groups):
    gaps = chance_gaps(
        task,
        [(0, predicted)],
        public_truth=truth[public],
        public_rows=np.flatnonzero(public),
        private_truth=truth[~public],
        private_rows=np.flatnonzero(~public),
        seed=0,
        deals=200,
        groups=groups,
    )
    return gaps.mean


def test_the_gap_deals_groups_whole_unless_the_split_did_not():
    task, truth, (predicted,) = simulated("mae", 80, [1])
    public = np.arange(80) < 40
    due = chance(task, truth, predicted, public, None).chance_size
    rows = (task, copied(truth), copied(predicted))
    mixed = np.arange(80 * COPIES) % 2 == 0

    assert chance(*rows, copied(public), patients(80)).chance_size == pytest.approx(due, rel=0.15)
    assert chance(*rows, mixed, patients(80)) == chance(*rows, mixed, None)


def test_a_series_is_seldom_called_flattered():
    task, rng, times = task_for("mae"), np.random.default_rng(0), np.arange(600)
    alarms = []
    for _ in range(60):
        truth, (predicted,) = simulate(task, 600, [1], rng, "series")
        both = (Groups(times, in_time=True), None)
        alarms.append([chance(task, truth, predicted, times < 300, way).flattered for way in both])
    in_blocks, by_row = np.mean(alarms, axis=0)

    assert in_blocks < 0.08 < by_row


@pytest.mark.parametrize("most_rows", [8000, 1000])
def test_the_noise_level_grows_with_the_root_of_the_copies(tmp_path, monkeypatch, most_rows):
    monkeypatch.setattr("scoring.noise._MOST_ROWS", most_rows)
    task = task_for("rmse")
    x, y = table(task, 300)
    rows = pd.DataFrame(x).add_prefix("x").assign(y=y)
    rows.to_csv(tmp_path / "once.csv", index=False)
    rows.loc[rows.index.repeat(9)].to_csv(tmp_path / "copies.csv", index=False)

    (due,) = noise_level(task, tmp_path / "once.csv", rows=[100])
    groups = Groups(np.arange(300).repeat(9))
    (level,) = noise_level(task, tmp_path / "copies.csv", rows=[900], groups=groups)

    assert 0.8 < level / due < 2  # Copies tempt the models to overfit, so they disagree more.


@pytest.mark.parametrize("metric", ["mae", "roc_auc"])
def test_long_tables_are_drawn_in_bundles_and_scored_in_blocks(metric, monkeypatch):
    task, truth, (predicted,) = simulated(metric, 2000, [1])

    def scores():
        samples = Resamples.bootstrap(np.arange(2000), draws=400, rng=np.random.default_rng(0))
        return PreparedFile(task, truth, predicted).scores(samples)

    whole = scores()
    monkeypatch.setattr(draws, "_BLOCK_CELLS", 7 * 2000)
    assert scores() == pytest.approx(whole)
    monkeypatch.setattr(draws, "_MOST_UNITS", 400)
    assert scores().std() == pytest.approx(whole.std(), rel=0.15)


@pytest.mark.parametrize("metric", ["roc_auc", "gini"])
@pytest.mark.parametrize("units", [4000, 8])
def test_a_long_table_is_resampled_to_first_order_unless_it_nears_a_bound(
    metric, units, monkeypatch
):
    task, truth, (predicted,) = simulated(metric, 4000, [1])
    nearly_flawless = np.where(np.arange(4000)[:, None] < 2, 1.0 - truth, truth)
    rng = np.random.default_rng(0)
    samples = Resamples.bootstrap(np.arange(4000) % units, draws=50, rng=rng)
    files = (predicted.round(1), nearly_flawless)
    exact, exact_near_one = (PreparedFile(task, truth, file).scores(samples) for file in files)
    monkeypatch.setattr(draws, "_MOST_EXACT_ROWS", 0)
    linear, near_one = (PreparedFile(task, truth, file).scores(samples) for file in files)

    assert 0 < (linear - exact).std() < exact.std() / 20
    assert linear.mean() == pytest.approx(exact.mean(), abs=exact.std() / 20)
    assert (near_one == exact_near_one).all()
