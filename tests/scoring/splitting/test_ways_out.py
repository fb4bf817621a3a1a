"""Labels that would get out beside the table: in other files, in tags, and through repeats."""

import io
import tarfile
import zipfile

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from scoring.leaks.findings import BLOCKING
from scoring.leaks.tags import read_tags, without_tags
from scoring.leaks.tags.attached import write_without_tags
from scoring.splitting import Plan, adopt, split
from scoring.splitting.examples import versions
from scoring.tables.errors import InvalidFile
from tests.scoring.splitting.test_examples import FILES, TRUTH, labels_of, made  # noqa: F401
from tests.tagged import PICTURES, SOUNDS
from tests.zips import COLOURS, picture, unzipped, with_table, zipped

# ruff: noqa: F811


def blocking(report):
    return [found.kind for found in report.findings if found.kind in BLOCKING]


BESIDE = {
    "a note": {f"{name}/info.txt": f"All {name}" for name in COLOURS},
    "any note": {f"{name}/{name} things.docx": f"All {name}" for name in COLOURS},
    "annotations": {
        path.replace(".jpg", ending): f"<name>{path}</name>"
        for path in FILES
        for ending in (".xml", ".txt")
    },
    "a folder of annotations": {f"xml/{n}.xml": f"<a>{n}</a>" for n in range(70)},
}


@pytest.mark.parametrize("others", BESIDE)
def test_files_of_another_kind_are_no_examples_and_are_named(made, others):
    result = made(FILES | BESIDE[others])

    assert (labels_of(result.rows), result.kinds) == (TRUTH, ["files_left_out"])
    assert min(BESIDE[others]) in result.report.findings[-1].text


def test_texts_stay_examples_beside_a_note_a_logo_and_annotations(made):
    texts = {f"{name}/{n}.txt": f"Text {n}{len(name)}" for name in COLOURS for n in range(9)}
    others = {"red/info.txt": "Red", "red/logo.png": picture((0, 0, 0), 0, "PNG")}
    others |= {path.replace(".txt", ".json"): path for path in list(texts)[1:]}

    assert sorted(made(texts | others).rows.content) == sorted(t.encode() for t in texts.values())


def tagged(write, text=lambda name, n: f"Shot {n} of a {name}", each=14):
    names = np.repeat(["cat", "horse", "owl"], each)
    return {f"{name}/{n}.x": write(text(name, n), n) for n, name in enumerate(names)}


@pytest.mark.parametrize("way", ["exif", "png packed", "jpeg xmp", "gif", "wav", "id3", "vorbis"])
def test_a_label_in_the_tags_holds_the_launch_until_they_are_removed(made, way):
    files = tagged((PICTURES | SOUNDS)[way])

    held, stripped = made(files).report, made(files, strip_tags=True)

    assert (blocking(held), blocking(stripped.report)) == (["tag_leak"], [])
    assert set(stripped.rows.content) == set(map(without_tags, files.values()))
    assert not any(map(read_tags, stripped.rows.content))


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        (lambda name, n: f"Camera {'XYZ'[len(name) % 3 + (name == 'owl')]}", ["tag_leak"]),
        (lambda name, n: name if n % 3 == 0 else "", ["tag_leak"]),
        (lambda name, n: f"Shot {n} of a {name if n % 10 == 0 else 'pet'}", ["tag_leak"]),
        (lambda name, n: f"Shot {n * 37 % 101} by camera {n % 2}", []),
    ],
)
def test_tags_count_where_they_tell_the_label_in_any_way(made, text, kinds):
    assert blocking(made(tagged(PICTURES["exif"], text, each=30)).report) == kinds


def test_a_label_that_cannot_be_removed_still_holds_the_launch(made):
    files = tagged(lambda text, n: b"\0\0DICM\0" + text.encode().ljust(30, b"\0"))

    found = made(files, strip_tags=True).report.findings[-1]

    assert (found.kind, "cannot remove" in found.remedy) == ("tag_leak", True)


@pytest.mark.parametrize("table", [False, True])
def test_augmented_versions_of_a_picture_share_a_part(made, table):
    files = {
        f"{'ab'[n % 2]}/shot{n}_jpg.rf.{version:032x}.jpg": picture((99, 99, 99), [n, version])
        for n in range(20)
        for version in range(3)
    }

    rows = made(with_table(files) if table else files).rows

    shots = rows.content.map({content: path.split(".")[0] for path, content in files.items()})
    assert set(rows.groupby(shots).Usage.nunique()) == {1}
    assert rows.Usage.value_counts()["Train"] == 36


def scene(seed, side=96, **options):
    pixels = np.random.default_rng(seed).integers(0, 256, (5, 5, 3), np.uint8)
    Image.fromarray(pixels).resize((96, 96)).resize((side, side)).save(
        saved := io.BytesIO(), "JPEG", **options
    )
    return saved.getvalue()


def test_resized_and_resaved_pictures_share_a_part(made):
    ways = [{}, {"side": 60}, {"quality": 40}]
    files = {
        f"{'ab'[n % 2]}/{n}-{k}.jpg": scene(n, **way)
        for n in range(20)
        for k, way in enumerate(ways)
    }

    rows = made(files).rows

    shots = rows.content.map({content: path.split("-")[0] for path, content in files.items()})
    assert set(rows.groupby(shots).Usage.nunique()) == {1}
    assert rows.Usage.value_counts()["Train"] == 36


def test_one_copy_is_found_among_thousands_of_pictures():
    pictures = [scene(n, 16) for n in range(4000)] + [scene(7, 48)]

    codes = versions.by_appearance(np.arange(4001), pictures.__getitem__)

    assert (codes[7], len(set(codes))) == (codes[-1], 4000)


def test_brighter_grey_deeper_and_many_versions_are_copies():
    pixels = np.asarray(Image.open(io.BytesIO(scene(0))).convert("L"))
    ways = [(pixels * light).astype(np.uint8) for light in np.linspace(0.6, 1, 12)]
    pictures = [scene(n, 16) for n in range(800)]
    for way in (*ways, pixels.astype(np.uint16) * 200):
        Image.fromarray(way).save(saved := io.BytesIO(), "PNG")
        pictures.append(saved.getvalue())

    codes = versions.by_appearance(np.arange(len(pictures)), pictures.__getitem__)

    assert (set(codes[800:]), len(set(codes))) == ({codes[0]}, 800)


def test_a_kept_split_says_which_test_files_have_joined_train(made):
    train = {f"train/{'ab'[n % 2]}/{n}.jpg": scene(n) for n in range(30)}

    def with_test(seeds):
        test = {f"test/{'ab'[n % 2]}/{n}.jpg": scene(n, 60) for n in seeds}
        return made(train | test, part_folders="keep")

    assert with_test(range(30, 50)).kinds == []
    assert "Train gets 5 of the 20 rows" in with_test(range(25, 45)).report.findings[-1].text
    with pytest.raises(InvalidFile, match="own split cannot be kept: nearly every test file has"):
        with_test(range(20))


def test_pictures_of_one_scene_are_not_taken_for_copies(made):
    files = {f"{'ab'[n % 2]}/{n}.jpg": scene(0, quality=40 + n) for n in range(50)}

    assert made(files).report.drawn_by == "rows"


def split_table(tmp_path, columns, metric="accuracy", **plan):
    pd.DataFrame(columns).to_csv(source := tmp_path / "table.csv", index=False)
    return blocking(
        split(source, Plan(("y",), metric, **plan), out=tmp_path / "out", seed=1).report
    )


@pytest.mark.parametrize("copies", [2, 3])
@pytest.mark.parametrize("beside", [False, True])
def test_short_texts_that_repeat_hold_the_launch(tmp_path, copies, beside):
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice([*"abcdefg "], 12)).strip() for _ in range(150)]
    table = {"text": texts * copies, "y": np.tile(rng.integers(0, 2, 150), copies)}
    if beside:
        table["language"] = np.tile(rng.choice(["en", "fr"], 150), copies)

    assert split_table(tmp_path, table) == ["repeated_rows"]
    assert split_table(tmp_path, table, repeats_together=True) == []


@pytest.mark.parametrize("spelt", ["town {}", "{}.5"])
def test_a_lone_category_or_number_repeats_by_itself(tmp_path, spelt):
    rng = np.random.default_rng(0)
    values = map(spelt.format, rng.integers(0, 40 if "town" in spelt else 300, 500))

    assert split_table(tmp_path, {"x": list(values), "y": rng.integers(0, 2, 500)}) == []


def test_a_few_rows_with_a_mask_each_are_no_leak(tmp_path):
    rng = np.random.default_rng(0)
    masks = [f"{rng.integers(100, 999)} {rng.integers(50, 90)}" for _ in range(30)]

    assert (
        split_table(
            tmp_path,
            {"image": [f"{n}.png" for n in range(30)], "y": masks},
            "dice",
            pixel_order="row",
        )
        == []
    )


RNG = np.random.default_rng(0)
KEY = pd.DataFrame(
    {
        "id": [f"p{n}" for n in RNG.permutation(60)],
        "y": RNG.choice(["cat", "owl"], 60),
        "Usage": RNG.choice(["Public", "Private"], 60),
    }
)
TEST = {f"test/{name}.jpg": scene(n) for n, name in enumerate(KEY.id)}
TRAIN = {f"train/{['cat', 'owl'][n % 2]}/p{n}.jpg": scene(100 + n) for n in range(30)}


def adopted(tmp_path, files, key=KEY, metric="accuracy", **plan):
    for name, content in {"key.csv": key.to_csv(index=False).encode(), **files}.items():
        (tmp_path / name).write_bytes(content)
    released = {name: tmp_path / name for name in files}
    return adopt(
        tmp_path / "key.csv", released, Plan(("y",), metric, **plan), out=tmp_path / "out"
    ).report


def tarred(files):
    with tarfile.open(fileobj=(saved := io.BytesIO()), mode="w:gz") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return saved.getvalue()


def test_an_honest_ready_zip_has_no_finding(tmp_path):
    assert blocking(adopted(tmp_path, {"data.zip": zipped(TRAIN | TEST)})) == []


@pytest.mark.parametrize("side", [96, 60])
@pytest.mark.parametrize("packing", ["one zip", "two zips", "tar"])
def test_ready_test_pictures_that_are_also_in_train_hold_the_launch(tmp_path, packing, side):
    train = TRAIN | {f"train/{KEY.y[n]}/more{n}.jpg": scene(n, side) for n in range(7)}
    files = {
        "one zip": {"data.zip": zipped(train | TEST)},
        "two zips": {
            "train.zip": zipped({p[6:]: c for p, c in train.items()}),
            "test.zip": zipped(TEST),
        },
        "tar": {"data.tar.gz": tarred(train | TEST)},
    }

    found = adopted(tmp_path, files[packing]).findings[-1]

    assert (found.kind, "7 of the 60 test files" in found.text) == ("repeated_files", True)


@pytest.mark.parametrize("where", ["exif", "time", "comment", "order"])
def test_what_a_ready_zip_says_of_its_members_holds_the_launch(tmp_path, where):
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as packed:
        for row in (KEY.sort_values("y") if where == "order" else KEY).itertuples():
            hour = 1 + (where == "time" and row.y == "cat")
            member = zipfile.ZipInfo(f"test/{row.id}.jpg", (2020, 1, 1, hour, 0, 0))
            member.comment = row.y.encode() * (where == "comment")
            packed.writestr(member, PICTURES["exif"](row.y * (where == "exif"), row.Index))

    assert blocking(adopted(tmp_path, {"test.zip": saved.getvalue()})) == ["tag_leak"]

    assert write_without_tags("a.zip", tmp_path / "test.zip", tmp_path / "plain", max_bytes=2**20)
    plain = (tmp_path / "plain").read_bytes()
    assert blocking(adopted(tmp_path, {"test.zip": plain})) == []
    assert unzipped(plain) == {n: without_tags(c) for n, c in unzipped(saved.getvalue()).items()}


PACKINGS = {
    "a zip in a zip": lambda files: {"all.zip": zipped({"inner.zip": zipped(files)})},
    "a tar in a zip": lambda files: {"all.zip": zipped({"inner.tgz": tarred(files)})},
    "a hidden folder": lambda files: {"all.zip": zipped({f".a/{p}": c for p, c in files.items()})},
    "xtest": lambda files: {"train.zip": zipped({f"x{p}": c for p, c in files.items()})},
}


@pytest.mark.parametrize("packing", PACKINGS)
def test_whatever_is_released_as_a_ready_example_is_checked_as_one(tmp_path, packing):
    test = {f"test/{row.id}.jpg": PICTURES["exif"](row.y, row.Index) for row in KEY.itertuples()}
    copied = {"train/cat/more.jpg": TEST[f"test/{KEY.id[0]}.jpg"]}

    found = [
        blocking(adopted(tmp_path, PACKINGS[packing](files)))
        for files in (TRAIN | TEST, TRAIN | test, TRAIN | copied | TEST)
    ]

    assert found == [[], ["tag_leak"], ["repeated_files"]]


def test_without_a_train_table_masks_under_train_are_not_taken_for_train_examples(tmp_path):
    key = KEY.assign(y=[f"{start} 5" for start in range(1, 61)])
    key.to_csv(tmp_path / "key.csv", index=False)
    masks = {f"train/masks/{name}_mask.png": picture((0, 0, 0), 0, "PNG") for name in KEY.id}
    (tmp_path / "train.zip").write_bytes(zipped(TRAIN | masks))
    (tmp_path / "test.zip").write_bytes(zipped(TEST))
    files = {name: tmp_path / name for name in ("train.zip", "test.zip")}
    plan = Plan(("y",), "dice", pixel_order="row")

    found = adopt(tmp_path / "key.csv", files, plan, out=tmp_path / "out").verdicts

    assert [found[name].status for name in files] == ["held", "released"]


def test_a_tar_is_written_again_without_tags_unless_it_is_too_large_or_cut_off(tmp_path):
    files = {f"test/{n}.jpg": PICTURES["exif"]("cat", n) for n in (3, 1, 2)}
    (source := tmp_path / "a.tgz").write_bytes(tarred(files))

    assert write_without_tags("a.tgz", source, tmp_path / "plain", max_bytes=2**20)
    with tarfile.open(tmp_path / "plain", "r:gz") as tar:
        found = [(member.name, tar.extractfile(member).read()) for member in tar]
    assert found == sorted((name, without_tags(content)) for name, content in files.items())
    assert not write_without_tags("a.tgz", source, tmp_path / "plain", max_bytes=1000)
    source.write_bytes(tarred(files)[:-500])
    assert not write_without_tags("a.tgz", source, tmp_path / "plain", max_bytes=2**20)


def test_a_ready_split_with_one_image_in_train_and_test_holds_the_launch(tmp_path):
    masks = [f"{start} 5" for start in RNG.integers(1, 900, 120)]
    rows = pd.DataFrame(
        {
            "id": RNG.permutation(120),
            "image": [f"{n}.png" for n in RNG.permutation(120)],
            "y": masks,
        }
    )
    rows.loc[0, "image"] = rows.image[119]
    rows["organ"] = RNG.normal(size=120)
    files = {"train.csv": rows[:60], "test.csv": rows[60:].drop(columns="y")}
    key = rows[60:][["id", "y"]].assign(Usage=KEY.Usage.to_numpy())

    report = adopted(
        tmp_path,
        {n: t.to_csv(index=False).encode() for n, t in files.items()},
        key,
        "dice",
        pixel_order="row",
    )

    assert blocking(report) == ["repeated_images"]
