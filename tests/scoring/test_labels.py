import pyarrow as pa
import pytest

from scoring import Params, Table
from scoring.tasks.kinds.numbers import number_row
from scoring.tasks.labels import task_for
from tests.scoring.saving import refusal


def task_of(labels, metric):
    table = Table(pa.table({"Y": labels}))
    return task_for(table, metric=metric, id_column="id", targets=["y"], params=Params())


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["10", "2.0", "2", "NA", ""], ("2", "10")),
        (["None", "TRUE", "True"], ("None", "TRUE")),
        (["007", "7", "a", "A"], ("007", "7", "A", "a")),
    ],
)
def test_classes_keep_the_spelling_of_the_table(labels, classes):
    assert task_of(labels, "accuracy").classes == (classes,)


@pytest.mark.parametrize(
    ("labels", "metric", "cause"),
    [
        (["1", "NA", "cheap"], "rmse", "“cheap” on line 4"),
        (["1", "-2"], "rmsle", "below 0: “-2” on line 3"),
        ([f"{n}.5" for n in range(60)], "accuracy", "look like measurements"),
        (["a b", "a|b"], "f1_samples", "“a|b” on line 3"),
        (["a", "b", "c"], "gini", "two classes"),
    ],
)
def test_targets_that_do_not_suit_the_metric_are_named(labels, metric, cause):
    assert cause in refusal(task_of, labels, metric)


def test_an_error_about_hidden_labels_quotes_none():
    task = task_of(["1", "2"], "rmse")

    assert "secret" not in refusal(task.kind.truth_of, pa.table({"Y": ["secret"]}))


def test_lists_keep_their_order_lose_repeats_and_are_padded():
    cells = pa.table({"Y": pa.chunked_array([["b  a\tb 1", ""], ["1.0 a"]])})

    first, empty, last = task_of(["a"], "f1_samples").kind.truth_of(cells).tolist()

    b, a, one, padding = first
    assert min(a, b, one) >= 0 > padding
    assert len({a, b, one}) == 3
    assert (empty, last) == ([-1] * 4, [one, a, -1, -1])


def test_numbers_are_written_exactly():
    assert number_row([0.1 + 0.2, 0]) == ["0.30000000000000004", "0"]
