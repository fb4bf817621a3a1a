"""The settled value of each edge."""

import math

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as sk

from scoring.metrics import Params
from scoring.tasks.task import make_task

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def task_for(metric, classes="01", **params):
    params = Params(**params)
    return make_task(metric, id_column="id", targets=["y"], classes=[classes], params=params)


def table(values):
    return np.array(values).reshape(len(values), -1)


def score(metric, truth, predicted, classes="01", **params):
    return task_for(metric, classes, **params).score(table(truth), table(predicted))


@pytest.mark.parametrize(
    ("metric", "expected"),
    {"f1": 0, "mcc": 0, "cohen_kappa": 0, "quadratic_kappa": 0, "balanced_accuracy": 0.5}.items(),
)
def test_always_naming_one_class(metric, expected):
    assert score(metric, [0, 0, 0, 1], [0, 0, 0, 0]) == expected


@pytest.mark.parametrize(
    ("metric", "expected"), {"roc_auc": 0.5, "gini": 0, "average_precision": 0.25}.items()
)
@pytest.mark.parametrize("value", [0.3, -2.0])
def test_constant_scores_get_chance(metric, expected, value):
    assert score(metric, [0, 0, 0, 1], [value] * 4) == expected


@pytest.mark.parametrize("metric", ["pearson", "spearman"])
def test_constant_numbers_do_not_correlate(metric):
    assert score(metric, [1.0, 2.0, 4.0], [0.1, 0.1, 0.1]) == 0


def test_auc_tells_neighbouring_floats_apart_and_ties_the_two_zeros():
    assert score("roc_auc", [0, 1], [0.5, np.nextafter(0.5, 1)]) == 1
    assert score("roc_auc", [0, 1], [-0.5, np.nextafter(-0.5, -1)]) == 0
    assert score("roc_auc", [0, 1], [-0.0, 0.0]) == 0.5
    assert score("roc_auc", [0, 1], [-1.0, 1.0]) == 1


def test_sure_and_wrong_costs_what_it_does_in_scikit_learn():
    assert score("log_loss", [0, 1], [1.0, 1.0]) == pytest.approx(sk.log_loss([0, 1], [1.0, 1.0]))


def test_class_probabilities_are_rescaled_so_inflating_them_gains_nothing():
    assert score("log_loss", [0], [[0.2, 0.1, 0.1]], "abc") == pytest.approx(math.log(2))
    assert score("log_loss", [0], [[1.0, 1.0, 1.0]], "abc") == pytest.approx(math.log(3))
    assert score("log_loss", [0], [[0.0, 0.0, 0.0]], "abc") == pytest.approx(math.log(3))


def test_macro_f1_counts_a_class_only_if_it_is_true_or_predicted():
    assert score("f1_macro", [0, 1], [0, 1], "abc") == 1
    assert score("f1_macro", [0, 1], [0, 2], "abc") == pytest.approx(1 / 3)


def test_quadratic_kappa_keeps_its_distances_when_a_class_is_absent():
    truth, said = [0, 1, 3, 3], [1, 1, 3, 0]
    expected = sk.cohen_kappa_score(truth, said, weights="quadratic", labels=range(4))

    assert score("quadratic_kappa", truth, said, "1234") == pytest.approx(expected)
    assert expected != pytest.approx(sk.cohen_kappa_score(truth, said, weights="quadratic"))


def test_smape_of_zero_for_zero_is_perfect():
    assert score("smape", [0.0, 0.0], [0.0, 5.0]) == 1


@pytest.mark.parametrize(("scale", "offset"), [(1e-200, 0), (1e45, 0), (1, 1e9)])
def test_pearson_ignores_scale_and_offset(scale, offset):
    truth, said = np.array([1.0, 2, 4, 3]), np.array([1.0, 3, 4, 2])
    expected = stats.pearsonr(truth, said).statistic

    assert score("pearson", truth, said * scale + offset) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("metric", ["r2", "pearson"])
def test_an_outlier_that_is_not_drawn_does_not_blur_a_resample(metric):
    truth, said = table([1e30, 0.1, 0.2, 0.4]), table([-1e30, 0.1, 0.3, 0.4])

    scores = task_for(metric).resampled(truth, said, np.array([[0, 1, 1, 1], [0, 3, 0, 0]]))

    assert scores[0] == pytest.approx(score(metric, truth[1:], said[1:]), abs=1e-12)
    assert np.isnan(scores[1])


def test_r2_has_a_floor():
    assert score("r2", [0.0, 1e-150], [1e50, 1e50]) == pytest.approx(-1e100)


@pytest.mark.parametrize(
    ("metric", "truth", "reason"),
    [
        ("roc_auc", [1, 1], "only one class"),
        ("cohen_kappa", [0, 0], "only one class"),
        ("f1", [0, 0], "no row has the positive class"),
        ("r2", [0.1, 0.1, 0.1], "all values are the same"),
        ("mape", [0.0, 1.0], "“Mean absolute error” allows it"),
        ("rmsle", [-0.5, 1.0], "below 0"),
        ("mse", [1e200, 1.0], "above 1e+50"),
    ],
)
def test_labels_that_cannot_be_scored_are_named(metric, truth, reason):
    assert reason in task_for(metric).undefined(table(truth))


def test_lists_worked_by_hand():
    truth, said = [[7, 8, 9]], [[1, 7, 8, 9]]

    assert score("map_at_k", truth, said, k=2) == 0.25
    assert score("map_at_k", truth, said, k=5) == pytest.approx((1 / 2 + 2 / 3 + 3 / 4) / 3)
    assert score("f1_samples", truth, said) == pytest.approx(6 / 7)
    expected = sk.ndcg_score([[0, 1, 1, 1]], [[4, 3, 2, 1]], k=3)
    assert score("ndcg_at_k", truth, said, k=3) == pytest.approx(expected)


@pytest.mark.parametrize("metric", ["map_at_k", "ndcg_at_k", "f1_samples"])
@pytest.mark.parametrize("width", [0, 2])
def test_empty_lists_score_zero(metric, width):
    assert task_for(metric).score(table([[4, -1], [5, 6]]), np.full((2, width), -1)) == 0
