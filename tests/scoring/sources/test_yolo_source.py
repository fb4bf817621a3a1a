import pytest
import yaml

from scoring.tables.errors import InvalidFile
from tests.scoring.sources import detected as made
from tests.scoring.sources.detected import cells_of, pictures, released, source_of, yolo

TREE = pictures() | yolo()
SECOND = "labels/old02.txt"


@pytest.mark.parametrize(
    ("names", "words"),
    [
        ({"data.yaml": "nc: 2\nnames: ['no', 007]"}, ["no", "007"]),
        ({"set.yml": "names:\n  1: b\n  0: no", "args.yaml": "epochs: 3"}, ["no", "b"]),
        ({"labels/classes.txt": "a\nb c\n\n"}, ["a", "b_c"]),
        ({"obj.names": "a\nb", "old/classes.txt": "a"}, ["a", "b"]),
        ({}, ["0", "1"]),
    ],
)
def test_the_names_come_from_yaml_or_a_list(tmp_path, names, words):
    assert cells_of(source_of(tmp_path, TREE | names))["images/old03.png"].split()[::5] == words


@pytest.mark.parametrize(
    ("picture", "text"),
    [("images/{}/", "labels/{}/"), ("{}/images/", "{}/labels/"), ("{}/", "{}/")],
)
def test_each_tree_gives_its_parts_though_they_share_names(tmp_path, picture, text):
    members = {}
    for part, start in (("train", 0), ("val", 10)):
        for n, content in enumerate(yolo(among=range(start, start + 10)).values()):
            members[f"{picture.format(part)}{n}.png"] = made.picture(start + n)
            members[f"{text.format(part)}{n}.txt"] = content

    source = source_of(tmp_path, members)

    assert source.parts == ["train"] * 10 + ["val"] * 10
    assert cells_of(source)[f"{picture.format('val')}2.png"] == "0 0.425 0.225 0.25 0.25"


def test_darknets_lists_give_the_parts(tmp_path):
    paths = [f"/home/me/data/{path}" for path in pictures("obj/")]
    lists = {"train.txt": "\n".join(paths[:15]), "valid.txt": "\n".join(paths[15:])}

    source = source_of(tmp_path, pictures("obj/") | yolo("obj/") | lists)

    assert source.parts == ["train"] * 15 + ["valid"] * 5


def test_a_picture_without_text_is_background_unless_its_folder_has_none(tmp_path):
    source = source_of(tmp_path, TREE | pictures(among=[30]) | pictures("unseen/", [31, 32]))

    assert (len(cells_of(source)), cells_of(source)["images/old30.png"]) == (21, "")
    assert [finding.kind for finding in source.findings] == ["pictures_without_text"]


def test_a_text_is_not_given_to_a_picture_of_another_part(tmp_path):
    members = pictures("images/train/", range(19)) | yolo("labels/train/")

    source = source_of(tmp_path, members | pictures("images/test/", [19]))

    assert (len(cells_of(source)), source.findings[0].kind) == (19, "pictures_absent")


def test_a_polygon_gives_its_box_and_stays_a_polygon_in_train(tmp_path):
    line = "1 0.1 0.2 0.5 0.2 0.3 0.8\n"

    out = released(tmp_path, pictures() | dict.fromkeys(yolo(), line))

    assert out.rows("train.csv")[0]["boxes"] == "1 0.3 0.5 0.4 0.6"
    assert out.members("train")["train/labels/1.txt"] == line.encode()


def test_keypoints_after_a_box_are_not_a_polygon(tmp_path):
    pose = dict.fromkeys(yolo(), "0 0.5 0.5 0.2 0.2 0.1 0.1 0.9 0.9")
    settings = {"data.yaml": "kpt_shape: [2, 2]\nnames: ['a: #b']\ndownload: old"}

    out = released(tmp_path, pictures() | pose | settings)

    assert out.rows("train.csv")[0]["boxes"] == "a:_#b 0.5 0.5 0.2 0.2"
    assert yaml.safe_load(out.members("train")["train/data.yaml"]) == {
        "train": "images",
        "val": "images",
        "nc": 1,
        "names": {0: "a: #b"},
        "kpt_shape": [2, 2],
    }


def test_without_names_no_number_above_those_of_train_is_listed(tmp_path):
    hidden = released(tmp_path, TREE).rows("origin.csv")[0]
    (name,) = [path for path in hidden.values() if path.startswith("images/")]
    text = name.replace("images", "labels").replace("png", "txt")

    out = released(tmp_path, TREE | {text: "7 0.5 0.5 0.1 0.1"})

    assert [row["yolo_index"] for row in out.rows("classes.csv")] == ["0", "1"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("0 12 8 10 5", "has a number far outside 0 to 1"),
        ("0 0.5 0.5 0.1 0.1 0.9", "has 5 numbers after its class"),
        ("0 0,5 0,5 0,1 0,1", "has something else where a number belongs"),
        ("owl 0.5 0.5 0.1 0.1", "does not start with the number of a class"),
        ("2 0.5 0.5 0.1 0.1", "has the class 2, but the names in “classes.txt” end at 1"),
    ],
)
def test_a_faulty_line_is_named(tmp_path, line, message):
    with pytest.raises(InvalidFile, match=f"In “{SECOND}”, the box on line 2 {message}"):
        source_of(tmp_path, TREE | {SECOND: f"\n{line}", "classes.txt": "a\nb"})


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ({"a.names": "a\nb", "b.names": "b\na"}, "name the classes differently"),
        ({"data.yaml": "nc: 2\nnames: [a, b"}, "“data.yaml” is not valid YAML on line 2"),
        ({"data.yaml": "names: {999999999: a}"}, "in “data.yaml” cannot be read"),
        ({"data.yaml": "a: &a [b, b]\nnames: [*a, *a]"}, "in “data.yaml” cannot be read"),
    ],
)
def test_unclear_names_are_refused(tmp_path, names, message):
    with pytest.raises(InvalidFile, match=message):
        source_of(tmp_path, TREE | names)
