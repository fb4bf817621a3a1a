"""Promises of the metrics for classes, numbers and lists. A new one joins by being registered."""

import warnings

import numpy as np
import pytest

from scoring import metrics
from scoring.metrics import Accepts
from scoring.metrics import metric as declaration
from scoring.metrics.ranking import sort_key
from tests.scoring.metrics.cases import case, extremes, is_drawn_here, is_list, perfect
from tests.scoring.metrics.references import REFERENCES

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def each(wanted=lambda metric: True):
    chosen = filter(wanted, filter(is_drawn_here, metrics.available()))
    return pytest.mark.parametrize("metric", list(chosen), ids=lambda metric: metric.name)


def without_lists(metric):
    return not is_list(metric)


def close(expected):
    return pytest.approx(expected, rel=1e-9, abs=1e-9, nan_ok=True)


def loss(task, truth, predicted):
    return sort_key(task.score(truth, predicted), higher_is_better=task.metric.higher_is_better)


def bootstrap(rows, resamples, seed):
    return np.random.default_rng(seed).multinomial(rows, np.full(rows, 1 / rows), resamples)


def one_by_one(task, truth, predicted, counts):
    draws = (np.repeat(np.arange(len(truth)), times) for times in counts)
    return [
        np.nan if task.undefined(truth[rows]) else task.score(truth[rows], predicted[rows])
        for rows in draws
    ]


@each()
def test_equals_its_reference(metric):
    for seed in range(30):
        task, truth, predicted = case(metric, seed)
        with warnings.catch_warnings(action="ignore"):
            expected = REFERENCES[metric.name](task, truth, predicted)

        assert task.score(truth, predicted) == pytest.approx(expected, rel=0, abs=1e-9), seed


@each()
def test_a_resample_scores_as_its_repeated_rows(metric, monkeypatch):
    monkeypatch.setattr(declaration, "BLOCK_CELLS", 1)
    for seed in range(10):
        task, truth, predicted = case(metric, seed)
        counts = bootstrap(len(truth), 20, seed).astype([np.int64, np.uint8][seed % 2])
        counts[0] = 0
        counts[1, ::2] = 0
        counts[2] *= 30

        scores = task.resampled(truth, predicted, counts)

        assert scores == close(one_by_one(task, truth, predicted, counts)), seed


@each(lambda metric: metric.prepare)
@pytest.mark.parametrize(("rows", "times"), [(2, 1), (16, 15), (33, 1), (257, 2), (1100, 70)])
def test_one_preparation_serves_resamples_of_any_size(metric, rows, times):
    """The totals need one, two or four bytes, and the rows fill or just exceed a power of two."""
    for seed in (0, 1):
        task, truth, predicted = case(metric, seed, rows=rows)
        scores = task.resampler(truth, predicted)
        for counts in (bootstrap(rows, 3, seed), np.full((1, rows), times)):
            assert scores(counts) == close(one_by_one(task, truth, predicted, counts)), seed


def test_kendall_equals_its_reference_at_every_length():
    for rows in [*range(2, 70), 1023, 1025, 5000]:
        task, truth, predicted = case(metrics.get("kendall"), rows, rows=rows)
        expected = REFERENCES["kendall"](task, truth, predicted)

        assert task.score(truth, predicted) == close(expected), rows


@each()
def test_row_order_does_not_count_and_nothing_is_overwritten(metric):
    task, truth, predicted = case(metric, 1, rows=100)
    truth.flags.writeable = predicted.flags.writeable = False
    counts = np.ones((1, 100))
    counts.flags.writeable = False
    order = np.random.default_rng(0).permutation(100)

    assert task.score(truth, predicted) == close(task.score(truth[order], predicted[order]))
    assert task.resampled(truth, predicted, counts) == close([task.score(truth, predicted)])


@each()
def test_the_truth_beats_a_noisy_guess_in_the_declared_direction(metric):
    task, truth, predicted = case(metric, 2, rows=100)

    assert loss(task, truth, perfect(task, truth)) < loss(task, truth, predicted)


@each(lambda metric: metric.rows)
def test_row_values_average_to_the_score(metric):
    task, truth, predicted = case(metric, 3, rows=50, targets=1 if is_list(metric) else 3)

    values = task.row_values(truth, predicted)

    assert values.shape == (50,)
    assert values.mean() == close(task.score(truth, predicted))


@each(without_lists)
def test_several_targets_score_as_the_mean_over_columns(metric):
    task, truth, predicted = case(metric, 4, rows=6, targets=3)
    single = type(task)(metric.name, "id", ("y",), task.classes[:1], task.params)
    alone = [single.score(truth[:, [place]], predicted[:, [place]]) for place in range(3)]
    counts = bootstrap(6, 20, 0)

    assert task.score(truth, predicted) == close(np.mean(alone))
    expected = one_by_one(task, truth, predicted, counts)
    assert task.resampled(truth, predicted, counts) == close(expected)


@each(without_lists)
def test_anything_acceptable_has_a_finite_score(metric):
    rng = np.random.default_rng(0)
    for seed in range(40):
        task, truth, predicted = case(metric, seed, rows=4)
        values = extremes(task)
        odd_truth = rng.choice(rng.choice(values, 2), truth.shape)
        if metric.accepts is Accepts.NUMBER and task.undefined(odd_truth) is None:
            truth = odd_truth
        files = [np.full_like(predicted, value) for value in values]
        files += [rng.choice(values, predicted.shape) for _ in range(5)]
        for said in files:
            score = task.score(truth, said)

            assert np.isfinite(score)
            assert task.resampled(truth, said, np.ones((1, 4))) == close([score])


@each(without_lists)
def test_no_constant_beats_the_best_constant(metric):
    for seed in range(6):
        task, truth, predicted = case(metric, seed, rows=40 + seed)
        best = task.kind.constant(truth)
        rivals = [*predicted, *perfect(task, truth)]
        losses = [loss(task, truth, np.tile(row, (len(truth), 1))) for row in [best, *rivals]]

        assert best.shape == (len(task.columns),)
        assert best.dtype == predicted.dtype
        # The constant for smape is the best of the values seen, which is only nearly the best.
        assert losses[0] <= min(losses) + (1e-3 if metric.name == "smape" else 1e-12), seed
