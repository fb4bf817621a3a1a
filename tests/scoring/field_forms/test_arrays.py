"""Predictions as NumPy's arrays and as R's objects."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from scoring import Checker
from scoring.tables.r_objects import character, saved
from scoring.tasks.composite_ids import joined_ids
from scoring.tasks.task import make_task
from tests.scoring.r_files import matrix, rds, vector
from tests.scoring.saving import refusal, save, zipped
from tests.scoring.sources.saved_forms import npy, npz

IDS = ["14", "12", "11", "13"]
VALUES = np.array([0.5, 0.25, 1, 0])
PETS = np.array(["dog", "cat", "eel", "cat"])
SHARES = np.array([[0.5, 0.25, 0.25], [0, 1, 0], [0.125, 0.125, 0.75], [1, 0, 0]])
FRAME = pd.DataFrame({"id": IDS, "y": VALUES})


def checker(metric="mse", classes=(), ids=IDS, targets=("y",)):
    task = make_task(metric, id_column="id", targets=targets, classes=[classes])
    return Checker(task, pa.array(ids))


def read(folder, content, *task, **options):
    return checker(*task, **options).read(save(folder, content)).tolist()


def named(values, names):
    return saved(vector(values, names=character(list(names))))


NUMBERS = {
    "npy": npy(VALUES),
    "a column": npy(VALUES.astype(np.float32)[:, None]),
    "npz": npz(predictions=VALUES),
    "zip": zipped({"out/p.npy": npy(VALUES), "__MACOSX/out/._p.npy": "x"}),
    "npz with ids": npz(y=VALUES[::-1], id=np.array(IDS[::-1], int)),
    "structured": npy(FRAME[::-1].to_records(index=False, column_dtypes={"id": "U2"})),
    "vector": saved(vector(VALUES)),
    "zipped vector": zipped({"p.rds": saved(vector(VALUES))}),
    "named by row": named(VALUES, "1234"),
    "named by id": named(VALUES[::-1], IDS[::-1]),
    "matrix": saved(matrix(VALUES[:, None], ["s0"])),
    "frame": rds(FRAME[::-1]),
    "frame without ids": rds(pd.DataFrame({".pred": VALUES})),
    "frame with row names": rds(FRAME[["y"]][::-1], IDS[::-1]),
}


@pytest.mark.parametrize("form", NUMBERS)
def test_numbers_are_read_like_the_table(tmp_path, form):
    assert read(tmp_path, NUMBERS[form]) == read(tmp_path, FRAME.to_csv(index=False))


@pytest.mark.parametrize(
    "content",
    [npy(PETS), npy(PETS.astype("S")), saved(vector(pd.Categorical(PETS, ["eel", "dog", "cat"])))],
    ids=["texts", "bytes", "factor"],
)
def test_classes_are_read_by_name(tmp_path, content):
    assert read(tmp_path, content, "accuracy", PETS) == [[1], [0], [2], [0]]


SHARED = {
    "npy": npy(SHARES),
    "npz": npz(eel=SHARES[:, 2], cat=SHARES[:, 0], dog=SHARES[:, 1]),
    "matrix": saved(matrix(SHARES)),
    "named": saved(matrix(SHARES[:, ::-1], ["eel", "dog", "cat"])),
    "tidymodels": rds(pd.DataFrame(SHARES, columns=[".pred_cat", ".pred_dog", ".pred_eel"])),
}


@pytest.mark.parametrize("form", SHARED)
def test_a_matrix_has_a_column_for_each_class(tmp_path, form):
    assert read(tmp_path, SHARED[form], "log_loss", PETS) == SHARES.tolist()


def test_of_two_probabilities_the_positive_one_counts(tmp_path):
    both, task = np.column_stack([1 - VALUES, VALUES]), ("log_loss", ["no", "yes"])

    for content in (npy(both), saved(matrix(both[:, ::-1], ["yes", "no"]))):
        assert read(tmp_path, content, *task) == VALUES[:, None].tolist()
    assert "add up to 1" in refusal(read, tmp_path, npy(both + 1), *task)


def test_an_id_of_several_columns_needs_none_of_them(tmp_path):
    task = make_task("mse", id_column="a,b", targets=["y"], key=("a", "b"))
    ids = joined_ids([pa.array(["p,q", "p", "r\\", "s"]), pa.array(IDS)])

    assert Checker(task, ids).read(save(tmp_path, npy(VALUES))).tolist() == VALUES[:, None].tolist()


def test_texts_are_read_as_written(tmp_path):
    assert read(tmp_path, npz(id=np.array(IDS), y=PETS), "cer") == PETS[:, None].tolist()


REFUSED = {
    "shape 3, and need 4": (npy(VALUES[:3]),),
    "shape 5, and need 4": (saved(vector([1.0] * 5)),),
    "Transpose": (npy(SHARES.T), "log_loss", PETS),
    "a column for each of “cat”": (npy(VALUES), "log_loss", PETS),
    "its one class": (npy(SHARES), "accuracy", PETS),
    "NaN or NA in 1 row, counted from 1: 2": (npy(np.array([1, np.nan, 2, 3])),),
    "NaN or NA in 2 rows": (saved(vector(pd.Categorical(["cat", None] * 2))), "accuracy", PETS),
    "classes have names": (npy(np.array([0, 1, 2, 0])), "accuracy", PETS),
    "Python objects": (npy(PETS.astype(object)), "accuracy", PETS),
    "holds 2 arrays": (npz(a=VALUES, b=VALUES),),
    "not the test set’s ids": (named(VALUES, ["7", "3", "12", "40"]),),
    "no column named “cat”": (saved(matrix(SHARES, list("abc"))), "log_loss", PETS),
    "could be ids or row numbers": (named(VALUES, "1234"), "mse", (), list("4213")),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_faulty_predictions_are_refused_with_the_cause(tmp_path, cause):
    assert cause in refusal(read, tmp_path, *REFUSED[cause])
