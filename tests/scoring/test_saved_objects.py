"""The gate on pickles, R files and structured arrays."""

import gzip
import io
import itertools
import pickle

import numpy as np
import pytest

from scoring.leaks.gate import Hidden, judge
from scoring.tables import Table, r_objects
from scoring.tables.r_objects import RObject, Type, character
from scoring.tasks.composite_ids import with_joined_ids
from tests.scoring.r_files import data_frame, rds, vector
from tests.scoring.test_gate import FEATURES, TEST, TRAIN, USAGE, cells, csv, saved, verdict, zipped

WORDS = ["cat", "2024", *map("".join, itertools.product("abcdefghijk", repeat=3))]
LABELS = TEST.y.tolist()


def structured(frame):
    texts = {name: "U8" for name in frame if frame[name].dtype.kind not in "if"}
    return saved(np.save, frame.to_records(index=False, column_dtypes=texts))


RELEASED = {
    "objects": saved(np.save, np.array(WORDS, object)),
    "texts": saved(np.save, np.array(WORDS)),
    **{f"pickle {protocol}": pickle.dumps(WORDS, protocol) for protocol in (2, 3, 4, 5)},
    "dict": pickle.dumps({word: place for place, word in enumerate(WORDS)}),
    "R words": r_objects.saved(character(WORDS)),
    "R train": rds(TRAIN.astype({"y": "category"})),
    "R test": rds(TEST[["id", *FEATURES]]),
    "structured train": structured(TRAIN),
}
REFUSED = {
    "list": pickle.dumps(LABELS),
    "objects": saved(np.save, np.array(LABELS, object)),
    "dict": pickle.dumps(dict(zip(TEST.id[::-1], LABELS[::-1], strict=True))),
    "beside words": pickle.dumps({"words": WORDS, "y": LABELS}),
    "second pickle": pickle.dumps(WORDS) + pickle.dumps(LABELS),
    "one class among words": pickle.dumps([*TEST.key[TEST.y == "cat"], *WORDS]),
    "R frame": rds(TEST[::-1]),
    "R factor": r_objects.saved(vector(TEST.y.astype("category"))),
    "R list": r_objects.saved(RObject(Type.LIST, [data_frame(TRAIN), data_frame(TEST)])),
    "R row names": rds(TEST[FEATURES], LABELS),
    "structured": structured(TEST[::-1]),
}
HELD = {
    "words and bytes": pickle.dumps([WORDS, (TEST.y == "cat").to_numpy()]),
    "words with numbers": pickle.dumps({word: len(word) % 2 for word in WORDS}),
    "a word for each row": pickle.dumps(WORDS[2:242]),
    "words and more": pickle.dumps(WORDS) + b"\xff" * 240,
    "ids": pickle.dumps(TEST.key[:150].tolist()),
    "R attribute": rds(TEST[FEATURES], answers=character(LABELS)),
    "R attribute in a code": rds(TRAIN, cats=RObject(Type.LOGICAL, TEST.y == "cat")),
    "R levels of no factor": rds(TEST[FEATURES], levels=character(LABELS)),
    "words and a second array": RELEASED["texts"] + saved(np.save, np.array(LABELS)),
    "train and a second array": structured(TRAIN) + saved(np.save, np.array(LABELS)),
    "a view without the labels": saved(np.save, np.load(io.BytesIO(structured(TEST)))[FEATURES]),
    "a long text repeated": pickle.dumps(["a" * 2**20] * 10_000),
}


@pytest.mark.parametrize(
    ("content", "status"),
    [
        pytest.param(content, status, id=f"{status}: {name}")
        for status, files in {"released": RELEASED, "refused": REFUSED, "held": HELD}.items()
        for name, content in files.items()
    ],
)
def test_a_saved_object_is_judged_by_what_it_holds(tmp_path, monkeypatch, content, status):
    for name in ("load", "loads", "Unpickler"):
        monkeypatch.delattr(pickle, name)

    assert verdict(tmp_path, content).status == status


def test_a_vocabulary_is_held_where_the_labels_are_texts(tmp_path, monkeypatch):
    monkeypatch.setattr("tests.scoring.test_gate.TEST", TEST.assign(y=WORDS[2:242]))

    assert verdict(tmp_path, pickle.dumps(WORDS[122:])).status == "held"


@pytest.mark.parametrize("name", ["notes.json", "notes.JSON.gz"])
def test_a_packed_file_is_data_by_the_suffix_that_it_has_unpacked(tmp_path, name):
    content = gzip.compress(b'{"best": "the first"}')

    assert verdict(tmp_path, content, name).status == "held"
    assert verdict(tmp_path, content, "notes.txt.gz").status == "released"


def test_the_inventory_leaves_out_the_id_that_joins_a_key(tmp_path):
    key = ("id", "b")
    solution = with_joined_ids(Table(cells(TEST[[*key, "y"]].assign(Usage=USAGE))), key).cells
    (joined,) = {*solution.column_names} - {*key, "y", "Usage"}
    hidden = Hidden(solution, joined, ["y"], np.ones(240, bool), test=cells(TEST[["a"]]), key=key)
    (tmp_path / "file").write_bytes(csv(TEST[[*key, "a"]]))

    (line,) = judge("test.csv", tmp_path / "file", hidden).inventory

    assert "240 rows and 3 columns" in line
    assert joined not in line


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("width", [2, 200])
def test_an_array_in_a_zip_is_searched_whether_it_fits_in_memory_or_not(tmp_path, order, width):
    array = np.array([["x"] * (width - 1) + [label] for label in LABELS], "U8", order=order)

    assert verdict(tmp_path, zipped({"a.npy": saved(np.save, array)})).status == "refused"


def test_a_small_array_is_read_without_a_temporary_file(tmp_path, monkeypatch):
    monkeypatch.delattr("scoring.leaks.gate.members.NamedTemporaryFile")
    array = saved(np.save, np.array(LABELS))

    assert verdict(tmp_path, zipped({"a.npy": array})).status == "refused"
    assert "damaged" in verdict(tmp_path, zipped({"a.npy": array[:-9]})).reasons[0]
