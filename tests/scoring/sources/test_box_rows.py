from dataclasses import replace

import pytest

from scoring.splitting import Plan
from scoring.tables.errors import InvalidFile
from scoring.tasks.questions import OpenQuestion
from tests.scoring.sources.detected import PLAN, box_rows, cells_of, pictures, released, source_of


def table(header, *rows):
    lines = [f"old{n:02},{row}" for n in range(20) for row in rows]
    return {"boxes.csv": "\n".join([header, *lines])}


@pytest.mark.parametrize("empty_part", [{}, {"test/_annotations.csv": box_rows([])}])
def test_roboflows_tables_give_the_parts_even_with_one_box_a_picture(tmp_path, empty_part):
    members = dict(empty_part)
    for folder, among in (("train/", range(2, 12, 2)), ("valid/", range(12, 20, 2))):
        members |= pictures(folder, among) | {f"{folder}_annotations.csv": box_rows(among)}

    source = source_of(tmp_path, members, None)

    assert (source.made, source.parts) == (("boxes",), ["train"] * 5 + ["valid"] * 4)


@pytest.mark.parametrize(
    ("header", "row", "box_format", "cell"),
    [
        ("image,cell_type,xmin,xmax,ymin,ymax", "a,1,5,2,9", "xyxy", "a 1 2 5 9"),
        ("ImageID,x1,y1,x2,y2,width,height", "1,2,5,9,4,7", "xyxy", "object 1 2 5 9"),
        ("file,label,x_center,y_center,w,h", "3,.5,.5,.1,.2", "cxcywh", "3 0.5 0.5 0.1 0.2"),
        ("image_index,left,top,width,height", "1,2,5,9", "xywh", "object 1 2 5 9"),
        ("file,width,height,x,y,w,h", "40,20,1,2,5,9", None, "object 1 2 5 9"),
        ("image_id,width,height,bbox", '40,20,"[1.0, 2.0, 5.0, 9.5]"', None, "object 1 2 5 9.5"),
    ],
)
def test_the_columns_names_say_what_they_hold(tmp_path, header, row, box_format, cell):
    source = source_of(tmp_path, pictures() | table(header, row, row), None)

    assert source.settled.get("box_format") == box_format
    assert [*source.table.cells.to_pylist()[0].values()][1:] == ["40", "20", f"{cell} {cell}"]


def test_names_that_leave_the_format_open_are_asked_about(tmp_path):
    members = pictures() | table("image_id,bbox,source", '"[9, 8, 5, 4]",a', '"[7, 7, 2, 2]",a')

    with pytest.raises(OpenQuestion) as asked:
        released(tmp_path, members)
    question = asked.value.question
    out = released(tmp_path, members, PLAN.answered(question, question.choices[0]))

    assert (question.field, out.split.task.params.box_format) == ("box_format", "xywh")
    assert out.members("train")["train/annotations.csv"].startswith(
        b'image_id,bbox\n1.png,"[9, 8, 5, 4]"\n'
    )
    assert any("“source”" in finding.text for finding in out.split.report.findings)


def test_the_target_may_name_the_column_of_classes(tmp_path):
    members = pictures() | table("file,animal,xmin,ymin,xmax,ymax", "owl,1,2,5,9")

    out = released(tmp_path, members, replace(PLAN, targets=("animal",)))

    assert out.rows("train.csv")[0]["animal"] == "owl 1 2 5 9"


def test_a_picture_without_a_row_is_left_out(tmp_path):
    cells = cells_of(source_of(tmp_path, pictures() | {"boxes.csv": box_rows()}))

    assert (len(cells), "images/old00.png" in cells) == (19, False)


@pytest.mark.parametrize("plan", [None, Plan(("label",), "accuracy")])
def test_a_table_of_classes_with_one_frame_for_each_picture_is_read_as_before(tmp_path, plan):
    members = pictures() | table("image,label,x1,y1,x2,y2", "a,1,2,5,9")

    assert source_of(tmp_path, members, plan).form == "files with a table that names them"


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("old03.png,40,20,owl,5,2,1,9", "line 31 of “boxes.csv” ends before it starts"),
        ("old03.png,40,20,owl,1,,5,9", "line 31 of “boxes.csv” is not four numbers"),
        ("old03.png,40,20,,1,2,5,9", "line 31 of “boxes.csv” lacks its picture or its class"),
        ("old03.png,40,20,owl,1,2,5,9,9,9", "“boxes.csv” in the zip cannot be read"),
    ],
)
def test_a_faulty_row_is_named(tmp_path, row, message):
    with pytest.raises(InvalidFile, match=message):
        source_of(tmp_path, pictures() | {"boxes.csv": box_rows() + row})


def test_a_table_by_itself_is_joined_and_keeps_the_pictures_names(tmp_path):
    (path := tmp_path / "boxes.csv").write_text(box_rows().replace("old", "old7"))

    out = released(tmp_path, path)

    train = {row["filename"] for row in out.rows("train.csv")}
    assert {row["filename"] for row in out.rows("train_boxes.csv")} == train
    assert len(train | {row["filename"] for row in out.rows("test.csv")}) == 19
    assert [finding.kind for finding in out.split.report.findings] == ["small_test"]


@pytest.mark.parametrize(
    ("text", "plan"),
    [
        (box_rows(), Plan(("class",), "accuracy")),
        ("id,x,y,width,height,kind\n1,2,3,4,5,a\n2,2,3,4,5,b\n", None),
        ("image,bbox\na.png,1 2 3 4\nb.png,1 2 3 4 5 6 7 8\n", replace(PLAN, targets=("bbox",))),
        ('{"image": "a", "bbox": [1, 2, 3, 4]}\n{"image": "b", "bbox": [1, 2, 3, 4]}', PLAN),
    ],
    ids=range(4),
)
def test_an_ordinary_table_is_not_taken_for_boxes(tmp_path, text, plan):
    (path := tmp_path / "table.csv").write_text(text)

    assert source_of(tmp_path, path, plan) is None


def test_a_line_of_objects_whose_lists_differ_is_named(tmp_path):
    line = '{"file_name": "images/old01.png", "objects": {"bbox": [[1, 2, 3, 4]], "label": []}}'

    with pytest.raises(InvalidFile, match=r"Line 1 of “metadata\.jsonl” cannot be read"):
        source_of(tmp_path, pictures() | {"metadata.jsonl": line})
