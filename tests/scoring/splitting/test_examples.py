import io
import struct
import zipfile
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from scoring.formats import archive
from scoring.leaks.findings import BLOCKING
from scoring.splitting import Plan, adopt, split
from scoring.tables.errors import InvalidFile
from tests.zips import COLOURS, class_folders, picture, tone, unzipped, with_table, zipped

FILES = class_folders()


@pytest.fixture
def made(tmp_path):
    """Split a zip. `rows` has every released row with its label, part and bytes."""

    def made(files, *, target="label", max_bytes=2**30, progress=lambda done: None, **plan):
        source, out = tmp_path / "source", tmp_path / "out"
        source.write_bytes(files if isinstance(files, bytes) else zipped(files))
        plan = Plan((target,), "accuracy", **plan)
        report = split(source, plan, out=out, seed=1, max_bytes=max_bytes, progress=progress).report
        train, test, key = (
            pd.read_csv(out / f"{name}.csv", dtype=str, keep_default_na=False)
            for name in ("train", "test", "solution")
        )
        rows = pd.concat([train.assign(Usage="Train"), test.merge(key)], ignore_index=True)
        packed = unzipped((out / "train.zip").read_bytes())
        packed |= unzipped((out / "test.zip").read_bytes())
        assert list(packed) == list(rows.file.unique())
        rows["content"] = rows.file.map(packed)
        kinds = [finding.kind for finding in report.findings if finding.kind != "small_test"]
        return SimpleNamespace(report=report, rows=rows, out=out, kinds=kinds, test=test)

    return made


def labels_of(rows):
    return sorted(zip(rows.content, rows.label, strict=True))


TRUTH = sorted((content, path.split("/")[0]) for path, content in FILES.items())


def test_class_folders_keep_their_bytes_and_labels_and_nothing_else(made):
    seen = []
    result = made(FILES, progress=seen.append)

    assert labels_of(result.rows) == TRUTH
    assert (list(result.test), result.kinds) == (["id", "file"], [])
    assert list(result.test.file) == [f"test/{n}.jpg" for n in result.test.id]
    assert result.rows.groupby("Usage").label.value_counts().tolist() == [4] * 6 + [12] * 3
    tested = result.rows[result.rows.Usage != "Train"]
    assert all((tested[name] != tested[name].shift()).sum() > 5 for name in ("label", "Usage"))
    with zipfile.ZipFile(result.out / "test.zip") as packed:
        outward = {(m.date_time, m.external_attr, m.extra, m.comment) for m in packed.infolist()}
    assert len(outward) == 1
    assert (seen, seen[-1], len(seen) > 60) == (sorted(seen), 1, True)


LITTER = ["__MACOSX/d/._a.jpg", "red/.DS_Store", "red/Thumbs.db", "red/._red_1.jpg", "empty/"]
SHAPES = {
    "wrapped": {f"data/images/{path}": content for path, content in FILES.items()},
    "littered": FILES | dict.fromkeys([*LITTER, ".ipynb_checkpoints/a.jpg"], b"x"),
    "backslashes": {f"d/{path}".replace("/", "\\"): content for path, content in FILES.items()},
    "dots": {f"./{path}": content for path, content in FILES.items()},
    "nested": {path.replace("/", "/2024/"): content for path, content in FILES.items()},
    "table": with_table(FILES),
    "table, wrapped": {f"d/{path}": content for path, content in with_table(FILES).items()},
    "table, aside": with_table(FILES, "meta/all.csv", path=[f"../{path}" for path in FILES]),
    "bare names": with_table(FILES, path=[path.split("/")[1].upper() for path in FILES]),
    "stems": with_table(FILES, path=[path.split("/")[1][:-4] for path in FILES]),
    "windows paths": with_table(FILES, path=[".\\" + path.replace("/", "\\") for path in FILES]),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_zip_as_people_make_it_gives_the_same_examples(made, shape):
    result = made(SHAPES[shape])

    assert (labels_of(result.rows), result.kinds) == (TRUTH, [])
    assert list(result.test) == ["id", "file"]


def test_files_without_a_label_are_named_and_not_released(made):
    result = made(FILES | {"classes.csv": "number,name\n1,red\n2,blue\n", "red/README.md": "Hi"})

    assert labels_of(result.rows) == TRUTH
    assert "“classes.csv” and “red/README.md”" in result.report.findings[-1].text


@pytest.mark.parametrize(
    ("saved_as", "named", "kinds"),
    [("utf-8", None, []), ("gbk", "gbk", []), ("gbk", None, ["encoding"])],
)
def test_names_that_the_zip_does_not_mark_as_unicode(made, saved_as, named, kinds):
    raw = "红色".encode(saved_as)
    stand_in = "Q" * len(raw)
    content = zipped({path.replace("red/", f"{stand_in}/"): data for path, data in FILES.items()})

    result = made(content.replace(stand_in.encode() + b"/", raw + b"/"), encoding=named)

    assert (result.kinds, "红色" in set(result.rows.label)) == (kinds, not kinds)


def test_folders_named_train_or_none_are_classes_beside_others(made):
    names = {"red": "train", "green": "NA", "blue": "cafe\u0301"}
    files = {f"{names[p.split('/')[0]]}/{p.split('/')[1]}": data for p, data in FILES.items()}

    assert set(made(files).rows.label) == {"train", "NA", "café"}


@pytest.mark.parametrize("table", [False, True])
def test_train_and_test_folders_are_asked_about(made, table):
    test = class_folders(8, "d/test/", seed=1)
    files = class_folders(8, "d/train/") | class_folders(2, "d/val/", seed=2) | test
    files = with_table(files) if table else files

    with pytest.raises(InvalidFile, match=r"“test”, “train” and “val”. What do they mean"):
        made(files)
    kept, pooled = (made(files, part_folders=answer).rows for answer in ("keep", "pool"))

    assert set(kept.content[kept.Usage != "Train"]) == set(test.values())
    assert set(pooled.content[pooled.Usage == "Train"]) & set(test.values())
    assert set(kept.label) == set(pooled.label) == set(COLOURS)


def test_an_unlabelled_test_folder_is_left_out_without_a_question(made):
    files = class_folders(under="train/") | {f"test/unknown/{n}.jpg": str(n) for n in range(5)}

    result = made(files)

    assert (labels_of(result.rows), result.kinds) == (TRUTH, ["files_left_out"])


@pytest.mark.parametrize("method", ["auto", "group", "time"])
def test_identical_files_stay_in_one_part_and_fold(made, method):
    files = FILES | {f"{path[:-4]} copy.jpg": FILES[path] for path in list(FILES)[::4]}
    visit = np.random.default_rng(0).permutation(len(files)) // 2
    by = None if method == "auto" else "visit"

    result = made(with_table(files, visit=visit), method=method, by=by)

    folds = pd.read_csv(result.out / "folds.csv", dtype=str)
    rows = result.rows.merge(folds, how="left").fillna("")
    assert rows.groupby("content")[["Usage", "fold"]].nunique().max().max() == 1
    assert list(result.test) == ["id", "file", "visit"]
    if method == "group":
        assert rows.groupby("visit").Usage.nunique().max() == 1
    if method == "time":
        first = rows.assign(visit=rows.visit.astype(int)).sort_values("visit")
        assert list(first.drop_duplicates("content").Usage.unique()) == [
            "Train",
            "Public",
            "Private",
        ]
    assert "conflicting_labels" not in result.kinds


def test_identical_files_with_different_labels_are_a_finding(made):
    result = made(FILES | {"blue/again.jpg": FILES["red/red_3.jpg"]})

    assert result.kinds == ["conflicting_labels"]
    assert "1 set of them, with 2 rows" in result.report.findings[-1].text


def test_several_rows_may_ask_about_one_file(made):
    table = pd.DataFrame({"path": [*FILES] * 2, "asked": np.repeat(["red?", "blue?"], 60)})
    table["label"] = [row.path.startswith(row.asked[:-1]) for row in table.itertuples()]

    result = made(FILES | {"t.csv": table.to_csv(index=False)})

    assert (
        result.rows.groupby("file").Usage.agg(["size", "nunique"]).values.tolist() == [[2, 1]] * 60
    )
    assert result.kinds == []


@pytest.mark.parametrize("telling", ["size", "extension", "nothing"])
def test_a_size_or_an_extension_that_tells_the_label_blocks(made, telling):
    rng, files = np.random.default_rng(0), {}
    for number in range(300):
        label = number % 3
        suffix = "png" if telling == "extension" and label else ["jpg", "JPG", "jpeg"][label]
        length = rng.integers(50, 150) + 100 * label * (telling == "size")
        files[f"{label}/{number}.{suffix}"] = rng.bytes(length)

    told = [found.text for found in made(files).report.findings if found.kind in BLOCKING]

    assert [telling in text for text in told] == [True] * (telling != "nothing")


def _link():
    member = zipfile.ZipInfo("red/link.jpg")
    member.external_attr = 0o120777 << 16
    return member


def _named(first):
    return with_table(FILES, path=[first, *list(FILES)[1:]])


@pytest.mark.parametrize(
    ("files", "plan", "message"),
    [
        (FILES | {"../red/up.jpg": "x"}, {}, "lead out of it: “../red/up.jpg”"),
        (FILES | {"C:\\red\\a.jpg": "x"}, {}, "lead out of it: “C:/red/a.jpg”"),
        (FILES | {_link(): "elsewhere"}, {}, "links.*“red/link.jpg”"),
        (FILES | {"red\\red_1.jpg": "x"}, {}, "“red/red_1.jpg” more than once"),
        (_named("red/gone.jpg"), {}, "not in the zip: “red/gone.jpg” on line 2"),
        (_named("../red/red_0.jpg"), {}, "lead out of the zip: “../red/red_0.jpg” on line 2"),
        (_named("/red/red_0.jpg"), {}, "lead out of the zip: “/red/red_0.jpg”"),
        (_named("red_0.jpg") | {"b/red_0.jpg": "x"}, {}, "several files.*“red_0.jpg”"),
        (with_table(FILES, path=[f"x/{n}.png" for n in range(60)]), {}, "“x/0.png”.*55 more"),
        (with_table(FILES), {"file_column": "image"}, "no column named “image”"),
        (with_table(FILES, file=1), {}, "need the name “file”"),
        (with_table(FILES, "a.csv") | with_table(FILES), {}, "Several tables"),
        ({path[-10:].replace("/", ""): "x" for path in FILES}, {}, "neither a folder for each"),
        (dict.fromkeys(FILES, "x"), {}, "not identical"),
        (FILES, {"method": "group", "by": "patient"}, "put a table in the zip"),
        (FILES, {"part_folders": "keep"}, "no split to keep"),
        (FILES | {"red/big.jpg": bytes(300_000)}, {"max_bytes": 100_000}, "limit is 195.3 KB"),
        (b"path,label\na.jpg,1\n", {"file_column": "path"}, "only a table"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_zip_that_cannot_be_split_is_refused_by_its_cause(made, tmp_path, files, plan, message):
    with pytest.raises(InvalidFile, match=message):
        made(files, **plan)

    assert not (tmp_path / "out").exists()


def test_too_many_files_are_refused_before_they_are_listed(made, monkeypatch):
    content = bytearray(zipped(FILES))
    struct.pack_into("<HI", content, len(content) - 12, 2000, 2**31)
    with pytest.raises(InvalidFile, match="more than 250,000 files"):
        made(bytes(content))

    monkeypatch.setattr(archive, "MOST_FILES", 59)
    with pytest.raises(InvalidFile, match="more than 59 files"):
        made(FILES)


def test_a_damaged_file_is_named_and_leaves_no_half_zip(made, tmp_path):
    content = bytearray(zipped(FILES))
    content[200:204] = b"oops"

    with pytest.raises(InvalidFile, match=r"“red/red_0\.jpg” in the zip is damaged"):
        made(bytes(content))

    assert not list(tmp_path.glob("out/*"))


def test_previews_show_train_files_that_are_safe_and_small(made):
    def saved(image, number):
        image.save(content := io.BytesIO(), "PNG")
        return content.getvalue() + bytes(number)

    vast = saved(Image.new("1", (6000, 6000)), 0)
    kinds = {
        "photo": lambda n: picture(COLOURS["red"], n),
        "scan": lambda n: saved(Image.fromarray(np.arange(90_000, dtype="u2").reshape(300, -1)), n),
        "vast": lambda n: vast + bytes(n),
        "cut": lambda n: picture(COLOURS["red"], n)[:300] + bytes(n),
        "sound": lambda n: tone(440, n),
        "page": lambda n: f"<svg><script>alert({n})</script></svg>",
    }

    result = made({f"{kind}/{n}.jpg": make(n) for kind, make in kinds.items() for n in range(5)})

    previews = {preview.label: preview for preview in result.report.previews}
    media = {label: preview.media for label, preview in previews.items()}
    assert media == {"photo": "image", "scan": "image", "sound": "audio", "page": "text"}
    with Image.open(result.out / previews["scan"].name) as small:
        assert (small.size, small.getextrema()) == ((160, 160), (0, 255))
    train = set(result.rows.content[result.rows.Usage == "Train"])
    assert (result.out / previews["sound"].name).read_bytes() in train


@pytest.mark.parametrize(
    ("path", "listed", "tells"),
    [
        ("test/{id}.jpg", False, False),
        ("test/{id}.jpg", True, False),
        ("test/{label}/{id}.jpg", False, True),
        ("test/{label}/images/{id}.jpg", False, True),
        ("test/{usage}/{id}.jpg", False, True),
        ("test/{label}_{id}.jpg", False, True),
        ("test/{id}-{label}.jpg", False, True),
        ("test/{label}/{token}.jpg", True, True),
        ("test/{label}.{token}.jpg", True, True),
    ],
)
def test_a_ready_zip_whose_paths_tell_the_labels_cannot_be_launched(tmp_path, path, listed, tells):
    rng = np.random.default_rng(0)
    key = pd.DataFrame({"id": range(1000, 1120), "label": rng.choice(list(COLOURS), 120)})
    key["Usage"] = rng.choice(["Public", "Private"], 120)
    paths = [
        path.format(id=row.id, label=row.label, usage=row.Usage, token=rng.bytes(4).hex())
        for row in key.itertuples()
    ]
    key.to_csv(tmp_path / "solution.csv", index=False)
    test = key[["id"]].assign(file=paths) if listed else key[["id"]]
    test.to_csv(tmp_path / "test.csv", index=False)
    (tmp_path / "test.zip").write_bytes(zipped(dict.fromkeys(paths, b"\xff\xd8\xff")))
    released = {name: tmp_path / name for name in ("test.csv", "test.zip")}

    try:
        plan = Plan(("label",), "accuracy")
        report = adopt(tmp_path / "solution.csv", released, plan, out=tmp_path / "out").report
        told = [found.text for found in report.findings if found.kind in BLOCKING]
    except InvalidFile as refusal:
        told = refusal.problems

    assert bool(told) == tells, told
