import tracemalloc

import numpy as np
import pytest
from scipy import stats

from benchmarks.coverage import task_for
from benchmarks.ladder import attack
from scoring.ladder import clear_improvement
from tests.scoring.simulated import METRIC_NAMES, simulated


def accepted(task, truth, candidate, standing, seed=0):
    return clear_improvement(task, truth, candidate=candidate, standing=standing, seed=seed)


@pytest.mark.parametrize("metric", METRIC_NAMES)
def test_only_a_better_model_climbs(metric):
    task, truth, (good, bad) = simulated(metric, 500, [0.1, 2])

    assert accepted(task, truth, good, bad) is True
    assert accepted(task, truth, bad, good) is False
    assert accepted(task, truth, good, good) is False


def test_the_step_is_a_paired_t_statistic_above_one():
    answers = []
    for seed in range(100):
        task, truth, (new, old) = simulated("mae", 40, [0.5, 0.5], seed)
        statistic = stats.ttest_rel(abs(old - truth), abs(new - truth)).statistic[0]
        answers.append(accepted(task, truth, new, old))
        assert answers[-1] == (statistic > 1)
    assert any(answers)


@pytest.mark.parametrize("metric", ["roc_auc", "f1", "rmse"])
def test_an_equally_good_model_passes_the_bootstrap_about_one_time_in_six(metric):
    runs = (simulated(metric, 150, [0.6, 0.6], seed) for seed in range(200))

    assert 0.09 < np.mean([accepted(task, truth, *pair) for task, truth, pair in runs]) < 0.23


@pytest.mark.parametrize("rows", [10, 57, 333, 4000])
def test_one_corrected_row_is_withheld_and_two_are_not(rows):
    task, truth = task_for("accuracy"), np.ones((rows, 1), dtype=int)
    none, one, two = (np.arange(rows)[:, None] < right for right in (3, 4, 5))

    assert not accepted(task, truth, one, none)
    assert accepted(task, truth, two, none)


def test_a_gain_that_no_board_could_show_is_withheld():
    task, truth = task_for("mae"), np.zeros((50, 1))

    assert not accepted(task, truth, truth + 2 - 1e-9, truth + 2)
    assert accepted(task, truth, truth + 2 - 1e-3, truth + 2)


def test_a_single_row_shows_nothing_clearly():
    truth = np.zeros((1, 1))

    assert not accepted(task_for("rmse"), truth, truth, truth + 1)


def test_memory_does_not_grow_with_rows_times_resamples():
    task, truth, pair = simulated("rmse", 200_000, [0.5, 0.6])
    tracemalloc.start()
    answer = accepted(task, truth, *pair)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert answer
    assert peak < 300 * len(truth)


def test_the_ladder_blunts_the_boosting_attack():
    rng = np.random.default_rng(0)
    runs = [attack(rng, rows=4000, submissions=400) for _ in range(5)]

    for board, public in {"plain board": 0.427, "Ladder": 0.484}.items():
        losses = np.mean([run[board] for run in runs], axis=0)
        assert losses == pytest.approx([public, 0.5], abs=0.01)
