import json

import numpy as np
import pytest

from scoring.metrics import Params
from scoring.tables.errors import InvalidFile
from scoring.tasks.task import Task, make_task


def task_for(metric, *classes, id_column="id", **params):
    targets = ["y", "z"][: len(classes) or 1]
    return make_task(
        metric, id_column=id_column, targets=targets, classes=classes, params=Params(**params)
    )


def test_a_task_survives_json():
    task = task_for("fbeta", ["yes", "no"], beta=2.0)

    assert Task.from_json(json.loads(json.dumps(task.to_json()))) == task
    assert task.classes == (("no", "yes"),)
    assert task.params == Params(positive="yes", beta=2.0)


def test_a_target_of_zeros_and_ones_can_be_numbers_or_classes():
    truth, predicted = np.array([[0], [1]]), np.array([[0.25], [0.75]])

    assert task_for("rmse", "01").classes == ((),)
    assert task_for("rmse", "01").score(truth.astype(float), predicted) == 0.25
    assert task_for("roc_auc", "01").score(truth, predicted) == 1
    assert task_for("roc_auc", "01", positive="0.0").score(truth, predicted) == 0


def test_parameters_that_the_metric_does_not_use_are_dropped():
    assert task_for("accuracy", "ab", positive="c", k=0, beta=3).params == Params()
    assert task_for("log_loss", "abc", positive="a").params == Params()


def test_log_loss_has_a_column_for_each_of_more_than_two_classes():
    task = task_for("log_loss", "cab")

    assert task.columns == ("a", "b", "c")
    assert task.kind.constant(np.array([[0], [0], [0], [1]])).tolist() == [0.75, 0.25, 0]
    assert task_for("log_loss", "ab").columns == ("y",)


def test_each_target_has_its_own_positive_class():
    task = task_for("f1", ["fraud", "not fraud"], "01")

    assert task.stated_params() == [
        "The positive class of “y” is “fraud”.",
        "The positive class of “z” is “1”.",
        "The score is the mean over the 2 target columns.",
    ]
    assert task.kind.constant(np.array([[0, 1], [1, 0]])).tolist() == [0, 1]
    assert task.undefined(np.array([[0, 0]])) == "in “z”, no row has the positive class"


@pytest.mark.parametrize(
    ("task", "stated"),
    [
        (task_for("rmse"), []),
        (task_for("fbeta", "ab", beta=2.0), ["The positive class is “b”.", "Beta is 2."]),
        (task_for("pinball", quantile=0.9), ["The quantile is 0.9."]),
        (task_for("map_at_k", k=3.0), ["k is 3: later items in a list do not count."]),
    ],
)
def test_the_page_states_the_parameters(task, stated):
    assert task.stated_params() == stated


@pytest.mark.parametrize(
    ("task", "words"),
    [
        (task_for("accuracy", "abc"), "“a”, “b” or “c”."),
        (task_for("accuracy", "abcdefghijkl"), "“j” or 2 more."),
        (task_for("accuracy", "ab", "cd"), "classes of its column"),
        (task_for("brier", "ab"), "probability of “b”"),
        (task_for("log_loss", "abc"), "its column is named after"),
        (task_for("gini", "ab"), "the likelier “b” is"),
        (task_for("rmse"), "is a number."),
        (task_for("rmsle"), "a number of at least 0."),
        (task_for("ndcg_at_k"), "likeliest first"),
        (task_for("f1_samples"), "any order"),
    ],
)
def test_the_page_says_what_a_cell_holds(task, words):
    assert words in task.expects()


@pytest.mark.parametrize(
    ("metric", "classes", "options", "message"),
    [
        ("f1", ["abc"], {}, "needs two classes.*Macro F1"),
        ("gini", ["abc"], {}, "needs two classes.*Log loss"),
        ("accuracy", ["a"], {}, "only one class"),
        ("f1", ["ab"], {"positive": "c"}, "Choose “a” or “b”"),
        ("log_loss", ["abc", "ab"], {}, "With several targets"),
        ("log_loss", ["abc"], {"id_column": "A"}, "like the id column"),
        ("quadratic_kappa", [["low", "medium", "high"]], {}, "Number them in order"),
        ("map_at_k", ["", ""], {}, "one target column"),
        ("map_at_k", [], {"k": 0}, "whole number"),
        ("map_at_k", [], {"k": 2.5}, "whole number"),
        ("map_at_k", [], {"k": float("inf")}, "whole number"),
        ("fbeta", ["ab"], {"beta": float("nan")}, "Beta must"),
        ("fbeta", ["ab"], {"beta": 1e200}, "Beta must"),
        ("pinball", [], {"quantile": 90}, "above 0 and below 1"),
        ("rmse", [], {"id_column": "y"}, "both the id column and a target"),
    ],
)
def test_parts_that_do_not_fit_are_refused(metric, classes, options, message):
    with pytest.raises(InvalidFile, match=message):
        task_for(metric, *classes, **options)


@pytest.mark.parametrize(("targets", "message"), [([], "at least one"), (["y", "y"], "twice")])
def test_targets_must_be_given_once(targets, message):
    with pytest.raises(InvalidFile, match=message):
        make_task("rmse", id_column="id", targets=targets)


def test_all_problems_are_listed_together():
    with pytest.raises(InvalidFile) as refused:
        task_for("fbeta", "abc", beta=0)

    assert len(refused.value.problems) == 2


def test_labels_that_cannot_be_scored_get_no_made_up_score():
    task, nothing = task_for("roc_auc", "01"), np.empty((0, 1))

    assert np.isnan(task.score(np.array([[1], [1]]), np.array([[0.1], [0.2]])))
    assert np.isnan(task.score(nothing, nothing))
    assert task.undefined(nothing) == "there are no rows"


def test_one_prediction_is_not_stretched_over_many_rows():
    with pytest.raises(ValueError, match="1 predictions"):
        task_for("rmse").score(np.ones((3, 1)), np.ones((1, 1)))
