"""NPFL138's segmentation (masks of 224x224, one a line, mean IoU), and a detection task."""

import numpy as np
import pandas as pd
import pytest

from tests.real_courses.course import Course
from tests.scoring.tasks.test_shapes import by_coco, detections, runs_of, written
from tests.tabs import Tab
from tests.world import upload, work

pytestmark = pytest.mark.usefixtures("db", "noon")


def discs(circles):
    y, x = np.ogrid[:224, :224]
    return np.array([(x - a) ** 2 + (y - b) ** 2 < r**2 for a, b, r in circles])


def test_npfl138_takes_masks_one_a_line():
    rng = np.random.default_rng(0)
    circles = rng.integers([90, 90, 30], [130, 130, 80], (60, 3))
    circles[::6, 2] = 0
    true, said = discs(circles), discs(circles * [0.95, 1, 1])
    names = [f"r{n}" for n in rng.permutation(60)]
    data = pd.DataFrame({"photo": names, "light": rng.random(60)})
    data["mask"] = [runs_of(mask, "alternating") if mask.any() else "" for mask in true]
    course = Course(
        data, ladder="on", metric="iou", lines="on", pixels=224 * 224, pixel_order="row"
    )

    assert course.guess == ["iou"]
    assert len(course.released("train.csv")) + len(course.solution()) == 60
    test = course.released("test.csv")
    rows = [np.abs(data.light - light).argmin() for light in test.light]
    either = (true | said).sum((1, 2))
    overlaps = np.where(either, (true & said).sum((1, 2)) / either.clip(1), 1)[rows]
    score = course.hand_in("".join(runs_of(said[row], "alternating") + "\n" for row in rows))
    assert score == pytest.approx(overlaps[course.solution().Usage == "Public"].mean(), abs=1e-6)
    assert 0.2 < course.hand_in(course.released("sample_submission.csv"), "bob") < score
    course.ends_with_a_debrief()


def test_detection_takes_a_prediction_string():
    rng = np.random.default_rng(0)
    true, said = detections(rng, 3)
    data = pd.DataFrame({"light": rng.random(40), "PredictionString": written(true)})
    course = Course(data, ladder="on", iou_thresholds="0.5", box_format="xywh")

    assert course.guess == ["map_boxes"]
    test = course.released("test.csv")
    rows = np.array([np.abs(data.light - light).argmin() for light in test.light])
    score = course.hand_in(test.assign(PredictionString=written([said[row] for row in rows])))
    public = rows[course.solution().Usage == "Public"]
    expected = by_coco([true[row] for row in public], [said[row] for row in public], [0.5])
    assert score == pytest.approx(expected, abs=1e-6)
    assert course.hand_in(course.released("sample_submission.csv"), "bob") < score
    course.ends_with_a_debrief()


def test_masks_are_corrected_and_rescored():
    data = pd.DataFrame({"light": np.random.default_rng(0).random(30), "mask": "1 4"})
    course = Course(data, ladder="on", metric="dice", pixel_order="row")
    key = course.solution().drop(columns="Usage")
    assert course.hand_in(key.assign(mask="1 2")) == pytest.approx(2 / 3, abs=1e-6)

    public = (course.solution().Usage == "Public").to_numpy()
    key.loc[public.argmax(), "mask"] = ""
    form = Tab(course.pages, "/c/course/manage/rescore/")
    form.send("metric", metric="iou", reason="Redrawn", labels=upload(key))
    work()
    assert course.board()[0][2] == pytest.approx(0.5 * (1 - 1 / public.sum()), abs=1e-6)
