"""Opening an upload or a submission: tars, compressed files and their limits."""

import bz2
import gzip
import io
import lzma
import struct
import tarfile

import pyarrow as pa
import pytest

from scoring import Checker, InvalidFile
from scoring.formats.opening import opened
from scoring.metrics import Params
from scoring.tables import Table, compression, numpy_arrays, read_table
from scoring.tasks.labels import task_for
from tests.scoring.saving import zipped
from tests.scoring.sources import texts

LIMIT = 2**20
TABLE = b"id,y\n1,a\n2,b\n"
END = bytes(2 * tarfile.BLOCKSIZE)
PACKINGS = {"plain": bytes, "gzip": gzip.compress, "bzip2": bz2.compress, "xz": lzma.compress}
packings = pytest.mark.parametrize("pack", PACKINGS.values(), ids=PACKINGS)


def member(name, content=b"", form=tarfile.GNU_FORMAT, encoding="utf-8", **fields):
    info = tarfile.TarInfo(name)
    for field, value in {"size": len(content), **fields}.items():
        setattr(info, field, value)
    return info.tobuf(form, encoding) + content + bytes(-len(content) % tarfile.BLOCKSIZE)


def contents(folder, content, **options):
    with opened(texts.saved(folder, content), max_bytes=LIMIT, **options) as files:
        return files and {path: files.content(n) for n, path in enumerate(files.paths)}


def checker(metric="exact_match", cell="a", **options):
    cells = pa.table({"id": ["1", "2"], "y": [cell] * 2})
    options = {"params": Params(), **options}
    task = task_for(Table(cells), id_column="id", targets=["y"], metric=metric, **options)
    return Checker(task, pa.array(["1", "2"]))


@packings
def test_a_single_file_is_unpacked_by_its_content(tmp_path, pack):
    assert contents(tmp_path, pack(TABLE)) == {"": TABLE}


def test_a_text_may_start_like_bzip2(tmp_path):
    assert contents(tmp_path, b"BZh,y\n1,2\n") == {"": b"BZh,y\n1,2\n"}


@packings
def test_a_single_file_stays_within_the_limit(tmp_path, pack):
    path = texts.saved(tmp_path, pack(b"a\n" * LIMIT))

    with pytest.raises(InvalidFile, match="too large"):
        contents(tmp_path, path.read_bytes()) or read_table(path, max_bytes=LIMIT)


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_a_single_file_that_was_cut_off_is_refused(tmp_path, pack):
    path = texts.saved(tmp_path, pack(TABLE * 50_000)[:-5])

    with pytest.raises(InvalidFile, match="damaged"):
        contents(tmp_path, path.read_bytes()) or read_table(path)


@pytest.mark.parametrize("pack", [bz2.compress, lzma.compress])
def test_a_file_may_be_packed_in_some_pieces_but_not_in_countless(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(compression, "MOST_STREAMS", 10)
    assert contents(tmp_path, pack(TABLE) * 5) == {"": TABLE * 5}

    with pytest.raises(InvalidFile, match="too many pieces"):
        checker().read(texts.saved(tmp_path, pack(TABLE) + pack(b"") * 20))


@packings
@pytest.mark.parametrize("form", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT, tarfile.USTAR_FORMAT])
def test_a_tar_gives_its_files_without_folders_and_clutter(tmp_path, pack, form):
    files = {f"{'d' * 120}/é.txt": b"x" * 512, "b/empty": b"", "b/c": b"y" * 700}
    tar = tarfile.TarInfo.create_pax_global_header({"comment": "From git archive."})
    tar += member("./b", type=tarfile.DIRTYPE, size=4096) + member("b/._c", b"x")
    tar += b"".join(member(f"./{name}", content, form) for name, content in files.items())

    assert contents(tmp_path, pack(tar + END)) == files


def test_the_names_in_a_tar_may_have_the_named_encoding(tmp_path):
    tar = member("кот", b"x", encoding="cp1251") + END

    assert contents(tmp_path, tar, encoding="cp1251") == {"кот": b"x"}


FAULTY_TARS = {
    "symbolic link": (member("b", type=tarfile.SYMTYPE, linkname="a"), "“b” in the tar is a link"),
    "hard link": (member("b", type=tarfile.LNKTYPE, linkname="a"), "“b” in the tar is a link"),
    "twice": (member("./a", b"y"), "is there twice"),
    "leads out": (member("../b", b"y"), "lead out"),
    "absolute": (member("/b", b"y"), "lead out"),
    "negative size": (member(".b", size=-512), "damaged"),
    "stated size": (member(".b", size=2**40), "over the limit of 2 MB"),
    "many headers": (member("d", type=tarfile.DIRTYPE) * 5_000, "over the limit of 2 MB"),
    "long name": (member("b" * 5_000), "very long name"),
    "long header": (member("b", form=tarfile.PAX_FORMAT, uname="1" * 2**19), "very long"),
    "chain of headers": (member("b", b"c", type=tarfile.GNUTYPE_LONGNAME) * 9, "damaged"),
    "sparse": (member("b", type=tarfile.GNUTYPE_SPARSE), "sparse"),
    "wrong checksum": (b"c" + member("b")[1:], "damaged"),
}


@pytest.mark.parametrize(("rest", "problem"), FAULTY_TARS.values(), ids=FAULTY_TARS)
def test_a_faulty_tar_is_refused(tmp_path, rest, problem):
    with pytest.raises(InvalidFile, match=problem):
        contents(tmp_path, gzip.compress(member("a", b"x") + rest + END))


@pytest.mark.parametrize("length", [512, 520, 1024, 1200])
def test_a_tar_that_was_cut_off_is_refused(tmp_path, length):
    tar = (member("a.csv", TABLE) + END)[:length]

    with pytest.raises(InvalidFile, match="incomplete"):
        contents(tmp_path, tar)
    with pytest.raises(InvalidFile, match="incomplete"):
        read_table(texts.saved(tmp_path, tar))


def test_the_checksum_of_a_gzipped_tar_is_checked(tmp_path):
    packed = gzip.compress(member("a", b"x" * 100_000) + END * 300, compresslevel=0)

    with pytest.raises(InvalidFile, match="damaged"):
        contents(tmp_path, packed.replace(b"xxx", b"xyx", 1))


def test_a_submitted_tar_has_only_as_many_members_as_its_task_could_need(tmp_path):
    tar = member("a.csv", TABLE) + member("d", type=tarfile.DIRTYPE) * 6_000 + END

    with pytest.raises(InvalidFile, match="over 5,000 files"):
        checker().read(texts.saved(tmp_path, tar))


def integers(*values):
    return struct.pack(f">{len(values)}i", *values)


def named(name):
    return integers(1026, 1, 9, len(name)) + name


R_BOMBS = {
    "long name": (named(b"a" * 20_000) + integers(254, 254), "damaged"),
    "repeated name": (named(b"a" * 9_000) + integers(254, *[1026, 511, 254] * 200, 254), "large"),
    "many classes": (
        integers(525, 2, 1, 1) + named(b"class") + integers(16, 200, *[9, 0] * 200, 254),
        "damaged",
    ),
}


@pytest.mark.parametrize(("content", "problem"), R_BOMBS.values(), ids=R_BOMBS)
def test_an_r_file_cannot_multiply_its_names(tmp_path, content, problem):
    path = texts.saved(tmp_path, b"X\n" + integers(2, 0x030500, 0x020300) + content)

    with pytest.raises(InvalidFile, match=problem):
        checker().read(path, max_bytes=LIMIT)


def test_lines_may_start_like_an_object_of_answers(tmp_path):
    lines = checker(lines=True).read(texts.saved(tmp_path, '{"a": 1\nb\n'))
    table = checker().read(texts.saved(tmp_path, 'id,y\n1,"{""a"": 1"\n2,b\n'))

    assert (lines == table).all()


def test_a_table_may_start_like_coco(tmp_path):
    boxes = checker("map_boxes", "1 1 5 5", params=Params(box_format="xyxy"))
    rows = "".join(f'{{"info": "", "id": {n}, "y": "0.5 1 1 5 5"}}\n' for n in (1, 2))

    assert len(boxes.read(texts.saved(tmp_path, rows))) == 2


def example(form, seed):
    if form == "CoNLL":
        return texts.as_conll(texts.tagged(4, seed))
    return "".join(f"{n} 0 {seed + n} {seed}\n" for n in range(9))


@pytest.mark.parametrize("form", ["CoNLL", "qrels"])
@pytest.mark.parametrize("has_table", [False, True])
def test_examples_that_look_like_another_form_are_split_by_the_plan(tmp_path, form, has_table):
    labels = {f"{'ab'[n % 2]}/{n}.txt": "ab"[n % 2] for n in range(20)}
    files = {path: example(form, seed) for seed, path in enumerate(labels)}
    if has_table:
        files["all.csv"] = "path,label\n" + "".join(f"{p},{c}\n" for p, c in labels.items())

    texts.made(tmp_path, zipped(files), "label", "accuracy")

    assert {*texts.table(tmp_path, "train").label} == {"a", "b"}


def test_a_corpus_in_folders_is_not_taken_for_classes_when_it_is_faulty(tmp_path):
    files = {f"{'ab'[n % 2]}/{n}.conll": example("CoNLL", n) for n in range(8)}

    with pytest.raises(InvalidFile, match="columns"):
        texts.made(tmp_path, files | {"b/9.conll": "a O\nb O\n\nc O\n"}, "tags", "span_f1")


def test_an_overlong_header_of_an_array_is_not_read():
    stream = io.BytesIO(b"\x93NUMPY\2\0\xff\xff\xff\xff" + b" " * LIMIT)

    with pytest.raises(InvalidFile, match="damaged"):
        numpy_arrays.read_header(stream)

    assert stream.tell() < 100
