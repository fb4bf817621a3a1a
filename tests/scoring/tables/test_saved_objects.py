import bz2
import gzip
import io
import lzma
import struct
import tarfile

import numpy as np
import pandas as pd
import pytest

from scoring import InvalidFile
from scoring.tables import preview, read_table
from scoring.tables.r_objects import RObject, Type, character, saved
from tests.scoring.r_files import data_frame, matrix, rds, vector
from tests.scoring.saving import refusal, save, zipped

FRAME = pd.DataFrame(
    {
        "n": [1, 2, 3],
        "x": [0.1, np.nan, 3.0],
        "kind": pd.Categorical(["é", None, "b"], ["b", "c", "é"]),
        "note": ["a, b", None, "NA"],
        "day": pd.to_datetime(["2020-02-29", None, "1969-12-31"]),
        "ok": [True, False, True],
    }
)
CELLS = {
    "n": ["1", "2", "3"],
    "x": ["0.1", "", "3"],
    "kind": ["é", "", "b"],
    "note": ["a, b", "", "NA"],
    "day": ["2020-02-29", "", "1969-12-31"],
    "ok": ["TRUE", "FALSE", "TRUE"],
}


def npy(array):
    out = io.BytesIO()
    np.save(out, array)
    return out.getvalue()


def tarred(members, mode="w:gz"):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode=mode) as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return out.getvalue()


def cells(folder, content, **options):
    return read_table(save(folder, content), **options).cells.to_pydict()


def sequence(count):
    """R's short form of 1:count."""

    def symbol(name):
        return struct.pack(">4i", 2, 1, 9, len(name)) + name

    info = symbol(b"compact_intseq") + symbol(b"base") + struct.pack(">5i", 2, 13, 1, 13, 254)
    start = b"X\n" + struct.pack(">4i", 3, 0, 0, 5) + b"UTF-8" + struct.pack(">i", 238)
    return start + info + struct.pack(">2i3di", 14, 3, count, 1, 1, 254)


PACKINGS = {
    "plain": bytes,
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zip": lambda content: zipped({"d/a.rds": gzip.compress(content), "__MACOSX/._a": "x"}),
    "tar": lambda content: tarred({"d/a.rds": gzip.compress(content), "d/._a": b"x"}),
}


@pytest.mark.parametrize("packing", PACKINGS)
def test_a_data_frame_is_a_table_however_it_is_packed(tmp_path, packing):
    assert cells(tmp_path, PACKINGS[packing](gzip.decompress(rds(FRAME)))) == CELLS


@pytest.mark.parametrize("mode", ["w", "w:gz", "w:bz2", "w:xz"])
def test_a_tar_is_read_if_it_has_one_table(tmp_path, mode):
    one = {"d/a.csv": b"x,y\n1,2\n"}

    assert cells(tmp_path, tarred(one, mode)) == {"x": ["1"], "y": ["2"]}
    assert "tar holds 2 files" in refusal(cells, tmp_path, tarred(one | {"b": b"x"}, mode))


def test_row_names_are_a_saved_index(tmp_path):
    table = read_table(save(tmp_path, rds(FRAME[["n"]], ["p", "q", "r"])))

    assert table.unnamed == ("row_index",)
    assert table.cells["row_index"].to_pylist() == ["p", "q", "r"]


def test_times_keep_their_zone(tmp_path):
    times = vector([0.0, 1.5], tzone=character(["Asia/Tokyo"]), **{"class": character(["POSIXct"])})

    assert cells(tmp_path, saved(times))["V1"][0] == "1970-01-01 09:00:00+0900"


def test_matrices_and_short_sequences_are_read(tmp_path):
    named = saved(matrix(np.array([[1, 2], [3, 4]]), ["a", "b"]))

    assert cells(tmp_path, named) == {"a": ["1", "3"], "b": ["2", "4"]}
    assert cells(tmp_path, sequence(3)) == {"V1": ["1", "2", "3"]}


@pytest.mark.parametrize("dtype", ["<f4", ">f8", "f2"])
@pytest.mark.parametrize("order", "CF")
def test_a_matrix_has_numbered_columns(tmp_path, dtype, order):
    path = save(tmp_path, npy(np.array([[0.5, 1], [np.nan, 2]], dtype, order=order)))

    assert read_table(path).cells.to_pydict() == {"0": ["0.5", ""], "1": ["1", "2"]}
    assert preview(path, rows=1).cells.to_pydict() == {"0": ["0.5"], "1": ["1"]}


@pytest.mark.filterwarnings("ignore:Stored array in format 3.0")
def test_a_structured_array_has_named_columns(tmp_path):
    fields = [("名", "U3"), ("code", "S2"), ("day", "M8[D]"), ("ok", "?")]
    content = npy(np.array([("é", b"ab", "2020-01-02", True)], fields))

    found = cells(tmp_path, content)

    assert found == {"名": ["é"], "code": ["ab"], "day": ["2020-01-02"], "ok": ["True"]}


NESTED = data_frame(FRAME[["n"]])
NESTED.values[0] = RObject(Type.LIST, [vector([1])] * 3)
REFUSED = {
    "Python objects": npy(np.array([{}, {}])),
    "array of 2 × 3 × 4": npy(np.zeros((2, 3, 4))),
    "not Unicode": npy(np.array([0x130000], "<u4")).replace(b"<u4", b"<U1"),
    "complex128": npy(np.zeros((2, 2), complex)),
    "goes on after its array": npy(np.eye(2)) * 2,
    "a list of “a”": saved(RObject(Type.LIST, [vector([1])], {"names": character(["a"])})),
    "“n” holds lists": saved(NESTED),
    "ascii = TRUE": b"A\n3\n263169\n197888\n5\nUTF-8\n",
    "a model, a function": b"X\n" + struct.pack(">4i", 2, 0, 0, 3),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_is_no_table_is_named(tmp_path, cause):
    assert cause in refusal(cells, tmp_path, REFUSED[cause])


SMALL_BUT_HUGE = {
    "sequence": sequence(2e9),
    "factor": saved(vector(pd.Categorical(["x" * 10_000] * 1000))),
    "xz": lzma.compress(b"1,2\n" * 10**6, preset=0),
    "shape": npy(np.zeros((2, 2))).replace(b"(2, 2), }      ", b"(2222222, 2), }"),
}


@pytest.mark.parametrize("name", SMALL_BUT_HUGE)
def test_a_small_file_cannot_grow_past_the_limit(tmp_path, name):
    assert "too large" in refusal(cells, tmp_path, SMALL_BUT_HUGE[name], max_bytes=10**6)


@pytest.mark.parametrize("content", [gzip.decompress(rds(FRAME)), npy(np.eye(3))], ids=["r", "np"])
def test_a_file_that_is_cut_off_is_refused(tmp_path, content):
    for length in range(12, len(content), 7):
        with pytest.raises(InvalidFile, match="damaged"):
            cells(tmp_path, content[:length])
