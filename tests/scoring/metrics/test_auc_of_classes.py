from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from scoring import InvalidFile, load_solution
from scoring.corrections import unfit_metrics
from scoring.metrics import Params
from scoring.tasks.task import Task, make_task
from scoring.tasks.unfit_metrics import unfit_for

NAMES = ["ash", "elm", "fir", "oak"]


def task_of(metric="roc_auc", **fields):
    return make_task(metric, id_column="id", targets=["tree"], classes=[NAMES], **fields)


def guesses(rng, rows=200):
    """Scores of any size and sign, with ties."""
    truth = rng.choice(4, rows, p=[0.5, 0.3, 0.15, 0.05])
    return truth, (rng.normal(size=(rows, 4)) + np.eye(4)[truth]).round(1) * [1, 10, 100, 0.1]


def by_scikit_learn(truth, scores, weights=None):
    present = np.unique(truth if weights is None else truth[weights > 0])
    return roc_auc_score(truth[:, None] == present, scores[:, present], sample_weight=weights)


def test_probabilities_score_as_one_against_the_rest_in_scikit_learn():
    rng = np.random.default_rng(0)
    truth, shares = rng.integers(4, size=300), rng.dirichlet(np.ones(4), 300)
    expected = roc_auc_score(truth, shares, multi_class="ovr", average="macro")
    assert task_of().score(truth[:, None], shares) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("weight", [None, "size"])
def test_a_file_has_a_column_of_any_scores_for_each_class(tmp_path, weight):
    rng = np.random.default_rng(1)
    truth, scores = guesses(rng)
    scores[0], weights = 0, rng.random(200) if weight else None
    solution = pd.DataFrame({"id": range(200), "tree": np.array(NAMES)[truth], "Usage": "Public"})
    solution.assign(**{weight: weights} if weight else {}).to_csv(tmp_path / "key.csv", index=False)
    said = pd.DataFrame(scores, columns=NAMES)[NAMES[::-1]]
    said.to_csv(tmp_path / "said.csv", index_label="id")
    key = load_solution(tmp_path / "key.csv", "roc_auc", weight=weight)
    assert key.score(tmp_path / "said.csv") == pytest.approx(
        by_scikit_learn(truth, scores, weights)
    )


def test_a_class_without_a_row_is_left_out_of_a_part_and_of_a_resample():
    rng = np.random.default_rng(2)
    truth, scores = guesses(rng)
    counts = np.array([rng.integers(3, size=200), truth != 1, truth > 1, truth == 0], int)
    expected = [by_scikit_learn(truth, scores, times) for times in counts[:3]]
    found = task_of().resampled(truth[:, None], scores, counts)
    assert found == pytest.approx([*expected, np.nan], nan_ok=True)
    assert task_of().score(truth[truth != 1, None], scores[truth != 1]) == pytest.approx(
        expected[1]
    )
    assert task_of().undefined(truth[truth == 0, None]) == "there is only one class"
    assert "is left out" in task_of().stated_params()[0]


def test_the_linear_approximation_follows_the_resamples():
    rng = np.random.default_rng(3)
    truth, scores = guesses(rng, 5_000)
    counts = rng.poisson(size=(20, 5_000))
    values = task_of().metric.linearised(truth, scores, np.arange(5_000))
    exact = task_of().resampled(truth[:, None], scores, counts)
    assert values.mean() == pytest.approx(by_scikit_learn(truth, scores))
    assert counts @ values / counts.sum(axis=1) == pytest.approx(exact, abs=exact.std() / 4)


def test_files_for_log_loss_can_be_scored_again_but_not_the_reverse():
    assert "roc_auc" not in unfit_metrics(task_of("log_loss"))
    assert {"log_loss", "gini", "rmse"} <= {*unfit_metrics(task_of())}


def test_the_form_offers_it_for_one_target_of_many_classes():
    assert "roc_auc" not in unfit_for(4, numbered=False)
    assert task_of(params=Params(positive="oak")).params.positive is None
    with pytest.raises(InvalidFile, match="two classes in each"):
        make_task("roc_auc", id_column="id", targets=["a", "b"], classes=[NAMES, NAMES])


def test_one_hot_targets_are_scored_column_by_column():
    truth, scores = guesses(np.random.default_rng(4))
    task = make_task("roc_auc", id_column="id", targets=NAMES, classes=[["0", "1"]] * 4)
    task = Task.from_json(replace(task, one_hot=True).to_json())
    assert not task.multiclass
    assert task.score(np.eye(4, dtype=int)[truth], scores) == pytest.approx(
        by_scikit_learn(truth, scores)
    )
