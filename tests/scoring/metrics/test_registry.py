"""Finding metrics, and adding one as a plug-in."""

import sys
from dataclasses import replace

import numpy as np
import pytest

from scoring import metrics
from scoring.metrics import Accepts, Metric, registry
from scoring.resampling import PreparedFile, Resamples, draws
from scoring.tables.errors import InvalidFile
from scoring.tasks.task import make_task
from tests.scoring.metrics.references import REFERENCES

PLUGIN = """
from dataclasses import replace
from scoring.metrics import Accepts, Metric, get

WORST = Metric(
    "max_error", "Largest error", "Your largest error.", False, Accepts.NUMBER,
    score=lambda truth, predicted, params: abs(truth - predicted).max(),
    undefined=lambda truth: None if truth.any() else "all values are 0",
)
IMPOSTOR = replace(get("mae"), name="rmse")
"""


@pytest.fixture(autouse=True)
def _own_registry(monkeypatch):
    monkeypatch.setattr(registry, "_metrics", dict(registry._metrics))
    registry._load_plugins.cache_clear()
    yield
    registry._load_plugins.cache_clear()
    sys.modules.pop("course_metrics", None)


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(*entries):
        (tmp_path / "course_metrics.py").write_text(PLUGIN)
        info = tmp_path / "course_metrics-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: course-metrics\nVersion: 1.0")
        (info / "entry_points.txt").write_text("\n".join(["[shakeup.metrics]", *entries]))
        monkeypatch.syspath_prepend(tmp_path)

    return install


def declare(name="mine", accepts=Accepts.NUMBER, **how):
    return Metric(name, "Mine", "My metric.", True, accepts, **how)


def test_every_promised_metric_is_built_in():
    assert {metric.name for metric in metrics.available()} >= set(REFERENCES)


def test_a_name_is_found_in_any_case_and_an_unknown_one_lists_the_choices():
    assert metrics.get(" RMSE ").name == "rmse"
    with pytest.raises(InvalidFile, match=r"no metric “auc”.*roc_auc"):
        metrics.get("auc")


def test_an_installed_package_adds_a_metric_that_scores_and_resamples(install):
    install("max_error = course_metrics:WORST")
    task = make_task("max_error", id_column="id", targets=["y"])
    truth, predicted = np.array([[0.0], [1], [2]]), np.array([[0.0], [2], [7]])
    counts = np.array([[1, 2, 0], [0, 0, 3], [3, 0, 0]])

    assert metrics.available()[-1].title == "Largest error"
    assert task.score(truth, predicted) == 5
    np.testing.assert_array_equal(task.resampled(truth, predicted, counts), [1, 5, np.nan])
    assert task.row_values(truth, predicted) is None
    assert task.kind.constant(truth) == [1]


def test_a_file_is_prepared_once_for_all_its_resamples(monkeypatch):
    prepared = []

    def prepare(truth, predicted, params):
        prepared.append(predicted)
        return lambda sample: sample.mean(predicted)

    metrics.register(declare(prepare=prepare))
    monkeypatch.setattr(draws, "_BLOCK_CELLS", 1)
    task, values = make_task("mine", id_column="id", targets=["y"]), np.array([[1.0], [4]])
    file = PreparedFile(task, values, values)
    samples = Resamples.from_counts(np.arange(2), np.array([[2, 1], [0, 1]]))

    assert [file.scores(samples).tolist() for _ in range(2)] == [[2, 4], [2, 4]]
    assert len(prepared) == 1
    assert task.score(values, values) == 2.5


@pytest.mark.parametrize("target", ["absent:X", "course_metrics:get", "course_metrics:IMPOSTOR"])
def test_a_broken_plugin_is_logged_and_harms_no_other_metric(install, caplog, target):
    rmse, built_in = metrics.get("rmse"), list(registry._metrics)
    install(f"broken = {target}", "max_error = course_metrics:WORST")

    assert [metric.name for metric in metrics.available()] == [*built_in, "max_error"]
    assert metrics.get("rmse") is rmse
    assert target in caplog.text


def test_a_name_cannot_be_taken_over():
    metrics.register(metrics.get("mae"))
    with pytest.raises(ValueError, match="already"):
        metrics.register(replace(metrics.get("mae"), higher_is_better=True))


def test_a_plugin_for_probabilities_gets_bounds_and_a_positive_class():
    mine = declare(accepts=Accepts.PROBABILITY, score=lambda y, p, params: p[y].sum())
    metrics.register(mine)
    task = make_task("mine", id_column="id", targets=["y"], classes=[["spam", "valid mail"]])

    assert (mine.lowest, mine.highest) == (0, 1)
    assert task.score(np.array([[0], [1]]), np.array([[0.2], [0.7]])) == 0.7


def test_a_plugin_cannot_put_nan_on_a_board():
    metrics.register(declare(score=lambda truth, predicted, params: float("nan")))

    with pytest.raises(ArithmeticError, match="mine"):
        make_task("mine", id_column="id", targets=["y"]).score(np.ones((2, 1)), np.ones((2, 1)))


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ({}, "needs one of"),
        ({"name": "My Metric", "score": max}, "a-z"),
        ({"params": ("alpha",), "score": max}, "alpha"),
    ],
)
def test_a_faulty_declaration_is_refused(how, message):
    with pytest.raises(ValueError, match=message):
        declare(**how)
