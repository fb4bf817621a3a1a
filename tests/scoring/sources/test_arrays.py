import io

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from scoring import Params
from scoring.corrections import revise
from scoring.splitting.plan import Plan
from scoring.splitting.sources.corrected import Original
from scoring.splitting.sources.numeric import feature_cells
from tests.scoring.saving import refusal, save, zipped
from tests.scoring.sources.saved_forms import look, npy, npz, split_of

RNG = np.random.default_rng(0)
X = RNG.normal(size=(90, 4)).astype(np.float32)
X[3, 1] = np.nan
PICTURES = RNG.integers(0, 256, (90, 3, 3, 2), np.uint8)
Y = RNG.integers(0, 3, 90, np.int16)


def source_rows(released, whole):
    places = {row.tobytes(): place for place, row in enumerate(whole)}
    return [places[row.tobytes()] for row in released]


def in_parts(x, y, **names):
    rows = {"train": slice(50), "val": slice(50, 60), "test": slice(60, None)}
    return {
        name.format(part): array[at]
        for part, at in rows.items()
        for name, array in ((names["examples"], x), (names["labels"], y))
    }


KINDS = {
    "numbers": (X, Y),
    "columns first": (np.asfortranarray(X), Y.astype(">f8")),
    "pictures": (PICTURES, Y[:, None]),
    "one-hot": (X, np.eye(3, dtype=np.float32)[Y]),
    "texts": (np.array([f"a text, {n}" for n in RNG.permutation(90)]), np.array(list("abc"))[Y]),
    "flags": (RNG.random((90, 40)) < 0.5, Y > 0),
    "several targets": (X, RNG.integers(0, 2, (90, 3))),
}


@pytest.mark.parametrize("most_columns", [2, 100])
@pytest.mark.parametrize("kind", KINDS)
def test_students_get_the_same_names_shapes_and_types(tmp_path, monkeypatch, kind, most_columns):
    monkeypatch.setattr(feature_cells, "MOST_COLUMNS", most_columns)
    x, y = KINDS[kind]

    _, train, test = split_of(tmp_path, npz(X=x, y=y))
    given, unseen = np.load(tmp_path / "train.npz"), np.load(tmp_path / "test.npz")

    assert (list(given), list(unseen)) == (["X", "y", "id"], ["X", "id"])
    assert (given["id"].tolist(), unseen["id"].tolist()) == ([*train.id], [*test.id])
    assert (given["X"].dtype, given["X"].shape[1:]) == (x.dtype, x.shape[1:])
    rows = source_rows(given["X"], x)
    assert np.array_equal(given["y"], y[rows])
    assert sorted(rows + source_rows(unseen["X"], x)) == list(range(90))


PARTS = {
    "keras": npz(**in_parts(PICTURES, Y, examples="x_{}", labels="y_{}")),
    "medmnist": npz(**in_parts(PICTURES, Y, examples="{}_images", labels="{}_labels")),
    "folders": zipped(
        {n: npy(a) for n, a in in_parts(X, Y, examples="{}/X.npy", labels="{}/y.npy").items()}
    ),
    "an npz for each": zipped(
        {n: npz(a) for n, a in in_parts(X, Y, examples="{}-imgs.npz", labels="y{}.npz").items()}
    ),
}


@pytest.mark.parametrize("form", PARTS)
def test_the_parts_can_be_kept(tmp_path, form):
    _, train, test = split_of(tmp_path, PARTS[form], part_folders="keep")

    assert look(tmp_path, PARTS[form]).outline.part_folders == ("test", "train", "validation")
    assert (len(train), len(test)) == (60, 30)


def test_other_arrays_are_named_and_not_released(tmp_path):
    content = npz(x_train=X, y_train=Y, x_test=X[:9], label_names=np.array([{}]))

    made, *_ = split_of(tmp_path, content)

    assert "“label_names” and “x_test”" in made.report.findings[-1].text
    assert list(np.load(tmp_path / "train.npz")) == ["x_train", "y_train", "id"]


def test_a_column_that_is_left_out_is_in_neither_array(tmp_path):
    _, train, test = split_of(tmp_path, npz(X, Y), drop=("x_1",))

    for name, table in {"train": train, "test": test}.items():
        assert np.allclose(np.load(tmp_path / f"{name}.npz")["arr_0"], table[["x_0", "x_2", "x_3"]])


@pytest.mark.parametrize("width", [30, 10**6])
def test_a_sparse_matrix_stays_one(tmp_path, width):
    places = (np.arange(900) // 10, RNG.integers(0, width, 900))
    x = sparse.csr_matrix((RNG.random(900), places), (90, width))
    sparse.save_npz(out := io.BytesIO(), x)

    split_of(tmp_path, zipped({"X.npz": out.getvalue(), "y.npy": npy(Y)}))
    given = sparse.load_npz(tmp_path / "train.npz")

    rows = source_rows(given.max(axis=1).toarray(), x.max(axis=1).toarray())
    assert not (given != x[rows]).nnz
    assert np.array_equal(np.load(tmp_path / "train.npz")["y"], Y[rows])
    assert sparse.load_npz(tmp_path / "test.npz").shape == (36, width)


def test_a_matrix_is_a_table_whose_target_is_a_column(tmp_path):
    matrix = np.column_stack([Y, X])

    split_of(tmp_path, npy(matrix), target="0")

    assert len(source_rows(np.load(tmp_path / "train.npy"), matrix)) == 54
    assert len(source_rows(np.load(tmp_path / "test.npy"), X)) == 36


def test_a_structured_array_keeps_its_types_and_gets_the_ids(tmp_path):
    days = np.datetime64("2020-01-01") + RNG.integers(0, 9, 90)
    array = np.rec.fromarrays([X[:, 0], days, Y], names="a,day,label")

    _, _, test = split_of(tmp_path, npy(array))
    unseen = np.load(tmp_path / "test.npy")

    assert unseen.dtype == [("id", "i8"), ("a", "f4"), ("day", "M8[D]")]
    assert (unseen["id"].tolist(), unseen["day"].astype(str).tolist()) == ([*test.id], [*test.day])


def test_a_folder_of_arrays_for_each_class_stays_that(tmp_path):
    files = {f"{name}/data_{n}.npy": npy(X[n]) for name in "xy" for n in range(4)}

    assert look(tmp_path, zipped(files)).outline.form == "a folder for each class"


REFUSED = {
    "Python objects": npz(X=X.astype(object), y=Y),
    "“X” is 4 × 90, and “y” is 90": npz(X=X.T, y=Y),
    "not clear which arrays": npz(a=X, b=Y),
    "Several arrays could be the examples": npz(X=X, X_scaled=X, y=Y),
    "“y_test” have no examples": npz(X=X, y=Y, y_test=Y),
    "same shape": npz(x_train=X, y_train=Y, x_test=PICTURES, y_test=Y),
    "Save masks as pictures": npz(X=PICTURES, y=PICTURES),
    "damaged": zipped({"X.npy": npy(X)[:-4], "y.npy": npy(Y)}),
    "savez": npy(PICTURES),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_faulty_arrays_are_refused_with_the_cause(tmp_path, cause):
    assert cause in refusal(split_of, tmp_path, REFUSED[cause])


def test_arrays_cannot_grow_past_the_limit_as_a_table(tmp_path):
    content = npz(X=np.full((90, 100), 255, np.uint8), y=Y)

    assert "over the limit" in refusal(split_of, tmp_path, content, max_bytes=20_000)


def test_the_whole_data_set_corrects_the_labels(tmp_path):
    made, *_ = split_of(tmp_path, npz(X=X, y=Y))
    first = save(tmp_path, npz(X=X, y=Y), "first")

    revised = revise(
        tmp_path / "solution.csv",
        made.task,
        metric="accuracy",
        params=Params(),
        corrections=save(tmp_path, npz(X=X, y=np.where(Y == 2, 2, 1 - Y))),
        origin=tmp_path / "origin.csv",
        train=None,
        out=tmp_path / "new",
        original=Original(first, Plan(("label",), "accuracy")),
    )

    old, new = (pd.read_csv(f / "solution.csv").label for f in (tmp_path, tmp_path / "new"))
    assert new.tolist() == old.replace({0: 1, 1: 0}).tolist()
    assert revised.task == made.task
