import gzip
import json
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from scoring import InvalidFile, load_solution

CLASSES = pd.DataFrame(
    {
        "class": ["cat", "traffic_light", "dog"],
        "name": ["cat", "traffic light", "dog"],
        "coco_id": [1, 2, 3],
        "yolo_index": [0, 1, 2],
    }
)
TRAIN, TEST = range(1, 21), range(21, 41)
WRITINGS = [("xywh", False), ("xyxy", False), ("cxcywh", True), ("xywh", True), ("cxcywh", False)]


def size_of(picture):
    return np.array([300 + 7 * (picture % 20), 500 - 5 * (picture % 20)])


def numbers_of(box, box_format="xywh", in_fractions=False):
    corner, size = np.reshape(box["bbox"], (2, 2))
    forms = {"xyxy": [corner, corner + size], "cxcywh": [corner + size / 2, size]}
    values = np.array(forms.get(box_format, [corner, size]))
    return (values / size_of(box["image_id"]) if in_fractions else values).ravel().tolist()


def made_up():
    """True boxes and detections. Every fifth picture has neither."""
    rng, true, found = np.random.default_rng(0), [], []
    for picture in (n for n in (*TRAIN, *TEST) if n % 5):
        for _ in range(4):
            size = rng.uniform(0.1, 0.4, 2)
            box = (np.array([rng.uniform(0, 1 - size), size]) * size_of(picture)).ravel()
            own = {"image_id": picture, "category_id": int(rng.integers(1, 4))}
            true.append(own | {"bbox": box.tolist(), "iscrowd": int(rng.random() < 0.15)})
            for near in box + rng.normal(0, 4, (2 * (picture in TEST), 4)):
                found.append(own | {"bbox": near.tolist(), "score": rng.random()})
    return true, found


TRUE, FOUND = made_up()


def by_pycocotools():
    coco = COCO()
    coco.dataset = {
        "info": {},
        "images": [{"id": picture} for picture in TEST],
        "categories": [{"id": number} for number in CLASSES["coco_id"]],
        "annotations": [box | {"id": n, "area": 1} for n, box in enumerate(TRUE, start=1)],
    }
    coco.createIndex()
    run = COCOeval(coco, coco.loadRes([dict(box) for box in FOUND]), "bbox")
    run.evaluate()
    run.accumulate()
    run.summarize()
    return pytest.approx(run.stats[0], abs=1e-12)


@dataclass
class Competition:
    """The folder that a split has written."""

    folder: Path
    box_format: str = "xywh"
    in_fractions: bool = False
    words: tuple = tuple(CLASSES["class"])
    target: str = "boxes"
    without: tuple = ()

    def cell(self, picture):
        boxes = [box for box in TRUE if box["image_id"] == picture]
        return " ".join(
            f"{self.words[box['category_id'] - 1]}{':crowd' * box['iscrowd']} "
            + " ".join(map(str, numbers_of(box, self.box_format, self.in_fractions)))
            for box in boxes
        )

    def score(self, content, **options):
        rows = [(n, f"images/p{n}.jpg", *size_of(n), self.cell(n)) for n in (*TRAIN, *TEST)]
        table = pd.DataFrame(rows, columns=["id", "file", "width", "height", self.target])
        table = table.drop(columns=list(self.without), errors="ignore")
        tables = {
            "train.csv": table[:20],
            "test.csv": table[20:].drop(columns=self.target),
            "classes.csv": CLASSES,
            "solution.csv": table[20:][["id", self.target]].assign(Usage="Public"),
        }
        for name in tables.keys() - self.without:
            tables[name].to_csv(self.folder / name, index=False)
        key = load_solution(
            self.folder / "solution.csv",
            "map_boxes",
            train=None if "train.csv" in self.without else self.folder / "train.csv",
            **{"box_classes": True, "box_format": self.box_format, "most_boxes": 100} | options,
        )
        return key.score(self.sent(content))

    def sent(self, content):
        path = self.folder / "sent"
        if isinstance(content, dict):
            with zipfile.ZipFile(path, "w") as packed:
                for name, text in content.items():
                    packed.writestr(name, text)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path


@pytest.fixture
def competition(tmp_path):
    return Competition(tmp_path)


def results(**changes):
    return json.dumps([box | {key: new(box) for key, new in changes.items()} for box in FOUND])


def yolo_line(box):
    return [box["category_id"] - 1, *numbers_of(box, "cxcywh", True), box["score"]]


def texts(name="labels/p{}.txt", change=lambda line, box: line):
    files = {}
    for box in FOUND:
        path, line = name.format(box["image_id"]), change(yolo_line(box), box)
        files[path] = files.get(path, "") + " ".join(map(str, line)) + "\n"
    return files


def whole_file():
    """It numbers the pictures and the classes in its own way."""
    moved = results(image_id=lambda b: 61 - b["image_id"], category_id=lambda b: -b["category_id"])
    return json.dumps(
        {
            "info": {"description": "x" * 70_000},
            "images": [{"id": 61 - n, "file_name": f"C:\\data\\p{n}.JPG"} for n in TEST],
            "categories": [{"id": -n, "name": name} for n, name in enumerate(CLASSES["name"], 1)],
            "annotations": json.loads(moved),
        }
    )


@pytest.mark.parametrize("sent", [results, texts])
@pytest.mark.parametrize(("box_format", "in_fractions"), WRITINGS)
def test_detections_score_as_in_pycocotools(tmp_path, sent, box_format, in_fractions):
    competition = Competition(tmp_path, box_format, in_fractions)
    assert competition.score(sent()) == by_pycocotools()
    assert competition.score(sent(), any_form=True) == by_pycocotools()


SAVED = {
    "gzip": lambda: gzip.compress(results().encode()),
    "zip": lambda: {"run/predictions.JSON": results(), "run/args.json": "{}", "README.txt": "Hi"},
    "utf-16": lambda: json.dumps(FOUND, indent=1).replace("\n", "\r\n").encode("utf-16"),
    "bom": lambda: results().encode("utf-8-sig"),
    "stems": lambda: results(image_id=lambda box: f"p{box['image_id']}"),
    "file names": lambda: results(image_id=lambda box: f"p{box['image_id']}.jpg"),
    "floats": lambda: results(
        image_id=lambda box: box["image_id"] + 0.0, category_id=lambda box: box["category_id"] + 0.0
    ),
    "masks": lambda: results(segmentation=lambda box: {"counts": "a" * 70_000 * (box is FOUND[0])}),
    "whole": whole_file,
    "texts by id": lambda: texts("{}.TXT"),
    "notes": lambda: texts() | {"classes.txt": "cat\ndog", "labels/p25.txt": "", "p21.jpg": "x"},
    "windows": lambda: {
        name: text.replace("\n", " \r\n\r\n").encode("utf-16") for name, text in texts().items()
    },
    "savetxt": lambda: texts(change=lambda line, box: [f"{value:.18e}" for value in line]),
}


@pytest.mark.parametrize("how", SAVED)
def test_detections_score_the_same_however_they_are_saved(competition, how):
    assert competition.score(SAVED[how]()) == by_pycocotools()


@pytest.mark.parametrize("sent", ["[]", " [\n]\n", {"p21.txt": "", "p22.txt": ""}])
def test_no_detection_scores_nothing(competition, sent):
    assert competition.score(sent) == 0


def test_without_classes_csv_the_number_is_the_class(tmp_path):
    competition = Competition(tmp_path, words=("1", "2", "3"), without=("classes.csv",))
    assert competition.score(results()) == by_pycocotools()
    with pytest.raises(InvalidFile, match="run from 0 to 2, and those of train from 1 to 3"):
        competition.score(texts())


def test_without_classes_csv_a_whole_file_names_its_classes(tmp_path):
    assert Competition(tmp_path, without=("classes.csv",)).score(whole_file()) == by_pycocotools()


def test_the_released_list_of_pictures_is_not_scored_as_finding_nothing(tmp_path):
    listed = {"images": [{"id": 21, "file_name": "21.jpg"}], "annotations": []}

    with pytest.raises(InvalidFile, match="no list of detections"):
        Competition(tmp_path).score(json.dumps(listed))


def test_sizes_are_needed_only_for_another_unit(tmp_path):
    competition = Competition(tmp_path, "xyxy", without=("width",))
    assert competition.score(results()) == by_pycocotools()
    with pytest.raises(InvalidFile, match="no “width” and “height”"):
        competition.score(texts())
    with pytest.raises(InvalidFile, match="two corners"):
        competition.score(results(bbox=lambda box: numbers_of(box, "xyxy")))


def test_without_train_no_unit_is_converted(tmp_path):
    competition = Competition(tmp_path, "cxcywh", True, without=("train.csv",))
    assert competition.score(texts()) == by_pycocotools()
    with pytest.raises(InvalidFile, match=r"no train\.csv shows"):
        competition.score(results())


@pytest.mark.parametrize("target", ["bbox", "annotations"])
def test_the_table_as_json_is_still_a_table(tmp_path, target):
    competition = Competition(tmp_path, target=target)
    rows = [{target: "cat 0.5 1 1 9 9", "id": n, "image_id": n, "score": 1} for n in TEST]
    assert competition.score(json.dumps(rows)) == 0
    assert competition.score("\n".join(map(json.dumps, rows))) == 0
    assert competition.score({"p21.txt": pd.DataFrame(rows).to_csv(index=False)}) == 0
    assert competition.score(results()) == by_pycocotools()


def with_second(**fields):
    return json.dumps([FOUND[0], FOUND[1] | fields])


REFUSED = {
    "counted from 0 in place of 1": lambda: results(category_id=lambda b: b["category_id"] - 1),
    "counted from 1 in place of 0": lambda: texts(change=lambda v, box: [v[0] + 1, *v[1:]]),
    "no class “17”. Use the numbers of “coco_id”": lambda: with_second(category_id=17),
    "classes.csv has no class “wolf”": lambda: whole_file().replace('"dog"', '"wolf"'),
    "1 picture that the test set does not: “99”. Predict": lambda: with_second(image_id=99),
    "“3”. These belong to train": lambda: with_second(image_id=3),
    "“p3”. These belong to train": lambda: texts() | {"p3.txt": "0 .5 .5 .1 .1 .9"},
    "Detection 2 has no “score”": lambda: with_second(score=None),
    "Detection 2 has no “bbox”": lambda: with_second(bbox=[1, 2, 3]),
    "Detection 2 has no “image_id”": lambda: with_second(image_id=[21]),
    "Detection 2 has no “category_id”": lambda: with_second(category_id=None),
    "Detection 2 has something else": lambda: with_second(bbox=[1, 2, 3, "wide"]),
    "not finite, or far too large in detection 2": lambda: with_second(score=float("nan")),
    "outside 0 to 1 in detection 2": lambda: with_second(score=90),
    "below 0 in detection 2": lambda: with_second(bbox=[9, 9, -1, 4]),
    "not Unicode": lambda: with_second(image_id="\ud800"),
    "over 1,000 boxes for the picture “21”": lambda: json.dumps(FOUND[:1] * 1001),
    "damaged or cut off": lambda: results()[:-30],
    "several COCO files": lambda: {"a.json": results(), "b.json": "[]"},
    "look like fractions": lambda: results(bbox=lambda box: numbers_of(box, "xywh", True)),
    "if they were two corners": lambda: results(bbox=lambda box: numbers_of(box, "xyxy")),
    "a centre and a size": lambda: results(bbox=lambda box: numbers_of(box, "cxcywh")),
    "look like pixels": lambda: texts(change=lambda v, box: [v[0], *box["bbox"], v[5]]),
    "with the confidence first": lambda: texts(change=lambda v, box: [v[0], v[5], *v[1:5]]),
    "Line 1 of “labels/p21.txt” has no confidence": lambda: texts(change=lambda v, box: v[:5]),
    "has 7 numbers": lambda: texts(change=lambda v, box: [*v, 1]),
    "is not only numbers": lambda: texts(change=lambda v, box: ["cat", *v[1:]]),
    "does not start with the number of a class": lambda: texts(change=lambda v, box: v[::-1]),
    "outside 0 to 1 in line 3 of “21.txt”": lambda: {
        "21.txt": "0 .5 .5 .1 .1 1\n\n0 .5 .5 .1 .1 9"
    },
    "several texts for one picture": lambda: texts() | texts("again/p{}.txt"),
    "both YOLO texts and a table": lambda: texts() | {"submission.csv": "id,boxes"},
    "too long": lambda: texts() | {"labels/p21.txt": "\n" * 400_000},
}


@pytest.mark.parametrize("words", REFUSED)
def test_faulty_detections_are_refused_with_the_cause(competition, words):
    with pytest.raises(InvalidFile) as refusal:
        competition.score(REFUSED[words]())
    assert words in str(refusal.value)


def test_a_json_of_very_many_values_is_not_parsed(competition, monkeypatch):
    monkeypatch.setattr("scoring.tasks.field_forms.coco_results._MOST_VALUES", 500)
    with pytest.raises(InvalidFile, match="over 500 values"):
        competition.score(results())


def test_boxes_that_are_not_cut_off_at_the_edges_are_taken(competition):
    assert competition.score(results(bbox=lambda b: np.add(b["bbox"], [-9, -9, 40, 40]).tolist()))


def test_a_wrong_start_is_refused_although_every_number_is_a_class(competition, monkeypatch):
    more = pd.DataFrame([["fox", "fox", 4, 3], ["owl", "owl", 5, 4]], columns=CLASSES.columns)
    monkeypatch.setitem(globals(), "CLASSES", pd.concat([CLASSES, more]))
    unheard_of = {"p25.txt": "4 .5 .5 .1 .1 .01"}
    assert competition.score(texts() | unheard_of) == by_pycocotools()
    with pytest.raises(InvalidFile, match="counted from 1 in place of 0"):
        competition.score(texts(change=lambda line, box: [line[0] + 1, *line[1:]]) | unheard_of)


def test_without_classes_csv_no_refusal_tells_which_classes_are_hidden(tmp_path):
    competition = Competition(tmp_path, words=("1", "2", "3"), without=("classes.csv",))
    assert (
        competition.score(json.dumps([*FOUND, FOUND[0] | {"category_id": 17}])) == by_pycocotools()
    )
