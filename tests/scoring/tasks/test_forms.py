"""A file that train shows to be in another form is refused, and a weak model's is not."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from scoring import Checker, OpenQuestion, Params, Task, load_solution
from scoring.splitting import Plan, adopt
from tests.scoring.saving import refusal
from tests.scoring.splitting.tables import save
from tests.scoring.tasks.test_shapes import runs_of

ROWS = 60


class Ready:
    """A ready split with these labels in train, and these hidden."""

    def __init__(self, folder, train, hidden, metric, **plan):
        self.folder, ids = folder, np.random.default_rng(0).permutation(len(train) + len(hidden))
        self.test = pd.DataFrame({"id": ids[len(train) :]})
        usage = np.resize(["Public", "Private"], len(hidden))
        self.key = save(self.test.assign(y=hidden, Usage=usage), folder / "key.csv")
        self.train = save(pd.DataFrame({"id": ids[: len(train)], "y": train}), folder / "train.csv")
        released = {"train.csv": self.train, "test.csv": save(self.test, folder / "test.csv")}
        made = adopt(self.key, released, Plan(("y",), metric, **plan), out=folder / "out")
        self.task = Task.from_json(made.task.to_json())
        self.checker = Checker(self.task, pa.chunked_array([self.test.id.astype(str).tolist()]))
        self.checker.read(folder / "out/sample_submission.csv")

    def file(self, cells):
        return save(self.test.assign(y=cells), self.folder / "sent.csv")

    def read(self, cells):
        return self.checker.read(self.file(cells))


def random_boxes(seed, largest=300, rows=ROWS):
    """A class from 1 to 3, a corner and a size, within an image of 640 by 640."""
    rng = np.random.default_rng(seed)
    size = rng.uniform(20, largest, (rows, 2))
    return np.resize([1, 2, 3], rows), rng.uniform(0, 640 - size), size


def cells(classes, first, second, confidence=" 0.9"):
    rows = zip(classes, np.hstack([first, second]).round(4), strict=True)
    return [f"{name}{confidence} {' '.join(map(str, box))}" for name, box in rows]


def labels(*boxes):
    return cells(*boxes, confidence="")


def detection(folder, train=None, hidden=None, box_format="xywh", **plan):
    params = Params(box_classes=True, box_format=box_format)
    train, hidden = train or labels(*random_boxes(1)), hidden or labels(*random_boxes(2))
    return Ready(folder, train, hidden, "map_boxes", params=params, **plan)


CLASSES, CORNER, SIZE = random_boxes(2)


@pytest.mark.parametrize(
    ("sent", "told"),
    [
        (cells(CLASSES, CORNER, CORNER + SIZE), "look like two corners"),
        (cells(CLASSES, CORNER / 640, SIZE / 640), "fractions of the image, but"),
        (cells(np.resize(["pear", "fig"], ROWS), CORNER, SIZE), "by their numbers"),
        (cells(CLASSES - 1, CORNER, SIZE), "run from 0 to 2, and those of train from 1 to 3"),
    ],
    ids=["corners", "fractions", "names", "from 0"],
)
def test_boxes_in_another_form_are_refused(tmp_path, sent, told):
    ready = detection(tmp_path)
    options = {"box_classes": True, "box_format": "xywh"}
    key = load_solution(ready.key, "map_boxes", train=ready.train, **options)

    assert told in refusal(ready.read, sent)
    assert told in refusal(key.score, ready.file(sent))
    assert key.score(ready.file(cells(CLASSES, CORNER, SIZE))) == 1


def test_pixels_and_corners_are_refused_where_train_has_centres_in_fractions(tmp_path):
    def centres(classes, corner, size):
        return labels(classes, (corner + size / 2) / 640, size / 640)

    ready = detection(tmp_path, centres(*random_boxes(1)), centres(*random_boxes(2)), "cxcywh")

    assert "look like pixels" in refusal(ready.read, cells(CLASSES, CORNER + SIZE / 2, SIZE))
    corners = cells(CLASSES, CORNER / 640, (CORNER + SIZE) / 640)
    assert "Write “xcentre ycentre width height”" in refusal(ready.read, corners)


@pytest.mark.parametrize("largest", [40, 300, 630])
def test_weak_detectors_are_scored(tmp_path, largest):
    train, hidden = (labels(*random_boxes(seed, largest)) for seed in (1, 2))
    ready, rng = detection(tmp_path, train, hidden), np.random.default_rng(0)
    jitter, ones = rng.uniform(0, 9, (ROWS, 2)), np.ones((ROWS, 2))
    weak = {
        "nothing": [""] * ROWS,
        "a placeholder": cells([14] * ROWS, 0 * ones, ones),
        "one class": cells([2] * ROWS, CORNER, SIZE),
        "a class too many": cells(np.resize([0, 1, 2, 3], ROWS), CORNER, SIZE),
        "any numbers": cells(CLASSES, *rng.uniform(0, 640, (2, ROWS, 2))),
        "the whole image": cells(CLASSES, jitter, 630 + jitter),
        "the middle": cells(CLASSES, 160 + jitter, 320 + jitter),
        "twice too large": cells(CLASSES, CORNER, 2 * SIZE),
        "specks": cells(CLASSES, CORNER, jitter / 9),
    }
    for sent in weak.values():
        assert len(ready.read(sent)) == ROWS


def test_hidden_labels_play_no_part_in_the_check(tmp_path):
    other = labels(np.resize([1, 9], ROWS), *random_boxes(3, largest=50)[1:])

    assert detection(tmp_path).task == detection(tmp_path, hidden=other).task


def test_the_organizer_is_asked_where_the_right_answers_would_be_refused(tmp_path):
    unseen = np.resize([7, 8], ROWS), CORNER, SIZE
    with pytest.raises(OpenQuestion, match="Set any_form to true"):
        detection(tmp_path, hidden=labels(*unseen))

    ready = detection(tmp_path, hidden=labels(*unseen), any_form=True)

    assert len(ready.read(cells(*unseen))) == ROWS


def test_what_was_accepted_is_not_judged_again(tmp_path):
    ready = detection(tmp_path)
    sent = ready.file(cells(CLASSES, CORNER, CORNER + SIZE))
    earlier = {name: value for name, value in ready.task.to_json().items() if name != "train_form"}
    stored = Task.from_json(earlier)

    assert stored == replace(ready.task, train_form=None)
    assert (
        Checker(stored, ready.checker.ids).read(sent) == ready.checker.read_accepted(sent)
    ).all()


def blobs(seed, height, width, around=(0.5, 0.5), spread=0.2):
    rng = np.random.default_rng(seed)
    y, x = np.ogrid[:height, :width]
    centres = rng.uniform(np.subtract(around, spread), np.add(around, spread), (ROWS, 2))
    shapes = np.hstack([centres, rng.uniform(0.08, 0.2, (ROWS, 2))]) * np.tile([height, width], 2)
    return np.array([((y - a) / p) ** 2 + ((x - b) / q) ** 2 < 1 for a, b, p, q in shapes])


def by_row(masks):
    return [runs_of(mask, "pairs") for mask in masks]


def by_column(masks):
    return by_row(masks.transpose(0, 2, 1))


def segmentation(folder, *shape, **where):
    train, hidden = (blobs(seed, *shape, **where) for seed in (1, 2))
    return Ready(folder, by_column(train), by_column(hidden), "dice", pixel_order="column"), hidden


def test_masks_by_column_score_1_and_by_row_are_refused(tmp_path):
    ready, true = segmentation(tmp_path, 60, 90)

    assert (
        load_solution(ready.key, "dice", train=ready.train).score(ready.file(by_column(true))) == 1
    )
    assert "lines of 90 pixels, and those of train have 60" in refusal(ready.read, by_row(true))


def test_masks_of_another_size_are_refused(tmp_path):
    ready, true = segmentation(tmp_path, 96, 96)

    assert "lines of 48 pixels" in refusal(ready.read, by_column(true[:, ::2, ::2]))


def test_square_masks_in_the_other_order_are_known_by_where_they_lie(tmp_path):
    ready, true = segmentation(tmp_path, 64, 64, around=(0.7, 0.35), spread=0.1)

    assert "rows and columns swapped" in refusal(ready.read, by_row(true))


@pytest.mark.parametrize("shape", [(60, 90), (64, 64)])
def test_weak_masks_are_scored(tmp_path, shape):
    ready, true = segmentation(tmp_path, *shape, around=(0.7, 0.35), spread=0.1)
    noise = np.random.default_rng(0).random(true.shape)
    one_corner = np.broadcast_to(blobs(3, *shape, around=(0.35, 0.7), spread=0)[0], true.shape)
    weak = [noise < share for share in (0, 0.02, 0.5, 0.9, 1)]
    weak += [true & (noise < 0.7), true ^ (noise < 0.1), ~true, blobs(3, *shape), one_corner]
    tiled = np.tile(noise[:, :8, :8] < 0.5, (1, 12, 12))[:, : shape[0], : shape[1]]
    weak += [tiled, blobs(3, *shape) & (np.arange(shape[1]) % 2 == 0)]

    for masks in weak:
        assert len(ready.read(by_column(masks))) == ROWS
