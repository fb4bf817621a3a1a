"""Where zips of examples, masks, rankings and the checks of a split meet."""

import io

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from scoring.leaks.findings import BLOCKING
from scoring.metrics import Params
from scoring.splitting import Plan, split
from scoring.tables.errors import InvalidFile
from tests.zips import zipped

ROWS = range(40)


def png(pixels):
    saved = io.BytesIO()
    Image.fromarray(pixels.reshape(16, 16).astype(np.uint8)).save(saved, "PNG")
    return saved.getvalue()


IMAGES = {f"a/{n}.png": png(np.random.default_rng(n).integers(1, 255, 256)) for n in ROWS}
MASKS = {f"b/{n}.png": png(np.arange(256) <= n) for n in ROWS}
RUNS = [f"1 {n + 1}" for n in ROWS]
CONVENTIONS = {"pixel_order": "row", "params": Params(box_format="xywh")}


@pytest.fixture
def made(tmp_path):
    def made(columns, metric, files=None, seed=1, **plan):
        """Split a table whose target is `y`; give the kinds of its findings."""
        table = {"rows.csv": pd.DataFrame(columns).to_csv(index=False).encode()} if columns else {}
        source, plan = tmp_path / "source", Plan(("y",), metric, **CONVENTIONS, **plan)
        source.write_bytes(zipped(files | table) if files else table["rows.csv"])
        report = split(source, plan, out=tmp_path / str(seed), seed=seed).report
        return {finding.kind for finding in report.findings} - {"small_test", "files_left_out"}

    return made


@pytest.mark.parametrize("by", [{}, {"method": "time", "by": "day"}])
def test_queries_that_share_files_stay_whole_and_apart(made, tmp_path, by):
    rng, queries = np.random.default_rng(0), np.repeat(range(30), 5)
    items = np.concatenate([rng.choice(list(IMAGES), 5, replace=False) for _ in range(30)])
    table = {"q": queries, "day": queries, "item": items, "y": rng.integers(0, 3, 150)}

    assert not made(table, "ndcg_by_query", IMAGES, query="q", file_column="item", **by)

    train, key = (pd.read_csv(tmp_path / f"1/{name}.csv") for name in ("train", "solution"))
    parts = pd.concat([train.assign(Usage="Train"), key]).groupby("Usage").q.nunique()
    assert parts.to_dict() == {"Train": 18, "Public": 6, "Private": 6}


def test_queries_with_the_same_file_share_a_part(made, tmp_path):
    queries = np.repeat(range(30), 2)
    table = {"q": queries, "asked": [f"a/{q % 10}.png" for q in queries], "y": [0, 1] * 30}

    made(table, "mrr_by_query", IMAGES, query="q")

    assert (pd.read_csv(tmp_path / "1/solution.csv").q % 10).value_counts().eq(6).all()


def test_of_images_and_masks_the_images_are_released(made, tmp_path):
    table = {"mask_path": list(MASKS), "path": list(IMAGES), "y": RUNS}

    assert "target_leak" not in made(table, "dice", IMAGES | MASKS, drop=("mask_path",))
    assert list(pd.read_csv(tmp_path / "1/test.csv")) == ["id", "file"]


def test_the_gallery_of_masks_has_no_runs_for_captions(tmp_path):
    table = pd.DataFrame({"path": list(IMAGES), "y": RUNS[:20] + [""] * 20})
    source = tmp_path / "source"
    source.write_bytes(zipped(IMAGES | {"rows.csv": table.to_csv(index=False).encode()}))

    report = split(source, Plan(("y",), "dice", **CONVENTIONS), out=tmp_path / "out", seed=1).report

    assert {preview.label for preview in report.previews} == {"With masks", "Without masks"}


def test_a_row_for_each_box_is_refused_unless_each_asks_something_else(made):
    table = {"path": list(IMAGES) * 2, "y": [f"{n} 20 5 5" for n in range(80)]}

    with pytest.raises(InvalidFile, match="all its boxes in one cell"):
        made(table | {"width": 16}, "map_boxes", IMAGES)
    assert not made(table | {"phrase": ["the cat"] * 40 + ["a dog"] * 40}, "map_boxes", IMAGES)


@pytest.mark.parametrize("column", ["image_id", "frame", "patientId", "where"])
def test_a_plain_table_with_a_row_for_each_box_holds_up_the_launch(made, column):
    names = list(IMAGES) if column == "where" else [f"n{n}" for n in ROWS]
    table = {column: names * 2, "y": [f"{n} 20 5 5" for n in range(80)]}
    asking = table | {"phrase": ["the cat"] * 40 + ["a dog"] * 40}

    assert made(table, "map_boxes") == {"repeated_images"} <= BLOCKING
    assert made(table, "map_boxes", method="group", by=column) == {"repeated_images"}
    assert made(asking, "map_boxes") == {"repeated_images"}
    assert not made(asking, "map_boxes", method="group", by=column)


def test_a_row_for_each_mask_of_an_image_holds_up_the_launch(made):
    table = {"path": list(IMAGES) * 2, "width": 16, "y": [f"{n + 1} 3" for n in range(80)]}

    assert made(table, "dice") == made(table, "dice", IMAGES) == {"repeated_images"}


def test_images_with_one_row_each_may_share_all_else(made):
    shared = {"patient_id": [n % 7 for n in ROWS], "image_width": 16}
    table = {"image": [f"n{n * 7 % 40}" for n in ROWS], **shared, "y": RUNS}

    assert not made(table, "dice", id_column="image", keep_ids=True) - {"id_leak"}


def test_pictures_of_the_masks_hold_up_the_launch(made):
    assert "target_leak" in made({"path": list(MASKS), "y": RUNS}, "dice", MASKS)


def test_ids_that_fit_both_an_image_and_its_mask_are_refused(made):
    with pytest.raises(InvalidFile, match="fit several files"):
        made({"id": ROWS, "y": ["cat", "dog"] * 20}, "accuracy", IMAGES | MASKS)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([f"{n} 5 {'3 3 ' * (n % 2)}{95 - n - 6 * (n % 2)}" for n in ROWS], "alternating"),
        ([" ".join([f"cat {n} 2 30 4"] * (1 + n % 3)) for n in ROWS], "Choose a metric for boxes"),
    ],
)
@pytest.mark.parametrize("metric", ["accuracy", "f1_samples"])
def test_shapes_are_not_scored_as_words(made, cells, message, metric):
    with pytest.raises(InvalidFile, match=message):
        made({"x": ROWS, "y": cells}, metric)


def test_a_lone_text_column_is_reported_for_copies_and_not_by_luck(made):
    texts = [f"Sentence {n} is too long to be written twice by chance." for n in range(100)]
    labels = np.random.default_rng(0).integers(0, 2, 140)

    assert "repeated_rows" in made({"text": texts + texts[:40], "y": labels}, "accuracy")
    for seed in range(2, 10):
        table = {"text": [*texts, "Thanks .", "Thanks ."], "y": labels[:102]}
        assert "repeated_rows" not in made(table, "accuracy", seed=seed)
