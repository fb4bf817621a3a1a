import bz2
import gzip
import io
import json
import pickle
import sqlite3
import tarfile
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.linear_model import LogisticRegression

from scoring.leaks.gate import Hidden, judge

RNG = np.random.default_rng(0)
SOURCE = pd.DataFrame(
    {
        "key": [f"k{n}" for n in RNG.permutation(600)],
        "a": RNG.normal(size=600).round(4),
        "b": RNG.integers(0, 9, 600),
        "c": RNG.choice(list("pqrstuv"), 600),
        "y": RNG.choice(["cat", "dog", "eel"], 600),
        "price": RNG.lognormal(size=600).round(3),
    }
)
TRAIN, TEST = SOURCE[:360], SOURCE[360:].assign(id=range(1001, 1241))
USAGE = RNG.choice(["Public", "Private"], 240)
SHUFFLED = SOURCE.sample(frac=1, random_state=0)
FEATURES = ["a", "b", "c"]
PNG = b"\x89PNG\r\n\x1a\n\0"


def cells(frame):
    return pa.table({name: column.astype(str).tolist() for name, column in frame.items()})


def verdict(folder, content, name="file", target="y", **limits):
    hidden = Hidden(
        cells(TEST[["id", target]].assign(Usage=USAGE)),
        "id",
        [target],
        np.ones(240, bool),
        test=cells(TEST[FEATURES]),
        train=cells(TRAIN),
        source_ids={"key": cells(TEST)["key"]},
        source_rows=(np.arange(360, 600), 600),
    )
    (folder / "file").write_bytes(csv(content) if isinstance(content, pd.DataFrame) else content)
    return judge(name, folder / "file", hidden, **limits)


def refused(*arguments, **options):
    found = verdict(*arguments, **options)
    return " ".join(found.reasons) if found.status == "refused" else ""


def csv(frame, **options):
    return frame.to_csv(index=False, **options).encode()


def zipped(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def tarred(content):
    out, member = io.BytesIO(), tarfile.TarInfo("inner")
    member.size = len(content)
    with tarfile.open(fileobj=out, mode="w:xz") as archive:
        archive.addfile(member, io.BytesIO(content))
    return out.getvalue()


def workbook(frame):
    out = io.BytesIO()
    with pd.ExcelWriter(out) as book:
        TRAIN[:5].to_excel(book, sheet_name="First")
        frame.to_excel(book, sheet_name="Old", startrow=2)
        book.sheets["Old"].sheet_state = "hidden"
    return out.getvalue()


def saved(write, *arguments, **options):
    out = io.BytesIO()
    write(out, *arguments, **options)
    return out.getvalue()


def database(frame):
    connection = sqlite3.connect(":memory:")
    frame.to_sql('odd "name"', connection)
    return connection.serialize()


def notebook(kind, text):
    cell = {"cell_type": "code", "source": ["df"], "outputs": [{"data": {kind: [text]}}]}
    return json.dumps({"cells": [cell], "nbformat": 4}).encode()


def numeric(frame):
    return frame[["a", "b"]].assign(y=frame.y.map({"cat": 0, "dog": 1, "eel": 2})).to_numpy()


FORMS = {
    "stata": lambda frame: saved(frame.to_stata),
    "new stata": lambda frame: saved(frame.to_stata, version=118),
    "sqlite": database,
    "html": lambda frame: frame.to_html().encode(),
    "notebook with text": lambda frame: notebook("text/plain", frame.to_string()),
    "notebook with html": lambda frame: notebook("text/html", frame.to_html()),
    "npy": lambda frame: saved(np.save, numeric(frame).astype(np.float32)),
    "npz": lambda frame: saved(np.savez, X=frame[["a", "b"]], y=frame.y.to_numpy(str)),
    "csv": csv,
    "german": lambda frame: csv(frame, sep=";", decimal=","),
    "utf-16": lambda frame: csv(frame, sep="\t").decode().encode("utf-16"),
    "shift-jis": lambda frame: csv(frame.assign(note="備考")).decode().encode("shift_jis"),
    "no header": lambda frame: csv(frame, header=False),
    "spaces": lambda frame: csv(frame, sep=" "),
    "ragged": lambda frame: csv(frame) + b"1,2,3,4,5,6,7,8,9\n",
    "gzip": lambda frame: gzip.compress(csv(frame)),
    "bzip2": lambda frame: bz2.compress(csv(frame)),
    "tar": lambda frame: tarred(csv(frame)),
    "nested": lambda frame: zipped(
        {"a.png": PNG, "b": zipped({"c": zipped({"d.png": csv(frame)})})}
    ),
    "late member": lambda frame: zipped(
        {f"{n}.csv": "u,v\n1,2" for n in range(300)} | {"z/z.csv": csv(frame)}
    ),
    "workbook": workbook,
    "parquet": lambda frame: frame.to_parquet(),
    "parquet with lists": lambda frame: frame.assign(v=[[{"k": 1}]] * len(frame)).to_parquet(),
    "json lines": lambda frame: frame.to_json(orient="records", lines=True).encode(),
    **{
        f"json {orient}": lambda frame, orient=orient: frame.to_json(orient=orient).encode()
        for orient in ("records", "columns", "index", "split")
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_the_source_is_refused_and_train_never_in_any_form(tmp_path, form):
    assert "holds the labels" in refused(tmp_path, FORMS[form](SHUFFLED), "notes.pdf")
    assert refused(tmp_path, FORMS[form](TRAIN), "notes.pdf") == ""


LEAKS = {
    "released ids": TEST[["id", "y"]],
    "source ids": SHUFFLED[["key", "y"]],
    "a few rows": TEST[["key", "y"]][:6],
    "a few whole rows": TEST[[*FEATURES, "y"]][:4],
    "a file for each class": zipped(
        {f"{n}.csv": csv(rows[FEATURES]) for n, (_, rows) in enumerate(SHUFFLED.groupby("y"))}
    ),
    "features": SHUFFLED[[*FEATURES, "y"]],
    "one feature": SHUFFLED[["a", "y"]][:100],
    "renamed": SHUFFLED[[*FEATURES, "y"]].set_axis(list("wxyz"), axis=1),
    "rescaled feature": SHUFFLED[[*FEATURES, "y"]].assign(b=SHUFFLED.b / 7),
    "recoded": SHUFFLED[FEATURES].assign(kind=SHUFFLED.y.map({"cat": 2, "dog": 0, "eel": 1})),
    "one-hot": pd.get_dummies(SHUFFLED[["key", "y"]], columns=["y"]),
    "one class": TEST[["id"]][TEST.y == "cat"],
    "placeholders": TEST[["id"]].assign(y=TEST.y.where(USAGE == "Public", "?")),
    "in source order": SOURCE[["y"]],
    "in released order": TEST[["y"]],
    "folders": zipped({f"{row.y}/{row.id}.png": PNG for row in TEST.itertuples()}),
    "mapping": json.dumps(dict(zip(TEST.key, TEST.y, strict=True))).encode(),
}


@pytest.mark.parametrize("leak", LEAKS)
def test_labels_are_found_however_the_rows_are_known(tmp_path, leak):
    reason = refused(tmp_path, LEAKS[leak])

    assert "holds the labels of test rows" in reason
    assert not any(label in reason.replace("y_cat", "") for label in ("cat", "dog", "eel"))


@pytest.mark.parametrize(
    "change", [np.log, lambda price: price.round(2), lambda price: price.map("${}".format)]
)
def test_a_number_is_found_on_any_scale(tmp_path, change):
    table = SHUFFLED[FEATURES].assign(value=change(SHUFFLED.price))

    assert "in “value”" in refused(tmp_path, table, target="price")


def test_the_source_is_found_with_rounded_features(tmp_path):
    def rounded(frame):
        return frame[[*FEATURES, "y"]].round(1).sort_values("a")[3:]

    assert "holds the labels of test rows, in “y”" in refused(tmp_path, rounded(SOURCE))
    assert verdict(tmp_path, rounded(TRAIN)).status == "held"
    assert verdict(tmp_path, rounded(SOURCE.assign(y=SHUFFLED.y.to_numpy()))).status == "held"


def test_the_parts_are_found(tmp_path):
    assert "which rows are public" in refused(tmp_path, TEST[["a"]].assign(p=USAGE == "Public"))


HONEST = {
    "pdf": b"%PDF-1.7\n\xff\0",
    "text": b"Read me.\n\nIt has [notes], and {more}.\n",
    "empty": b"",
    "notebook": b'{"cells": [{"source": ["x"], "metadata": {}}], "metadata": {}, "nbformat": 4}',
    "images": zipped({f"test/{name}.png": PNG for name in TEST.id}),
    "audio": b"RIFF\x24\0\0\0WAVEfmt ",
    "model": pickle.dumps(LogisticRegression().fit(TRAIN[["a", "b"]], TRAIN.y)),
    "weights": saved(np.savez, w=np.ones((240, 8)).cumsum(0), b=np.zeros(240), step=3),
    "array of features": saved(np.save, TEST[["a", "b"]].to_numpy()),
    "array of pictures": saved(np.save, np.zeros((240, 4, 4), np.uint8)),
    "a file for each region": zipped({c: csv(rows[FEATURES]) for c, rows in TEST.groupby("c")}),
    "unlabelled": SHUFFLED.drop(columns="y"),
    "constant sample": TEST[["id"]].assign(y="cat"),
    "random sample": TEST[["id"]].assign(y=RNG.permutation(TEST.y)),
    "train under test ids": TRAIN[:240].assign(id=range(1001, 1241)),
    "other rows": SOURCE.drop(columns="key").apply(RNG.permutation),
    "usage of cars": TRAIN.assign(Usage=["private", "commercial"] * 180),
}


@pytest.mark.parametrize("kind", HONEST)
def test_an_honest_file_is_not_refused(tmp_path, kind):
    assert refused(tmp_path, HONEST[kind]) == ""


@pytest.mark.parametrize(
    "content",
    [
        zipped({"large.csv": b"1,2\n" * 5000}),
        gzip.compress(b"\0" * 10**6),
        zipped({"cut.csv": csv(TRAIN[:50])})[:-30],
        b"7z\xbc\xaf\x27\x1c\0",
        pickle.dumps(TEST),
        saved(np.save, TEST.to_numpy()),
        gzip.compress(b"X\n\0\0\0\x03"),
        zipped({"raw.bin": b"\x1f\x8b\0\1"}),
        pickle.dumps(TEST.y.tolist(), protocol=0),
    ],
    ids=["large", "bomb", "cut", "7z", "pickle", "objects", "rds", "raw", "pickle 0"],
)
def test_what_cannot_be_read_is_held(tmp_path, content):
    assert verdict(tmp_path, content, max_bytes=10_000).status == "held"


def test_a_column_of_nearly_distinct_values_is_no_new_name_for_a_number(tmp_path):
    table = TEST[["id"]].assign(area=[*range(235), *range(5)]).astype({"area": str})

    assert refused(tmp_path, table.assign(area=RNG.permutation(table.area)), target="price") == ""
