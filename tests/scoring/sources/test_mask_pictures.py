import io

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from scoring.splitting.sources.outline import first_look
from scoring.tables.errors import InvalidFile
from scoring.tasks.questions import OpenQuestion
from tests.scoring.mask_zips import (
    COLOURS,
    COUNT,
    as_runs,
    classes,
    numbers_of,
    pairs,
    photo,
    saved,
    soft,
    split_zip,
    white,
)
from tests.zips import zipped

ALL = range(COUNT)


def looked_at(tmp_path, files):
    (tmp_path / "upload").write_bytes(zipped(files))
    return first_look(tmp_path / "upload", max_bytes=2**30, encoding=None)


def assert_right_masks(made, count=COUNT):
    assert len(made.rows) == count
    assert list(made.rows["mask"]) == [as_runs(classes(n) > 0) for n in numbers_of(made.rows)]


def full(number):
    return saved(np.full_like(classes(number), 255))


@pytest.mark.parametrize(
    ("picture", "mask"),
    [
        ("images/{}.png", "masks/{}.png"),
        ("seg data/JPEGImages/{}.JPG", "seg data/SegmentationClass/{}.png"),
        ("d/train/{}.png", "d/trainannot/{}.png"),
        ("images/{}_training.tif", "1st_manual/{}_manual1.gif"),
        ("a/{}.jpg", "a/{}_mask.png"),
        ("{}.png", "{}_L.png"),
        ("input/ISIC_{}.jpg", "output/ISIC_{}_segmentation.png"),
        ("x/img{}.png", "x/gt{}.png"),
        ("{}_sat.jpg", "{}_mask.png"),
        ("case {}/image.png", "case {}/label.png"),
        ("images/{}.png", "output/{}.png"),
    ],
)
def test_pictures_are_paired_with_their_masks_in_any_layout(tmp_path, picture, mask):
    files = pairs(picture, mask) | {"README.md": "A note", "__MACOSX/._1.png": "x"}

    assert looked_at(tmp_path, files).metric == "dice"
    assert_right_masks(split_zip(tmp_path, files))


@pytest.mark.parametrize(("picture", "mask"), [("a/{}.png", "b/{}.png"), ("{}.png", "{}.jpg")])
def test_where_names_say_nothing_the_metric_and_the_pixels_decide(tmp_path, picture, mask):
    assert_right_masks(split_zip(tmp_path, pairs(picture, mask)))
    assert_right_masks(split_zip(tmp_path, pairs(mask, picture)))


@pytest.mark.parametrize(
    ("picture", "mask"),
    [
        ("PART/images/{}.png", "PART/labels/{}.png"),
        ("images/PART/{}.png", "annotations/PART/{}.png"),
        ("PART/{}.png", "PARTannot/{}.png"),
    ],
)
def test_parts_are_asked_about_and_may_repeat_the_names(tmp_path, picture, mask):
    files = {}
    for shift, part in ((0, "train"), (COUNT, "test")):
        files |= pairs(picture.replace("PART", part), mask.replace("PART", part), shift=shift)

    with pytest.raises(OpenQuestion):
        split_zip(tmp_path, files)
    made = split_zip(tmp_path, files, part_folders="keep")

    assert_right_masks(made, 2 * COUNT)
    assert sorted(numbers_of(made.rows[made.rows.Usage == "Train"])) == list(ALL)


def test_two_sets_in_one_folder_may_repeat_their_numbers(tmp_path):
    files = pairs("EastWest/images/East{}.png", "EastWest/masks/East{}_mask.png")
    files |= pairs("EastWest/images/West{}.png", "EastWest/masks/West{}_mask.png", shift=COUNT)

    assert_right_masks(split_zip(tmp_path, files), 2 * COUNT)


@pytest.mark.parametrize(
    "folders",
    [
        {"cats": photo, "dogs": photo},
        {"mask": photo, "no_mask": photo},
        {"photo": photo, "sketch": white},
        {"circle": white, "segment": white},
        {"cat": photo, "dog": photo, "mask": white},
    ],
)
def test_a_folder_for_each_class_is_not_taken_for_masks(tmp_path, folders):
    files = {
        f"{name}/{n}.png": draw(n + COUNT * place)
        for place, (name, draw) in enumerate(folders.items())
        for n in ALL
    }

    assert looked_at(tmp_path, files).metric == "accuracy"
    assert {*split_zip(tmp_path, files, ("label",), "accuracy").rows.label} == {*folders}


@pytest.mark.parametrize(
    ("picture", "mask"),
    [
        ("KIND/Imgs/exp_{}.jpg", "KIND/Imgs/exp_{}.png"),
        ("KIND/KIND ({}).png", "KIND/KIND ({})_mask.png"),
        ("KIND/images/{}.png", "KIND/masks/{}.png"),
    ],
)
def test_masks_in_class_folders_are_answers_or_left_out_but_never_examples(tmp_path, picture, mask):
    files = {}
    for shift, kind in ((0, "crack"), (COUNT, "fray")):
        files |= pairs(picture.replace("KIND", kind), mask.replace("KIND", kind), shift=shift)
    files[mask.replace("KIND", "fray").format(999)] = white(1)

    assert looked_at(tmp_path, files).metric == "dice"
    assert_right_masks(split_zip(tmp_path, files), 2 * COUNT)
    as_classes = split_zip(tmp_path, files, ("label",), "accuracy").rows
    assert as_classes.label.value_counts().to_dict() == {"crack": COUNT, "fray": COUNT}


def test_students_get_train_masks_as_they_came_and_no_others(tmp_path):
    made = split_zip(tmp_path, pairs(), ("target",))
    train = made.rows[made.rows.Usage == "Train"]

    assert list(made.test) == ["id", "file", "width", "height"]
    assert list(made.packed["test"]) == [f"test/images/{n}.png" for n in made.test.id]
    assert len(made.packed["train"]) == 2 * len(train)
    for row, number in zip(train.itertuples(), numbers_of(train), strict=True):
        assert made.packed["train"][f"train/masks/{row.id}.png"] == white(number)
        assert (int(row.height), int(row.width)) == classes(number).shape
    assert (made.out / "classes.csv").read_text() == "column,value,colour,name\ntarget,255,,\n"
    assert (made.task.runs, made.task.pixel_order, made.findings) == ("pairs", "row", {})


def _on_clear_ground(number):
    pixels = np.zeros((*classes(number).shape, 4), np.uint8)
    pixels[..., 3] = classes(number) * 255
    return saved(pixels)


@pytest.mark.parametrize(
    "draw",
    [
        lambda n: saved(classes(n)),
        lambda n: saved(classes(n) > 0),
        lambda n: saved(classes(n) * (255 if n % 2 else 1)),
        lambda n: saved(classes(n) * 255, "JPEG", quality=80),
        lambda n: saved(np.dstack([classes(n) * 255] * 3), "JPEG", quality=80),
        lambda n: saved(classes(n).astype(np.uint16) * 65535),
        lambda n: saved(classes(n).astype(np.float32), "TIFF"),
        lambda n: saved(COLOURS[classes(n)]),
        lambda n: saved(1 - classes(n), palette=[(255, 255, 255), (0, 0, 0)]),
        soft,
        _on_clear_ground,
    ],
)
def test_one_foreground_is_read_however_it_was_saved(tmp_path, draw):
    assert_right_masks(split_zip(tmp_path, pairs(draw=draw)))


def _own_palette(number):
    order = np.random.default_rng(number).permutation(4)
    return saved(order.argsort().astype(np.uint8)[classes(number, 3)], palette=COLOURS[order])


@pytest.mark.parametrize(
    ("draw", "values"),
    [
        (lambda n: saved(classes(n, 3)), {1: 1, 2: 2, 3: 3}),
        (lambda n: saved(classes(n, 3) * 85), {85: 1, 170: 2, 255: 3}),
        (lambda n: saved(classes(n, 3).astype(np.uint16) * 300), {300: 1, 600: 2, 900: 3}),
        (lambda n: saved(classes(n, 3), palette=COLOURS), {1: 1, 2: 2, 3: 3}),
        (lambda n: saved(COLOURS[classes(n, 3)]), {1: 3, 2: 2, 3: 1}),
        (_own_palette, {1: 3, 2: 2, 3: 1}),
    ],
)
def test_each_class_gets_a_column(tmp_path, draw, values):
    made = split_zip(tmp_path, pairs(draw=draw), ("y",))

    assert made.task.targets == tuple(f"y_{name}" for name in values)
    assert list(pd.read_csv(made.out / "classes.csv").column) == list(made.task.targets)
    for name, value in values.items():
        right = [as_runs(classes(n, 3) == value) for n in numbers_of(made.rows)]
        assert list(made.rows[f"y_{name}"]) == right


@pytest.mark.parametrize(
    ("draw", "listed"),
    [
        (lambda n: saved(classes(n, 2)), "Pixel Value, Class\n0, none\n1, sea\n2, land"),
        (lambda n: saved(COLOURS[classes(n, 2)]), "name,r,g,b\nsea,0,90,0\nland,200,0,0"),
    ],
)
def test_classes_get_their_names_from_a_list(tmp_path, draw, listed):
    made = split_zip(tmp_path, pairs(draw=draw) | {"_classes.csv": listed})

    assert list(pd.read_csv(made.out / "classes.csv").name) == ["sea", "land"]
    assert not made.findings


def test_void_is_background_and_is_reported(tmp_path):
    made = split_zip(
        tmp_path,
        pairs(draw=lambda n: saved(np.pad(classes(n)[1:], ((1, 0), (0, 0)), constant_values=255))),
    )

    assert_right_masks(made)
    assert "void" in made.findings["mask_values"]


def test_numbered_objects_are_one_foreground(tmp_path):
    made = split_zip(tmp_path, pairs(draw=lambda n: saved(classes(n, 1 + n % 5))))

    right = [as_runs(classes(n, 1 + n % 5) > 0) for n in numbers_of(made.rows)]
    assert list(made.rows["mask"]) == right
    assert "joined" in made.findings["mask_values"]


def test_files_without_a_partner_are_left_out_and_reported(tmp_path):
    files = pairs()
    del files["masks/3.png"], files["images/4.png"]

    made = split_zip(tmp_path, files)

    assert_right_masks(made, COUNT - 2)
    assert "“images/3.png” and “masks/4.png”" in made.findings["files_left_out"]


def test_a_field_of_view_is_no_answer_even_where_it_is_the_only_mask(tmp_path):
    files = pairs("train/images/{}.png", "train/1st_manual/{}.png")
    files |= {f"train/{name}/{n}.png": full(n) for name in ("mask", "2nd_manual") for n in ALL}
    files |= pairs("test/images/{}.png", "test/mask/{}.png", full, shift=COUNT)

    made = split_zip(tmp_path, files)

    assert_right_masks(made)
    assert "“train/1st_manual/0.png” are the answers" in made.findings["several_masks"]


def _speckled(number):
    return saved(np.indices((600, 601)).sum(axis=0) % 2 == 0)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (pairs("masks/{}.png", "images/{}.png"), "“masks/0.png” is the mask.*shades of a photo"),
        (pairs(draw=photo), "shades of a photo"),
        (pairs() | {"masks/7.png": white(8)}, r"another size.*“masks/7.png” \(51 × 42"),
        (pairs() | {"masks/7.png": white(7)[:60]}, "“masks/7.png” is damaged"),
        (pairs() | {"masks/7.png": photo(7)}, "“masks/7.png” has .* shades"),
        (pairs() | {"masks/7.png": _speckled(7), "images/7.png": _speckled(7)}, "100,000 runs"),
        (pairs() | {"masks/7.gif": white(7)}, "too alike"),
        (pairs(draw=lambda n: saved(classes(n, 2) * 120, "JPEG")), "JPEG"),
        (pairs(draw=soft) | {"masks/7.png": saved(classes(7, 2) * 100)}, "soft edges.*masks/7"),
        (pairs(draw=lambda n: saved(classes(n, 5).astype(np.uint16) * (300 + n))), "limit is 64"),
        (pairs(mask="masks/car/{}.png") | pairs(mask="masks/bus/{}.png"), "several masks each"),
        (pairs("before/{}.png") | pairs("after/{}.png"), "fit several pictures"),
    ],
)
def test_what_could_be_misread_is_refused(tmp_path, files, message):
    with pytest.raises(InvalidFile, match=message):
        split_zip(tmp_path, files)


def test_masks_are_not_scored_as_classes(tmp_path):
    with pytest.raises(InvalidFile, match="pictures with masks, which “Accuracy” cannot score"):
        split_zip(tmp_path, pairs(), metric="accuracy")


def test_a_turned_picture_has_the_size_in_which_it_is_shown(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    lying = np.rot90(np.asarray(Image.open(io.BytesIO(photo(7)))))

    made = split_zip(tmp_path, pairs() | {"images/7.png": saved(lying, "JPEG", exif=exif)})

    assert len(made.rows) == COUNT


def with_paths(files, **more):
    cells = {"mask": [f"masks/{n}.png" for n in ALL], "image": [f"images/{n}.png" for n in ALL]}
    return files | {"list.csv": pd.DataFrame(cells | more).to_csv(index=False)}


def test_a_table_may_name_the_masks(tmp_path):
    files = with_paths(pairs(), patient=[f"p{n % 7}" for n in ALL])
    files["list.csv"] = files["list.csv"].replace("masks/3.png", "")
    look = looked_at(tmp_path, files)

    made = split_zip(tmp_path, files, method="group", by="patient")

    assert (look.target, look.metric, look.outline.file_column) == ("mask", "dice", "image")
    assert_right_masks(made, COUNT - 1)
    assert list(made.test) == ["id", "file", "patient", "width", "height"]
    assert made.packed["train"]["train/masks/1.png"] == white(numbers_of(made.rows)[0])


def test_a_table_may_name_masks_of_several_classes_or_several_masks(tmp_path):
    several = split_zip(tmp_path, with_paths(pairs(draw=lambda n: saved(classes(n, 2)))))
    files = with_paths(pairs() | pairs(mask="b/{}.png", draw=full), b=[f"b/{n}.png" for n in ALL])
    two = split_zip(tmp_path, files, ("mask", "b"), file_column="image")

    assert several.task.targets == ("mask_1", "mask_2")
    assert_right_masks(two)
    assert two.rows.b.str.fullmatch(r"1 \d+").all()


def test_a_table_s_columns_are_not_swapped_and_its_masks_must_exist(tmp_path):
    files = with_paths(pairs())
    with pytest.raises(InvalidFile, match="“image” seems to name the pictures"):
        split_zip(tmp_path, files, ("image",), file_column="mask")
    del files["masks/3.png"]
    with pytest.raises(InvalidFile, match=r"not in the zip: “masks/3.png” on line 5"):
        split_zip(tmp_path, files)


def test_a_table_that_only_describes_the_pictures_does_not_hide_the_masks(tmp_path):
    depths = pd.DataFrame({"image": [f"images/{n}.png" for n in ALL], "depth": 3})

    made = split_zip(tmp_path, pairs() | {"depths.csv": depths.to_csv(index=False)})

    assert_right_masks(made)
    assert "depths.csv" in made.findings["files_left_out"]
