"""Which files of a ready split are accounted for as its train and test data."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from scoring import InvalidFile
from scoring.splitting import Plan, adopt
from tests.scoring.test_gate import PNG, csv, saved, zipped

RNG = np.random.default_rng(0)
ROWS = pd.DataFrame({"id": RNG.permutation(600), "y": RNG.choice(["cat", "dog"], 600)})
X = RNG.normal(size=(600, 3))
TRAIN, TEST = ROWS[:300], ROWS[300:].assign(Usage=RNG.choice(["Public", "Private"], 300))


def pictures(rows, folder, suffix=".png"):
    return {f"{folder}/{n}{suffix}": PNG + f"{folder}{n}".encode() for n in rows.id}


def not_released(folder, files, solution=TEST, **plan):
    for name, content in {"solution": csv(solution), **files}.items():
        (folder / name).write_bytes(content)
    paths = {name: folder / name for name in files}
    plan = Plan(("y",), **{"metric": "accuracy"} | plan)
    made = adopt(folder / "solution", paths, plan, out=folder / "out")
    return {name for name, verdict in made.verdicts.items() if verdict.status != "released"}


PARTS = {"train": TRAIN, "test": TEST}
PICTURES = {
    "train.csv": csv(TRAIN),
    "train.zip": zipped(pictures(TRAIN, "train")),
    "test.zip": zipped(pictures(TEST, "test")),
}
ARRAYS = {
    "X_train.npy": saved(np.save, X[:300]),
    "y_train.npy": saved(np.save, TRAIN.y.to_numpy(str)),
    "test.npy": saved(np.save, X[300:]),
}
WIDE = ROWS.assign(a=X[:, 0], b=X[:, 1])
TEXTS = {f"test/{n}.txt": f"A text, number {n}.\nIt goes\non." for n in TEST.id}
CLASS_FOLDERS = {f"train/{row.y}/{row.id}.png": PNG + b"%d" % row.id for row in TRAIN.itertuples()}
ORDINARY = {
    "pictures": PICTURES,
    "one zip": {"all.zip": zipped({"train.csv": csv(TRAIN)} | pictures(ROWS, "images"))},
    "ppm": PICTURES | {f"{p}.zip": zipped(pictures(r, p, ".ppm")) for p, r in PARTS.items()},
    "class folders": {"data.zip": zipped(CLASS_FOLDERS | pictures(TEST, "test"))},
    "a file column": {
        "train.csv": csv(TRAIN.assign(file=[f"i/p{n}.png" for n in TRAIN.id])),
        "test.csv": csv(TEST[["id"]].assign(file=[f"i/p{n}.png" for n in TEST.id])),
        "i.zip": zipped({f"i/p{n}.png": PNG + b"%d" % n for n in ROWS.id}),
    },
    "texts": {"train.csv": csv(TRAIN), "test.zip": zipped(TEXTS)},
    "arrays": ARRAYS,
    "one npz": {"data.npz": saved(np.savez, x_train=X[:300], y_train=X[:300, 0], x_test=X[300:])},
    "lines": {"test.txt": "\n".join(f"line {n} here" for n in range(300)).encode()},
    "tables": {
        "train.csv": csv(WIDE[:300]),
        "test.csv": csv(WIDE[300:].drop(columns="y")),
        "sample.csv": csv(TEST[["id"]].assign(y="cat")),
    },
}


@pytest.mark.parametrize("form", ORDINARY)
def test_ordinary_files_are_released(tmp_path, form):
    assert not_released(tmp_path, ORDINARY[form]) == set()


DOUBTFUL = {
    "masks.zip": PICTURES | {"masks.zip": zipped(pictures(TEST, "masks"))},
    "test_masks.zip": PICTURES | {"test_masks.zip": zipped(pictures(TEST, "test/gt"))},
    "boxes.zip": PICTURES | {"boxes.zip": zipped({f"{n}.txt": f"0 .{n} .5" for n in TEST.id})},
    "train.zip": PICTURES | {"train.zip": zipped(pictures(ROWS, "train"))},
    "test.zip": PICTURES | {"test.zip": zipped(pictures(TEST, "test") | {"test/x.png": PNG})},
    "train_all.npy": ARRAYS | {"train_all.npy": saved(np.save, X)},
    "train.npy": {"train.npy": saved(np.save, X), "test.npy": ARRAYS["test.npy"]},
    "test.pkl": {"test.pkl": b"\x80\x04\0"},
    "test.csv": {
        "train.csv": csv(WIDE[:300]),
        "test.csv": csv(WIDE[300:].drop(columns="y").assign(old_guess=X[300:, 2])),
    },
    "posts.zip": {
        "posts.zip": zipped(
            {f"{n}.txt": f"Hello\nFrom {y}-{n}\nBye" for n, y in TEST[["id", "y"]].to_numpy()}
        )
    },
}


@pytest.mark.parametrize("name", DOUBTFUL)
def test_what_is_not_plainly_train_or_test_is_held(tmp_path, name):
    assert not_released(tmp_path, DOUBTFUL[name]) == {name}


ROUNDED = {
    "all.csv": {
        "train.csv": csv(WIDE[:300]),
        "test.csv": csv(WIDE[300:].drop(columns="y")),
        "all.csv": csv(WIDE.drop(columns="id").round(2)),
    },
    "train_more.csv": {
        "train.csv": csv(WIDE[:300]),
        "test.csv": csv(WIDE[300:].drop(columns="y")),
        "train_more.csv": csv(WIDE[:400].drop(columns="id").round(2)),
    },
    "source.csv": {
        "test.csv": csv(WIDE[300:].drop(columns="y").assign(b=[None, *X[301:, 1]])),
        "source.csv": csv(WIDE.drop(columns="id").round(3)),
    },
}


@pytest.mark.parametrize("name", ROUNDED)
def test_a_rounded_source_is_not_taken_for_train(tmp_path, name):
    with pytest.raises(InvalidFile, match=f"“{name}” holds the labels of test rows"):
        not_released(tmp_path, ROUNDED[name])


@pytest.mark.parametrize(("colours", "held"), [(200, set()), (2, {"test.zip"})])
def test_masks_are_not_taken_for_the_test_pictures(tmp_path, colours, held):
    rows = TEST[:40].assign(y=[f"{n + 1} 3" for n in range(40)])
    drawn = {
        n: Image.fromarray(RNG.integers(colours, size=(9, 9), dtype=np.uint8)) for n in rows.id
    }
    packed = zipped({f"{n}.png": saved(picture.save, "PNG") for n, picture in drawn.items()})

    found = not_released(tmp_path, {"test.zip": packed}, rows, metric="dice", pixel_order="row")

    assert found == held


@pytest.mark.parametrize("ids", [{}, {"test.csv": csv(TEST[["id"]])}])
def test_an_array_must_have_a_row_for_each_label(tmp_path, ids):
    with pytest.raises(
        InvalidFile, match=r"“test.npy” has 200 rows, and the solution file has 300"
    ):
        not_released(tmp_path, {"test.npy": saved(np.save, X[:200]), **ids})
