import pytest

from scoring.formats.opening import opened
from scoring.metrics import Accepts
from scoring.splitting import Plan
from scoring.splitting.sources.boxes import voc as form
from scoring.splitting.sources.source import Reading
from scoring.tables.errors import InvalidFile
from tests.scoring.sources import detected as made
from tests.scoring.sources.detected import cells_of, pictures, released, source_of, voc, xml

TREE = pictures("JPEGImages/") | voc()
SECOND = "Annotations/old02.xml"


def test_the_lists_of_the_main_task_give_the_parts(tmp_path):
    lists = {"Main/train": range(10), "Main/val": range(10, 15), "Main/trainval": range(15)}
    lists |= {"Main/test": range(15, 20), "Segmentation/train": range(20)}
    members = {
        f"ImageSets/{name}.txt": "\n".join(f"old{n:02}" for n in among)
        for name, among in lists.items()
    }

    assert source_of(tmp_path, TREE | members).parts == ["train"] * 10 + ["val"] * 5 + ["test"] * 5


def test_part_folders_may_have_pictures_of_one_name(tmp_path):
    members = {}
    for n in range(10):
        members |= {f"train/images/{n}.png": made.picture(n), f"train/xml/{n}.xml": xml(n)}
        members |= {f"test/images/{n}.png": made.picture(n + 10), f"test/xml/{n}.xml": xml(n + 10)}

    source = source_of(tmp_path, members)

    assert cells_of(source)["test/images/2.png"] == "red_fox 12 2 22 7"
    assert source.parts == ["test"] * 10 + ["train"] * 10


def test_parts_of_an_object_are_no_boxes_and_a_difficult_one_is_a_crowd(tmp_path):
    hand = made.voc_object("hand", 1, 1, 2, 2).replace("object>", "part>")
    person = made.voc_object("person", 0, 0, 8, 8, f"{hand}<difficult>1</difficult>")

    cells = cells_of(source_of(tmp_path, TREE | {SECOND: xml(2, more=person)}))

    assert cells["JPEGImages/old02.png"] == "red_fox 2 2 12 7 person:crowd 0 0 8 8"


def test_the_files_name_wins_over_a_wrong_filename(tmp_path):
    renamed = {SECOND: xml(2, "old03.png"), "Annotations/other.xml": xml(4)}
    members = {name: one for name, one in TREE.items() if name != "Annotations/old04.xml"}

    assert cells_of(source_of(tmp_path, members | renamed)) == cells_of(source_of(tmp_path, TREE))


def test_a_picture_without_xml_is_left_out(tmp_path):
    assert len(cells_of(source_of(tmp_path, TREE | pictures("JPEGImages/", [40])))) == 20


def test_a_class_that_only_hidden_rows_have_is_not_listed(tmp_path):
    own = {
        name: xml(n, more=made.voc_object(f"a&amp;{n}", 1, 1, 2, 2)) for n, name in enumerate(voc())
    }

    out = released(tmp_path, TREE | own)

    in_train = {word for row in out.rows("train.csv") for word in row["boxes"].split()[::5]}
    classes = out.rows("classes.csv")
    assert {row["class"] for row in classes} == in_train
    assert [int(row["coco_id"]) for row in classes] == list(range(1, len(in_train) + 1))


def test_mask_pictures_are_not_examples_and_leave_the_choice_of_metric(tmp_path):
    members = TREE | pictures("SegmentationClass/")

    assert all(path.startswith("JPEGImages/") for path in cells_of(source_of(tmp_path, members)))
    assert Accepts.MASK in source_of(tmp_path, members, None, first=10).accepts
    with opened(made.packed(tmp_path, members), max_bytes=2**26) as files:
        assert form.read(files, Reading(Plan(("mask",), "dice"))) is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (xml(2)[:-5], "XML breaks on line 4"),
        ("", "XML breaks on line 1"),
        ('<!DOCTYPE a [<!ENTITY b "c">]>' + xml(2), "has a <!DOCTYPE>"),
        (xml(2).replace("<xmax>12", "<xmax>1"), "object 1 ends before it starts"),
        (xml(2).replace("<xmax>12", "<xmax>nan"), "object 1 is not four numbers"),
        (xml(2).replace("red fox", ""), "object 1 lacks its <name>"),
        (xml(2, more="<a>" * 2000 + "</a>" * 2000), "is not an <annotation>"),
        (xml(2, more="\n" * 2**22), "is larger than 4 MB"),
    ],
    ids=range(8),
)
def test_a_faulty_file_is_named(tmp_path, text, message):
    with pytest.raises(InvalidFile, match=f"“{SECOND}”.*{message}"):
        source_of(tmp_path, TREE | {SECOND: text})


def test_a_name_typed_with_other_spaces_is_the_same_class(tmp_path):
    typed = {SECOND: xml(2).replace("red fox", "\n red\u00a0 fox\u200b")}

    assert cells_of(source_of(tmp_path, TREE | typed)) == cells_of(source_of(tmp_path, TREE))
