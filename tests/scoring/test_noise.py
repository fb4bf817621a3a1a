from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from benchmarks.coverage import task_for
from scoring import noise
from scoring.noise import noise_level
from scoring.tasks.task import make_task
from tests.scoring.simulated import METRIC_NAMES, fitted, models, table


def saved(tmp_path, x, y, **columns):
    path = tmp_path / "train.csv"
    pd.DataFrame(x).add_prefix("x").assign(y=y, **columns).to_csv(path, index_label="id")
    return path


def level_over_real_noise(metric, tmp_path, *, train, bend, seed=0):
    """Real noise: the 95th percentile of the chance part of two models' difference, over fresh
    test sets of 300 rows; the median of the pairs of a linear model, a forest and boosted trees."""
    task = task_for(metric)
    x, y = table(task, train + 60_000, bend=bend, seed=seed)
    scores = []
    for model in models(task, seed)[:3]:
        predicted = fitted(task, model, x[:train], y[:train], x[train:])
        tests = zip(np.split(y[train:], 200), np.split(predicted, 200), strict=True)
        scores.append(np.array([task.score(*test) for test in tests]))
    real = [np.quantile(abs(a - b - np.mean(a - b)), 0.95) for a, b in combinations(scores, 2)]
    (level,) = noise_level(task, saved(tmp_path, x[:train], y[:train, 0]), rows=[300])
    return level / np.median(real)


@pytest.mark.parametrize("metric", ["accuracy", "f1", "roc_auc", "log_loss", "rmse", "r2"])
def test_the_level_is_near_that_of_real_pairs_of_models(metric, tmp_path):
    assert 0.67 < level_over_real_noise(metric, tmp_path, train=800, bend=1) < 1.5


@pytest.mark.parametrize("metric", METRIC_NAMES)
def test_every_metric_has_a_level_that_halves_with_four_times_the_rows(metric, tmp_path):
    task = task_for(metric)
    x, y = table(task, 150)
    if task.kind.as_written:
        y = np.array([[" ".join(map(str, best))] for best in np.argsort(x + x[::-1])[:, :2]])
    small, large, none = noise_level(task, saved(tmp_path, x, y[:, 0]), rows=[100, 400, 0])

    assert small == pytest.approx(2 * large)
    assert type(small) is float
    assert none is None


@pytest.mark.parametrize("metric", ["log_loss", "f1_macro", "roc_auc"])
def test_words_gaps_and_three_classes(metric, tmp_path):
    task = make_task(metric, id_column="id", targets=["y"], classes=[["high", "low", "mid"]])
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 2))
    y = np.array(["low", "mid", "high"])[np.digitize(x.sum(axis=1), [-0.5, 0.5])]
    y[:5] = ""
    size = np.where(rng.random(300) < 0.1, np.nan, x[:, 1])
    path = saved(tmp_path, None, y, colour=np.where(x[:, 0] > 0, "red", "blue"), size=size)

    assert noise_level(task, path, rows=[200]) == noise_level(task, path, rows=[200])
    assert 0.01 < noise_level(task, path, rows=[200])[0] < 0.2


def test_no_figure_without_something_to_learn_from(tmp_path):
    task = task_for("roc_auc")
    x, y = table(task, 600)
    y, text = y[:, 0], [f"review number {row}" for row in range(600)]
    for features, target, more in [
        (None, y, {"text": text}),
        (x[:, 4:], y, {}),
        (x[:20], y[:20], {}),
        (x, 0 * y, {}),
        (x, y + 5, {}),
    ]:
        assert noise_level(task, saved(tmp_path, features, target, **more), rows=[99]) == [None]


def test_a_long_table_is_judged_by_its_start_unless_it_is_sorted(tmp_path, monkeypatch):
    monkeypatch.setattr(noise, "_WHOLE_FILE_BYTES", 1000)
    monkeypatch.setattr(noise, "_MOST_ROWS", 200)
    task = task_for("rmse")
    x, y = table(task, 1000)
    order = np.argsort(y[:, 0])

    assert noise_level(task, saved(tmp_path, x, y[:, 0]), rows=[99])[0] > 0
    assert noise_level(task, saved(tmp_path, x[order], y[order, 0]), rows=[99]) == [None]
