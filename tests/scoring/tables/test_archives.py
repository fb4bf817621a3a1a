import gzip
import io
import tarfile
import zipfile

import pytest

from scoring import InvalidFile
from scoring.tables import preview, read_table
from tests.scoring.saving import refusal, save, zipped

SMALL = b"a,b\n1,2\n"
LARGE = b"a,b\n" + b"1,2\n" * 50_000


@pytest.mark.parametrize(
    "content",
    [
        LARGE,
        gzip.compress(LARGE),
        gzip.compress(LARGE) + gzip.compress(b"1,2\n"),
        zipped({"a.csv": LARGE}),
        zipped({"a.csv.gz": gzip.compress(LARGE)}),
    ],
    ids=["plain", "gzip", "gzip-that-understates", "zip", "gzip-in-zip"],
)
@pytest.mark.parametrize("read", [read_table, preview])
def test_the_limit_counts_unpacked_bytes(tmp_path, content, read):
    path = save(tmp_path, content)

    assert "limit of 100 KB" in refusal(read, path, max_bytes=100 * 1024)
    assert read(path, max_bytes=len(LARGE) + 4).cells.column_names == ["a", "b"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: zipped({"a.csv": SMALL, "b.csv": SMALL}), "2 files: “a.csv” and “b.csv”"),
        (lambda: zipped({}), "empty"),
        (lambda: zipped({"a.csv": SMALL}, zipfile.ZIP_BZIP2), "unusual compression"),
        (lambda: zipped({str(n): "" for n in range(5001)}), "thousands of files"),
        (lambda: zipped({"mimetype": "x", "content.xml": "x"}), "OpenDocument"),
        (lambda: gzip.compress(gzip.compress(gzip.compress(SMALL))), "only once"),
        (lambda: b"a,b\n1," + b"2" * 5 * 2**20, "longer than 4 MB"),
        (lambda: b"a," * 20_000 + b"a\n", "20,001 columns"),
    ],
)
def test_an_unusable_archive_or_shape_is_refused_with_the_cause(tmp_path, content, cause):
    assert cause in refusal(read_table, save(tmp_path, content()))


@pytest.mark.parametrize("form", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
@pytest.mark.parametrize("mode", ["w", "w:gz"])
def test_a_tar_of_one_picture_is_no_table(tmp_path, mode, form):
    with tarfile.open(tmp_path / "pictures", mode, format=form) as tar:
        member = tarfile.TarInfo("cat/1.jpg")
        member.size = 4
        tar.addfile(member, io.BytesIO(b"\xff\xd8\xff\x81"))

    with pytest.raises(InvalidFile, match="an image"):
        preview(tmp_path / "pictures", max_bytes=2**20)
