"""The gate on pickles, R files and structured arrays."""

import itertools
import pickle

import numpy as np
import pytest

from scoring.tables import r_objects
from scoring.tables.r_objects import RObject, Type, character
from tests.scoring.r_files import data_frame, rds, vector
from tests.scoring.test_gate import FEATURES, TEST, TRAIN, saved, verdict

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
