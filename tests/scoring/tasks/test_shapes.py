from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from scoring import InvalidFile, load_solution


def runs_of(mask, runs):
    edges = np.flatnonzero(np.diff(np.r_[False, mask.ravel(), False]))
    if runs == "alternating":
        return " ".join(map(str, np.diff(np.r_[0, edges, mask.size])))
    return " ".join(f"{start + 1} {end - start}" for start, end in edges.reshape(-1, 2))


@pytest.fixture
def scored(tmp_path):
    def read(truth, said, metric, **options):
        table = pd.DataFrame({"id": range(len(truth)), "y": truth})
        table.assign(Usage="Public").to_csv(tmp_path / "key.csv", index=False)
        table.assign(y=said).to_csv(tmp_path / "said.csv", index=False)
        key = load_solution(tmp_path / "key.csv", metric, **options)
        return key.part("public"), key.checker.read(tmp_path / "said.csv")

    return read


@pytest.mark.parametrize("runs", ["pairs", "alternating"])
def test_masks_score_as_dense_arrays_do(scored, runs):
    rng = np.random.default_rng(0)
    true, said = rng.random((2, 300, 40)) < rng.choice([0, 0.1, 0.6, 1], (2, 300, 1))
    shared, both = (true & said).sum(1), true.sum(1) + said.sum(1)
    cells = [[runs_of(mask, runs) for mask in masks] for masks in (true, said)]
    for metric, above, below in (("dice", 2 * shared, both), ("iou", shared, both - shared)):
        part, predicted = scored(*cells, metric, runs=runs, pixels=40)
        expected = np.where(below, above / below.clip(1), 1)
        assert part.task.row_values(part.truth, predicted) == pytest.approx(expected)
        assert part.score(predicted) == pytest.approx(expected.mean())


def test_equal_masks_are_equal_however_written(scored):
    truth, said = ["", "-1", "", "1 5", "999999999990 3"], ["-", "", "1 0", "1 2  3 3 ", None]
    part, predicted = scored(truth, [*said[:-1], truth[-1]], "dice")
    assert (predicted == part.truth).all()
    assert part.score(predicted) == 1


@pytest.mark.parametrize(
    ("cell", "options", "words"),
    [
        ("1 3 7", {}, "odd count"),
        ("7 1 1 3", {}, "out of order"),
        ("1 3 3 2", {}, "overlap"),
        ("0 3", {}, "start of 0"),
        ("1 3 7 0", {}, "length of 0"),
        ("1 -3", {}, "whole numbers"),
        ("[1, 3]", {}, "whole numbers"),
        ("nan", {}, "whole numbers"),
        ("1 " + "9" * 30, {}, "whole numbers"),
        ("8 4", {"pixels": 10}, "past the last pixel, 10"),
        pytest.param("1 1 " * 100_001, {}, "over 100,000 runs", id="long"),
        ("1 0 2 3", {"runs": "alternating"}, "length of 0"),
        ("1 2 3", {"runs": "alternating", "pixels": 10}, "do not add up"),
        ("1 2 5 2 9 2 13 2 17 2", {"runs": "alternating"}, "starts and lengths"),
    ],
)
def test_a_faulty_mask_is_named_by_its_line(scored, cell, options, words):
    with pytest.raises(InvalidFile) as refusal:
        scored(["1 3"] * 3, ["", cell, "2 2"], "dice", **options)
    (problem,) = refusal.value.problems
    assert words in problem
    assert "on line 3." in problem


def detections(rng, classes):
    """Whole coordinates and rounded confidences, so that both overlaps and confidences tie."""
    true, said = [], []
    for _ in range(40):
        boxes = rng.integers([0, 0, 0, 6, 6], [classes, 12, 12, 14, 14], (rng.integers(5), 5))
        near = boxes.repeat(rng.integers(3, size=len(boxes)), axis=0)
        near[:, 1:] += rng.integers(-1, 2, (len(near), 4))
        near = [*near.tolist(), *[[int(rng.integers(classes)), 3, 3, 9, 9]] * rng.integers(2)]
        true.append(boxes.tolist())
        said.append([[box[0], round(rng.random(), 1), *box[1:]] for box in near])
    return true, said


def with_crowds(rng, classes):
    """A crowd region's class has the mark. Many predicted boxes lie partly in one."""
    true, said = detections(rng, classes)
    for boxes, found in zip(true, said, strict=True):
        for label, *box in rng.integers([0, 0, 0, 0, 8], [classes, 9, 9, 25, 25], (2, 5)).tolist():
            if rng.random() < 0.5:
                boxes.insert(rng.integers(len(boxes) + 1), [f"{label}:crowd", *box])
                found += [[label, rng.random(), *box]] * rng.integers(2)
        others = rng.integers([0, 0, 0, 0, 2], [classes, 20, 20, 9, 9], (rng.integers(6), 5))
        found += [[label, round(rng.random(), 1), *box] for label, *box in others.tolist()]
    return true, said


def by_coco(true, said, thresholds=None, most=100):
    def dataset(images):
        boxes = [(image, box) for image, own in enumerate(images) for box in own]
        coco = COCO()
        coco.dataset = {
            "images": [{"id": image} for image in range(len(images))],
            "categories": [{"id": label} for label in range(3)],
            "annotations": [
                {"id": n, "image_id": image, "category_id": int(str(box[0])[0]), "bbox": box[-4:]}
                | {"score": box[1], "area": 1, "iscrowd": str(box[0]).endswith(":crowd")}
                for n, (image, box) in enumerate(boxes, start=1)
            ],
        }
        coco.createIndex()
        return coco

    run = COCOeval(dataset(true), dataset(said), "bbox")
    run.params.areaRng, run.params.maxDets = run.params.areaRng[:1], [most]
    run.params.iouThrs = thresholds or run.params.iouThrs
    run.evaluate()
    run.accumulate()
    return run.eval["precision"][run.eval["precision"] >= 0].mean()


def written(images, classes=True, box_format="xywh"):
    def words(*before, x, y, w, h):
        forms = {"xyxy": (x, y, x + w, y + h), "cxcywh": (x + w / 2, y + h / 2, w, h)}
        return " ".join(map(str, [*before[not classes :], *forms.get(box_format, (x, y, w, h))]))

    return [
        " ".join(words(*before, x=x, y=y, w=w, h=h) for *before, x, y, w, h in boxes)
        for boxes in images
    ]


@pytest.mark.parametrize(
    ("classes", "box_format", "thresholds"),
    [(1, None, None), (3, "xyxy", None), (3, "cxcywh", [0.3, 0.75]), (1, "xywh", [0.5])],
)
def test_boxes_score_as_in_pycocotools(scored, classes, box_format, thresholds):
    true, said = detections(np.random.default_rng(classes), classes)
    cells = [written(images, classes > 1, box_format) for images in (true, said)]
    options = {"box_classes": classes > 1, "box_format": box_format, "iou_thresholds": thresholds}
    part, predicted = scored(*cells, "map_boxes", **options)
    assert part.score(predicted) == pytest.approx(by_coco(true, said, thresholds), abs=1e-12)
    assert part.score(part.truth) == pytest.approx(1)


@pytest.mark.parametrize("seed", range(12))
def test_crowd_regions_and_most_boxes_count_as_in_pycocotools(scored, seed):
    true, said = with_crowds(np.random.default_rng(seed), classes=1 + seed % 3)
    most, box_format = [None, 1, 2, 4][seed % 4], ["xywh", "xyxy"][seed % 2]
    cells = [written(images, box_format=box_format) for images in (true, said)]
    options = {"box_classes": True, "box_format": box_format, "most_boxes": most}
    part, predicted = scored(*cells, "map_boxes", **options)
    assert part.score(predicted) == pytest.approx(by_coco(true, said, most=most or 100), abs=1e-12)


@pytest.mark.parametrize("classes", [1, 3])
def test_a_resample_with_crowd_regions_scores_as_in_pycocotools(scored, classes):
    rng = np.random.default_rng(classes)
    true, said = with_crowds(rng, classes)
    said = [[[box[0], rng.random(), *box[2:]] for box in boxes] for boxes in said]
    options = {"box_classes": True, "box_format": "xywh", "most_boxes": 3}
    part, predicted = scored(written(true), written(said), "map_boxes", **options)
    counts = rng.integers(4, size=(3, 40))
    drawn = [np.arange(40).repeat(times) for times in counts]
    expected = [by_coco([true[n] for n in at], [said[n] for n in at], most=3) for at in drawn]
    assert part.task.resampled(part.truth, predicted, counts) == pytest.approx(expected, abs=1e-12)


def test_the_sample_and_the_form_of_train_leave_out_crowd_regions(scored):
    truth = ["cat 1 1 4 4 dog:crowd 0 0 90 90 dog:crowd 0 0 80 80"] * 3
    part, _ = scored(truth, [""] * 3, "map_boxes", box_classes=True, box_format="xywh")
    assert part.task.kind.sample(pa.table({"y": truth})) == ["cat 0.5 1 1 4 4"]
    assert part.task.kind.sample(pa.table({"y": ["7:crowd 0 0 9 9"]})) == ["7 0.5 0 0 9 9"]
    form = part.task.kind.form_of(part.truth)
    assert form.size == (4, 4)
    assert "“:crowd” need not be found" in replace(part.task, train_form=form).stated_params()[-1]
    assert part.score(part.truth) == 1


def test_a_task_stored_without_most_boxes_counts_all(scored):
    part, _ = scored(["1 1 4 4"], [""], "map_boxes", box_format="xywh")
    stored = part.task.to_json()
    del stored["params"]["most_boxes"]
    assert type(part.task).from_json(stored) == part.task


def test_a_resample_of_boxes_scores_as_its_images_drawn_so_often(scored):
    rng = np.random.default_rng(0)
    true, said = detections(rng, 3)
    said = [[[box[0], rng.random(), *box[2:]] for box in boxes] for boxes in said]
    part, predicted = scored(
        written(true), written(said), "map_boxes", box_classes=True, box_format="xywh"
    )
    counts = np.array([rng.integers(3, size=40), np.arange(40) < 3, [not boxes for boxes in true]])
    drawn = [np.arange(40).repeat(times) for times in counts[:2]]
    expected = [by_coco([true[n] for n in rows], [said[n] for n in rows]) for rows in drawn]
    scores = part.task.resampled(part.truth, predicted, counts)
    assert scores == pytest.approx([*expected, np.nan], nan_ok=True)


@pytest.mark.parametrize("classes", [1, 4])
@pytest.mark.parametrize("cells", [1, 2**21])
def test_prepared_boxes_score_each_resample_as_from_scratch(scored, monkeypatch, classes, cells):
    monkeypatch.setattr("scoring.metrics.boxes._BLOCK_CELLS", cells)
    rng = np.random.default_rng(classes)
    true, said = detections(rng, classes)
    said = [[[box[0], rng.random(), *box[2:]] for box in boxes] for boxes in said]
    part, predicted = scored(
        written(true), written(said), "map_boxes", box_classes=True, box_format="xywh"
    )
    scores = part.task.resampler(part.truth, predicted)

    for most in (2, 3, 30):
        counts = rng.integers(most, size=(4, 40))
        drawn = [np.arange(40).repeat(times) for times in counts]
        expected = [part.task.score(part.truth[rows], predicted[rows]) for rows in drawn]
        assert scores(counts) == pytest.approx(expected, abs=1e-12)
        assert scores(counts.astype(float)) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("cat 5 5 9 9", "groups of 6"),
        ("0.9 cat 5 5 9 9", "where a number belongs"),
        ("0.9 1 5 5 9 9", "where a class belongs"),
        ("cat 90 5 5 9 9", "outside 0 to 1"),
        ("cat 1 5 5 4 9", "below 0"),
        ("cat 1 5 5 inf 9", "where a number belongs"),
        pytest.param("cat 1 5 5 9 9 " * 1001, "over 1,000 boxes", id="long"),
    ],
)
def test_faulty_boxes_are_named_by_their_line(scored, cell, words):
    truth, said = ["cat 5 5 9 9"] * 3, ["", cell, "unheard-of 1 5 5 9 9"]
    with pytest.raises(InvalidFile) as refusal:
        scored(truth, said, "map_boxes", box_classes=True, box_format="xyxy")
    (problem,) = refusal.value.problems
    assert words in problem
    assert "on line 3." in problem


@pytest.mark.parametrize(
    ("truth", "metric", "options", "words"),
    [
        (["cat", "dog"], "dice", {}, "whole numbers"),
        (["3", "4"], "iou", {"runs": "alternating"}, "every mask is empty"),
        (["5 2 3", "1 2 7"], "iou", {}, "that they are “alternating”"),
        (["1 3", "NA"], "iou", {}, "Leave the cell empty"),
        (["1.5", "2"], "map_boxes", {}, "groups of 4"),
        (["cat 9 9 2 2"], "map_boxes", {}, "starts with its class"),
        (["", ""], "map_boxes", {"box_classes": True}, "no image has a box"),
        (["a:crowd 1 1 2 2"], "map_boxes", {"box_classes": True, "box_format": "xywh"}, "crowd"),
        (["9 9 2 2"], "map_boxes", {"most_boxes": 0}, "Most boxes that count must"),
        (["9 9 2 2"], "map_boxes", {"iou_thresholds": "50"}, "IoU thresholds must"),
        (["9 9 2 2"], "map_boxes", {"iou_thresholds": "0.5:0.52"}, "IoU thresholds must"),
    ],
)
def test_labels_that_do_not_fit_are_refused(scored, truth, metric, options, words):
    with pytest.raises(InvalidFile, match=words):
        scored(truth, truth, metric, **options)
