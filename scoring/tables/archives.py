"""Opening a file that may be compressed or in an archive, without unpacking more than the limit."""

import io
import os
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile
from typing import IO, Literal

from isal import igzip

from scoring.tables.compression import BZIP2_OR_XZ, decompressing
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import size, some
from scoring.tables.numpy_arrays import NUMPY
from scoring.tables.r_objects import is_r_data
from scoring.tables.table import Limits
from scoring.tables.tar_members import Tar, is_tar
from scoring.tables.unsupported_formats import FORMATS

Format = Literal["text", "parquet", "xlsx", "npy", "rds"]

_PARQUET = b"PAR1\x15"
GZIP = b"\x1f\x8b"
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old Excel file (xls) or a workbook with a password",
    b"%PDF-": "a PDF",
    b"7z\xbc\xaf": "a 7z archive",
    b"Rar!\x1a": "a RAR archive",
    b"\x28\xb5\x2f\xfd": "a Zstandard archive",
    b"ARROW1": "a Feather file",
    b"\x80\x04\x95": "a pickle",
    b"\x80\x05\x95": "a pickle",
    b"{\\rtf": "a rich text document",
    b"SQLite f": "an SQLite database",
    b"\x89HDF": "an HDF5 file",
    b"MATLAB 5": "a MATLAB file",
    b"$FL2@(#)": "an SPSS file",
    b"<stata_d": "a Stata file",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
}
_MOST_LAYERS = 2
_MOST_MEMBERS = 5_000
_DEFLATE_BEST_RATIO = 1_040
_QUICK_TO_COUNT = 2**29


@contextmanager
def unpacked(path: Path, limits: Limits) -> Iterator[tuple[Format, IO[bytes]]]:
    """The format of the one table in the file, and its bytes, known to be within the limit."""
    with ExitStack() as stack:
        stream: IO[bytes] = stack.enter_context(path.open("rb"))
        limits.check_bytes(os.fstat(stream.fileno()).st_size, unpacked=False)
        for layer in range(_MOST_LAYERS + 1):
            if is_tar(_start(stream)):
                stream = stack.enter_context(_only_file_in_tar(stream, limits))
            start = _start(stream)
            if BZIP2_OR_XZ.match(start):
                stream = stack.enter_context(_decompressed(stream, limits))
                continue
            if not start.startswith((GZIP, *_ZIP, _PARQUET)):
                yield _plain_format(start), stream
                return
            if layer:
                # These formats need to seek to their end, which is slow in a compressed stream.
                stream = io.BytesIO(stream.read(limits.bytes + 1))
                limits.check_bytes(len(stream.getvalue()))
            if start.startswith(_PARQUET):
                yield "parquet", stream
                return
            if start.startswith(GZIP):
                stream = stack.enter_context(_gunzipped(stream, limits))
                continue
            archive = stack.enter_context(_checked_zip(stream, limits))
            if "[Content_Types].xml" in archive.namelist():
                yield "xlsx", stream
                return
            stream = stack.enter_context(archive.open(_only_member(archive)))
        raise InvalidFile("The file is an archive inside other archives. Pack the table only once.")


def _start(stream: IO[bytes]) -> bytes:
    start = stream.read(512)
    stream.seek(0)
    return start


def _plain_format(start: bytes) -> Format:
    if start.startswith(NUMPY):
        return "npy"
    if is_r_data(start):
        return "rds"
    for signature, what in _OTHER_FORMATS.items():
        if start.startswith(signature):
            raise InvalidFile(f"The file is {what}, which cannot be read. {FORMATS}")
    return "text"


@contextmanager
def _copied(blocks: Iterable[bytes], limits: Limits) -> Iterator[IO[bytes]]:
    with TemporaryFile() as copy:
        for block in blocks:
            limits.check_bytes(copy.tell() + len(block))
            copy.write(block)
        copy.seek(0)
        yield copy


@contextmanager
def _decompressed(stream: IO[bytes], limits: Limits) -> Iterator[IO[bytes]]:
    """The content of bzip2 or xz, which is too slow to unpack once more for counting."""
    with ExitStack() as stack:
        content = stack.enter_context(decompressing(stream))
        blocks = iter(partial(content.read, 2**20), b"")
        yield content if limits.first else stack.enter_context(_copied(blocks, limits))


@contextmanager
def _only_file_in_tar(stream: IO[bytes], limits: Limits) -> Iterator[IO[bytes]]:
    tar, names = Tar(stream, room=limits.bytes), []
    with ExitStack() as stack:
        for count, member in enumerate(tar.members()):
            if count > _MOST_MEMBERS:
                raise InvalidFile("The tar holds thousands of files. Put only the table in it.")
            if member.isfile() and not _is_clutter(member.name):
                names.append(member.name)
                if len(names) == 1:
                    copy = stack.enter_context(_copied(tar.blocks(), limits))
        _require_one(names, "tar")
        yield copy


def _gunzipped(stream: IO[bytes], limits: Limits) -> IO[bytes]:
    packed_size = stream.seek(-4, os.SEEK_END) + 4
    stated_size = int.from_bytes(stream.read(4), "little")
    stream.seek(0)
    # Several times faster than zlib, which takes over two seconds to reach the limit for a table.
    content: IO[bytes] = igzip.open(stream)  # type: ignore[no-untyped-call]
    # The size in the gzip trailer saves counting, but it wraps at 4 GB and is arbitrary in a
    # truncated file.
    if _QUICK_TO_COUNT < limits.bytes < stated_size <= packed_size * _DEFLATE_BEST_RATIO:
        raise InvalidFile(
            f"The file is too large: unpacked, it is over the limit of {size(limits.bytes)}. "
            "If it should be smaller than that, it was cut off: pack and send it again."
        )
    if limits.first is None and packed_size * _DEFLATE_BEST_RATIO > limits.bytes:
        total = 0
        while block := content.read(2**18):
            total += len(block)
            limits.check_bytes(total)
        content.seek(0)
    return content


def _checked_zip(stream: IO[bytes], limits: Limits) -> zipfile.ZipFile:
    # Listing millions of members would itself take gigabytes, so their headers are counted first.
    stream.seek(max(0, stream.seek(0, os.SEEK_END) - 2**24))
    if stream.read().count(b"PK\x01\x02") > _MOST_MEMBERS:
        raise InvalidFile("The zip holds thousands of files. Put only the table in it.")
    archive = zipfile.ZipFile(stream)
    members = archive.infolist()
    # zipfile yields no more than a member's stated size, so a false one gains nothing.
    limits.check_bytes(sum(member.file_size for member in members))
    if any(member.flag_bits & 1 for member in members):
        raise InvalidFile("The zip has a password. Zip the table without one.")
    if {member.compress_type for member in members} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        raise InvalidFile("The zip uses an unusual compression. Zip it with the usual Deflate.")
    return archive


def _only_member(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    names = archive.namelist()
    if "mimetype" in names or "Index/Document.iwa" in names:
        raise InvalidFile(f"The file is an OpenDocument or Numbers document. {FORMATS}")
    members = [member for member in archive.infolist() if not _is_clutter(member.filename)]
    _require_one([member.filename for member in members], "zip")
    return members[0]


def _require_one(names: list[str], archive: str) -> None:
    if not names:
        raise InvalidFile(f"The {archive} is empty. Put the table in it.")
    if len(names) > 1:
        raise InvalidFile(
            f"The {archive} holds {len(names):,} files: {some(names)}. Put only one in it."
        )


def _is_clutter(name: str) -> bool:
    """Whether a member is a folder, or a file that macOS or Windows adds on its own."""
    path = PurePosixPath(name.replace("\\", "/"))
    return (
        name.endswith(("/", "\\"))
        or "__MACOSX" in path.parts
        or path.name.startswith("._")
        or path.name in (".DS_Store", "Thumbs.db", "desktop.ini")
    )
