"""What holds for every form of pictures with boxes."""

import json
import tarfile
from dataclasses import replace

import pyarrow as pa
import pytest

from scoring.splitting import Plan
from scoring.splitting.sources.boxes.box_classes import classes_found, classes_named
from scoring.tables.cells import canonical
from scoring.tables.errors import InvalidFile
from tests.scoring.sources import detected as made
from tests.scoring.sources.detected import PLAN, cells_of, pictures, released, source_of


def objects():
    rows = [
        {
            "file_name": f"images/old{n:02}.png",
            "objects": {
                "bbox": [box for _, *box in made.boxes_of(n)],
                "category": [made.NAMES[k] for k, *_ in made.boxes_of(n)],
            },
        }
        for n in range(made.COUNT)
    ]
    return "\n".join(map(json.dumps, rows))


FORMS = {
    "coco": {"annotations.json": json.dumps(made.coco(), indent=1)},
    "voc": made.voc(),
    "yolo": made.yolo() | {"data.yaml": "names: [red fox, owl]"},
    "rows": {"boxes.csv": made.box_rows() + "old00.png,40,20,,,,,\n"},
    "objects": {"metadata.jsonl": objects()},
}
THIRD = {
    "coco": "red_fox 3 2 10 5 owl 3 3 10 5",
    "voc": "red_fox 3 2 13 7 owl 3 3 13 8",
    "yolo": "red_fox 0.2 0.225 0.25 0.25 owl 0.2 0.275 0.25 0.25",
    "rows": "red_fox 3 2 13 7 owl 3 3 13 8",
    "objects": "red_fox 3 2 10 5 owl 3 3 10 5",
}
ANSWERED = replace(PLAN, params=PLAN.params.changed(box_format="xywh"))
each_form = pytest.mark.parametrize("form", FORMS)


@each_form
def test_each_picture_has_a_row_with_its_size_and_boxes(tmp_path, form):
    rows = source_of(tmp_path, pictures() | FORMS[form]).table.cells.to_pylist()

    assert len(rows) == made.COUNT
    assert rows[0]["boxes"] == ""
    assert [*rows[3].values()] == ["images/old03.png", "40", "20", THIRD[form]]


@each_form
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_from_windows_in_a_wrapping_folder_read_alike(tmp_path, form, encoding):
    texts = {
        name: f"{text}\n\n".replace("\n", "\r\n").encode(encoding)
        for name, text in FORMS[form].items()
    }
    notes = {"README.txt": "Foxes and owls", "__MACOSX/._old03.png": "x"}
    members = {f"My set/{name}".upper(): one for name, one in (pictures() | texts | notes).items()}

    cells = cells_of(source_of(tmp_path, members))

    assert (len(cells), cells["MY SET/IMAGES/OLD03.PNG"]) == (made.COUNT, THIRD[form])


@each_form
def test_released_train_read_again_has_the_boxes_of_train_csv(tmp_path, form):
    out = released(tmp_path, pictures() | FORMS[form], ANSWERED)

    again = source_of(tmp_path, out.out / "train.zip")

    assert cells_of(again) == {row["file"]: row["boxes"] for row in out.rows("train.csv")}


@each_form
def test_no_old_name_and_no_test_annotation_is_released(tmp_path, form):
    out = released(tmp_path, pictures() | FORMS[form], ANSWERED)

    texts = {n: one for n, one in out.members("train").items() if not n.endswith(".png")}
    assert not any(b"old" in text.replace(b"fold", b"") for text in texts.values())
    extra = {"test/images.json"} if form == "coco" else set()
    assert {*out.members("test")} == {row["file"] for row in out.rows("test.csv")} | extra
    assert {row["class"]: row["name"] for row in out.rows("classes.csv")} == {
        "red_fox": "red fox",
        "owl": "owl",
    }


@each_form
def test_a_first_look_reads_some_pictures_and_counts_all(tmp_path, form):
    source = source_of(tmp_path, pictures() | FORMS[form], plan=None, first=6)

    assert len(source.table.cells) <= 6
    assert source.summary.startswith("20 pictures with their boxes as")


@each_form
@pytest.mark.parametrize("first", [6, 200])
def test_a_first_look_counts_only_the_pictures_that_are_there(tmp_path, form, first):
    source = source_of(tmp_path, pictures(among=range(15)) | FORMS[form], plan=None, first=first)

    assert source.summary.startswith("15 pictures with their boxes as")


@pytest.mark.parametrize("form", ["voc", "yolo", "objects"])
def test_annotations_without_any_picture_ask_for_the_pictures(tmp_path, form):
    with pytest.raises(InvalidFile, match="their pictures"):
        source_of(tmp_path, FORMS[form])


@each_form
def test_annotations_of_absent_pictures_are_reported(tmp_path, form):
    source = source_of(tmp_path, pictures(among=range(19)) | FORMS[form])

    assert [(f.kind, "old19" in f.text) for f in source.findings] == [("pictures_absent", True)]


@each_form
def test_annotations_that_fit_no_picture_are_refused(tmp_path, form):
    others = {name.replace("old", "new"): one for name, one in pictures().items()}

    with pytest.raises(InvalidFile, match=r"none of their pictures, such as “(images/)?old0"):
        source_of(tmp_path, others | FORMS[form])


@each_form
@pytest.mark.parametrize("plan", [None, PLAN])
def test_a_table_with_boxes_in_a_cell_is_read_as_before(tmp_path, form, plan):
    table = "image,boxes\n" + "".join(f"{path},1 2 3 4\n" for path in pictures())
    members = pictures() | {f"more/{name}": one for name, one in FORMS[form].items()}

    source = source_of(tmp_path, members | {"table.csv": table}, plan)

    assert source.form == "files with a table that names them"


@each_form
def test_a_table_of_other_facts_does_not_hide_the_boxes(tmp_path, form):
    table = "image,weather\n" + "".join(f"{path},rain\n" for path in pictures())

    assert source_of(tmp_path, pictures() | FORMS[form] | {"days.csv": table}).made == ("boxes",)


@pytest.mark.parametrize("annotations", [made.voc, made.yolo])
def test_class_folders_stay_classes_unless_boxes_are_asked_for(tmp_path, annotations):
    members = {}
    for folder, among in (("foxes/", range(10)), ("owls/", range(10, 20))):
        members |= pictures(folder, among) | annotations(folder, among)

    for plan in (None, Plan(("label",), "accuracy")):
        assert source_of(tmp_path, members, plan).form == "a folder for each class"
    assert source_of(tmp_path, members).made == ("boxes",)
    (hint,) = source_of(tmp_path, members, plan=None, first=6).findings
    assert "choose a metric for boxes" in hint.text


def test_a_metric_for_classes_is_refused_with_the_one_that_fits(tmp_path):
    with pytest.raises(InvalidFile, match=r"COCO JSON.*Mean average precision of boxes"):
        released(tmp_path, pictures() | FORMS["coco"], Plan(("y",), "accuracy"))


def test_the_sizes_cannot_be_left_out(tmp_path):
    with pytest.raises(InvalidFile, match="Boxes need “width” and “height”"):
        released(tmp_path, pictures() | FORMS["coco"], replace(PLAN, drop=("Width",)))


def test_pictures_that_were_resized_since_are_reported(tmp_path):
    small = {name: made.picture(n, (20, 10)) for n, name in enumerate(pictures())}

    (finding,) = source_of(tmp_path, small | FORMS["voc"]).findings

    assert "is 20 by 10 pixels, but was annotated as 40 by 20" in finding.text


def test_a_tar_is_read_like_a_zip(tmp_path):
    for name, content in (pictures("") | {"a.json": FORMS["coco"]["annotations.json"]}).items():
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    names = sorted(tmp_path.iterdir())
    with tarfile.open(tmp_path / "set.tgz", "w:gz") as archive:
        for path in names:
            archive.add(path, path.name)

    assert cells_of(source_of(tmp_path, tmp_path / "set.tgz"))["old03.png"] == THIRD["coco"]


@pytest.mark.parametrize("form", ["voc", "rows", "objects"])
def test_classes_that_are_numbers_keep_them_for_detectors(tmp_path, form):
    numbered = {
        name: text.replace("red fox", "2").replace("owl", "7") for name, text in FORMS[form].items()
    }

    released(tmp_path, pictures() | numbered, ANSWERED if form == "objects" else PLAN)

    (listed,) = tmp_path.rglob("classes.csv")
    assert listed.read_text().splitlines()[1:] == ["2,2,2,2", "7,7,7,7"]


def test_two_classes_never_get_one_word():
    names = ["a b", "a_b", "a  b", "a_b_2", "1", "1.0", "1e0", "0.5", "", "é", "e\u0301", "a:crowd"]

    words = [one.word for one in classes_named(names)]

    assert len({*canonical(pa.array(words)).to_pylist()}) == len(names)
    assert words[:5] == ["a_b", "a_b_3", "a_b_4", "a_b_2", "1"]
    assert {"class_0.5", "class", "a_crowd"} < {*words}


def test_numbered_classes_are_in_the_order_of_their_numbers():
    assert [one.name for one in classes_found({"10", "9", "a"})] == ["9", "10", "a"]
