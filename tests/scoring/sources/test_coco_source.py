import json
from dataclasses import replace

import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from scoring.tables.errors import InvalidFile
from tests.scoring.sources.detected import PLAN, cells_of, coco, pictures, released, source_of

HALVES = range(12), range(12, 20)


def test_pycocotools_loads_and_evaluates_the_released_train(tmp_path):
    data = coco() | {"info": {"url": "https://example.org/old"}}
    data["licenses"] = [{"id": 4, "name": "Unused"}, {"id": 8, "name": "Free"}]
    for image in data["images"]:
        image |= {"license": 8, "flickr_url": "https://example.org/old.png"}
    for one in data["annotations"]:
        one |= {"segmentation": [[1, 1, 9, 1, 9, 5]], "note": "é", "image_name": "old.png"}
    data["categories"][0]["instance_count"] = 19
    out = released(tmp_path, pictures() | {"a.json": data})
    (path := tmp_path / "train.json").write_bytes(out.members("train")["train/annotations.json"])

    truth = COCO(path)
    found = truth.loadRes([one | {"score": 1} for one in truth.dataset["annotations"]])
    evaluation = COCOeval(truth, found, "bbox")
    evaluation.evaluate(), evaluation.accumulate(), evaluation.summarize()

    assert evaluation.stats[0] == pytest.approx(1)
    assert list(truth.imgs) == [int(row["id"]) for row in out.rows("train.csv")]
    assert list(truth.anns) == list(range(1, len(truth.anns) + 1))
    assert (truth.anns[1]["note"], truth.annToMask(truth.anns[1]).any()) == ("é", True)
    assert truth.dataset["licenses"] == [{"name": "Free", "id": 1}]
    assert truth.dataset["categories"] == coco()["categories"]
    assert b"old" not in path.read_bytes()


def test_the_test_pictures_are_listed_without_annotations(tmp_path):
    out = released(tmp_path, pictures() | {"a.json": coco()})

    listed = json.loads(out.members("test")["test/images.json"])

    assert listed["annotations"] == []  # Loaders need the key.
    assert listed["images"] == [
        {"id": int(row["id"]), "file_name": f"{row['id']}.png", "width": 40, "height": 20}
        for row in out.rows("test.csv")
    ]
    assert [(row["coco_id"], row["yolo_index"]) for row in out.rows("classes.csv")] == [
        ("3", "0"),
        ("7", "1"),
    ]


def test_cocos_own_download_is_read_without_its_other_files(tmp_path):
    keypoints = coco(HALVES[0])
    keypoints["annotations"] = keypoints["annotations"][:3]
    unlabelled = {"images": coco(range(30, 35))["images"], "categories": []}
    members = {
        **pictures("train2017/", HALVES[0]),
        **pictures("val2017/", HALVES[1]),
        **pictures("test2017/", range(30, 35)),
        "annotations/instances_train2017.json": coco(HALVES[0]),
        "annotations/instances_val2017.json": coco(HALVES[1]),
        "annotations/instances_other2014.json": coco(range(40, 45)),
        "annotations/person_keypoints_train2017.json": keypoints,
        "annotations/image_info_test2017.json": unlabelled,
    }

    out = released(tmp_path, members, replace(PLAN, part_folders="keep"))

    assert (len(out.rows("train.csv")), len(out.rows("test.csv"))) == (12, 8)
    assert "pictures_absent" not in {finding.kind for finding in out.split.report.findings}


def test_roboflows_parts_are_joined_by_name_without_the_dummy_category(tmp_path):
    members = {}
    for folder, among in zip(("train/", "valid/"), HALVES, strict=True):
        data = coco(among)
        for category in data["categories"]:
            category["supercategory"] = "owl"
        data["categories"].insert(0, {"id": 0, "name": "owl", "supercategory": "none"})
        members |= pictures(folder, among) | {f"{folder}_annotations.coco.json": data}
    for one in data["categories"][1:]:
        one["id"] = 10 - one["id"]
    for one in data["annotations"]:
        one["category_id"] = 10 - one["category_id"]

    out = released(tmp_path, members, replace(PLAN, part_folders="pool"))

    assert [row["class"] for row in out.rows("classes.csv")] == ["red_fox", "owl"]
    assert cells_of(source_of(tmp_path, members))["valid/old14.png"] == "red_fox 14 2 10 5"
    again = source_of(tmp_path, out.out / "train.zip")
    assert cells_of(again) == {row["file"]: row["boxes"] for row in out.rows("train.csv")}


def test_files_named_for_parts_give_the_parts_of_one_folder(tmp_path):
    files = {"all.json": coco(), "train.json": coco(HALVES[0]), "val.json": coco(HALVES[1])}

    assert source_of(tmp_path, pictures() | files).parts == ["train.json"] * 12 + ["val.json"] * 8


def test_a_part_without_any_box_is_not_labelled(tmp_path):
    data = coco()
    data["annotations"] = coco(HALVES[0])["annotations"]
    members = pictures("train/", HALVES[0]) | pictures("test/", HALVES[1]) | {"a.json": data}

    assert len(cells_of(source_of(tmp_path, members))) == 12


def test_crowds_polygons_and_loose_types_are_read(tmp_path):
    data = coco()
    data["annotations"][0] |= {"iscrowd": 1, "area": float("nan"), "image_id": "501"}
    data["annotations"][1] |= {"bbox": [], "segmentation": [[1, 2, 5, 2, 4, 9.5]], "iscrowd": "0"}
    data["images"][1] |= {"width": 0, "height": None, "file_name": "C:\\set\\OLD01.jpg"}

    row = source_of(tmp_path, pictures() | {"a.json": data}).table.cells.to_pylist()[1]

    assert (row["width"], row["boxes"]) == ("40", "red_fox:crowd 1 2 10 5 owl 1 2 4 7.5")


@pytest.mark.parametrize(
    ("section", "change", "message"),
    [
        ("annotations", {"bbox": [1, 2, 3]}, "entry 3 of “annotations” is not four numbers"),
        ("annotations", {"bbox": [1, 2, -3, 4]}, "entry 3 .* below 0"),
        ("annotations", {"bbox": [1, 2, float("nan"), 4]}, "entry 3 .* faulty “bbox”"),
        ("annotations", {"bbox": None}, "entry 3 .* is missing"),
        ("annotations", {"category_id": 5}, "category “5”, which “categories” lacks"),
        ("images", {"id": 501}, "several of the “images” have the id “501”"),
        ("images", {"file_name": "old01.png"}, "“images/old01.png” is annotated twice"),
    ],
)
def test_a_faulty_entry_is_named(tmp_path, section, change, message):
    data = coco()
    data[section][2] |= change

    with pytest.raises(InvalidFile, match=message) as refusal:
        source_of(tmp_path, pictures() | {"a.json": data})
    assert "“a.json”" in str(refusal.value)


def test_a_file_that_was_cut_off_is_refused(tmp_path):
    text = json.dumps(coco(), indent=1)[:300]

    with pytest.raises(InvalidFile, match=r"“a\.json” is damaged or cut off.* line 2\d"):
        source_of(tmp_path, pictures() | {"a.json": text})


def test_a_picture_with_too_many_boxes_is_named(tmp_path):
    data = coco()
    data["annotations"] += data["annotations"][:1] * 1000

    with pytest.raises(InvalidFile, match=r"old01\.png” has 1,002 boxes"):
        source_of(tmp_path, pictures() | {"a.json": data})


def test_a_name_that_fits_two_pictures_is_refused(tmp_path):
    with pytest.raises(InvalidFile, match=r"fits several pictures: “day/old00\.png” and “night/"):
        source_of(tmp_path, pictures("day/") | pictures("night/") | {"a.json": coco()})
