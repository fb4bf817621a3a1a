import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from scoring import InvalidFile
from scoring.leaks.columns import column_leaks
from scoring.leaks.gate import Hidden, judge
from scoring.metrics import Params
from scoring.similarity import similar_teams
from scoring.splitting.suggest import suggest
from scoring.tables import Table
from scoring.tasks.labels import labelled, task_for
from scoring.tasks.reader import Reader
from tests.scoring.tasks.test_shapes import runs_of

RNG = np.random.default_rng(0)
BOXES = RNG.integers(1, 500, (120, 4))
LABELS = [" ".join(map(str, box)) for box in BOXES]
IDS = [f"i{number}" for number in RNG.permutation(120)]
DRESSES = {
    "with confidences": ([f"1.0 {label}" for label in LABELS], True),
    "in brackets": ([str(box.astype(float).tolist()) for box in BOXES], True),
    "one coordinate": ([str(box[2]) for box in BOXES], True),
    "of other rows": (LABELS[::-1], False),
    "a size": (["500 500"] * 120, False),
}


def task_of(labels, metric="map_boxes", missing=None, **params):
    table = Table(pa.table({"y": labels}))
    fields = {"id_column": "id", "targets": ["y"], "missing": missing}
    return task_for(table, metric=metric, params=Params(**params), **fields)


@pytest.mark.parametrize("dress", DRESSES)
def test_boxes_in_another_dress_are_a_leak(tmp_path, dress):
    cells, leaks = DRESSES[dress]
    table = pa.table({"other": cells, "y": LABELS})
    assert bool(column_leaks(task_of(LABELS), table, ids=())) == leaks

    key = pa.table({"id": IDS, "y": LABELS, "Usage": ["Public", "Private"] * 60})
    hidden = Hidden(key, "id", ["y"], np.ones(120, bool), lists=["y"])
    pd.DataFrame({"id": IDS, "other": cells}).to_csv(tmp_path / "a.csv", index=False)
    assert (judge("a.csv", tmp_path / "a.csv", hidden).status == "refused") == leaks


@pytest.mark.parametrize("runs", ["pairs", "alternating"])
def test_masks_in_another_order_or_form_are_a_leak(runs):
    masks = np.random.default_rng(0).random((60, 30, 40)) < 0.3
    labels, other = [runs_of(m, "pairs") for m in masks], [runs_of(m.T, runs) for m in masks]

    def leaks(cells):
        return column_leaks(task_of(labels, "dice"), pa.table({"x": cells, "y": labels}), ids=())

    assert leaks(other)
    assert not leaks(other[::-1])


@pytest.mark.parametrize(
    ("cells", "metric"),
    [
        ([f"{n} 3 {n + 9} 4 {n + 30} 1" for n in range(1, 12)] + ["", "-1"], "dice"),
        ([f"{n} 3 {97 - n}" for n in range(9)] + ["100"], "iou"),
        ([*LABELS[:9], " ".join(LABELS[:2]), ""], "map_boxes"),
        ([f"cat {label}" for label in LABELS[:9]] + ["a 1 1 2 2 b 1 1 2 2"], "map_boxes"),
        (["1 2", "2 3 4", "1 4", "3", "1 2 3 4", "2 4", "1 3", "2"], "f1_samples"),
    ],
)
def test_the_form_guesses_masks_and_boxes(cells, metric):
    assert suggest(Table(pa.table({"y": cells}))).metrics["y"] == metric


def test_an_empty_mask_stays_a_label_when_missing_ones_are_named():
    cells = ["1 3", "", "?", ""]
    task, table = (
        task_of(cells, "dice", missing=["?"]),
        Table(pa.table({"y": cells}), odd_rows=(3,)),
    )
    assert labelled(table, ["y"], task.missing).tolist() == [True, True, False, False]


def test_a_copy_with_other_confidences_is_found():
    task = task_of(LABELS)

    def read(boxes, confidence):
        cells = pa.array([" ".join(map(str, [confidence, *box])) for box in boxes])
        return task.kind.read_column(Reader(None), 0, cells)[:, None]

    files = {"a": read(BOXES + 1, 0.9), "b": read(BOXES + 1, 0.4), "c": read(BOXES + 2, 0.9)}
    found = similar_teams(task, read(BOXES, 1), files.items())
    assert [{pair.first, pair.second} for pair in found.pairs] == [{"a", "b"}]


@pytest.mark.parametrize("metric", ["accuracy", "f1_samples", "cer"])
def test_masks_are_not_taken_for_classes_lists_or_text(metric):
    with pytest.raises(InvalidFile, match="Choose a metric for masks"):
        task_of([f"{n} 3 {n + 9} 4 {n + 30} 1" for n in range(1, 12)], metric)
