"""Opening a file that may be gzipped or zipped, without unpacking more than the limit."""

import io
import os
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Literal

from isal import igzip

from scoring.tables.errors import InvalidFile
from scoring.tables.messages import size, some
from scoring.tables.table import Limits
from scoring.tables.unsupported_formats import FORMATS, refuse_aligned_texts

Format = Literal["text", "parquet", "xlsx"]

_PARQUET = b"PAR1\x15"
_GZIP = b"\x1f\x8b"
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old Excel file (xls) or a workbook with a password",
    b"%PDF-": "a PDF",
    b"7z\xbc\xaf": "a 7z archive",
    b"Rar!\x1a": "a RAR archive",
    b"\xfd7zXZ": "an xz archive",
    b"\x28\xb5\x2f\xfd": "a Zstandard archive",
    b"\x93NUMPY": "a NumPy array",
    b"ARROW1": "a Feather file",
    b"\x80\x04\x95": "a pickle",
    b"\x80\x05\x95": "a pickle",
    b"{\\rtf": "a rich text document",
    b"BZh91AY&": "a bzip2 archive",
    b"SQLite f": "an SQLite database",
    b"\x89HDF": "an HDF5 file",
    b"MATLAB 5": "a MATLAB file",
    b"$FL2@(#)": "an SPSS file",
    b"<stata_d": "a Stata file",
    b"RDX3\n": "an R data file",
    b"X\n\0\0\0": "an R data file",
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
            start = stream.read(512)
            stream.seek(0)
            if not start.startswith((_GZIP, *_ZIP, _PARQUET)):
                _refuse_other_formats(start)
                yield "text", stream
                return
            if layer:
                # These formats need to seek to their end, which is slow in a compressed stream.
                stream = io.BytesIO(stream.read(limits.bytes + 1))
                limits.check_bytes(len(stream.getvalue()))
            if start.startswith(_PARQUET):
                yield "parquet", stream
                return
            if start.startswith(_GZIP):
                stream = stack.enter_context(_gunzipped(stream, limits))
                continue
            archive = stack.enter_context(_checked_zip(stream, limits))
            if "[Content_Types].xml" in archive.namelist():
                yield "xlsx", stream
                return
            stream = stack.enter_context(archive.open(_only_member(archive)))
        raise InvalidFile("The file is an archive inside other archives. Pack the table only once.")


def _refuse_other_formats(start: bytes) -> None:
    if start.startswith((b"ustar\0", b"ustar  \0"), 257):
        raise InvalidFile(
            "The file is a tar archive, which cannot be read. Unpack it, and put its files into a "
            "zip instead."
        )
    for signature, what in _OTHER_FORMATS.items():
        if start.startswith(signature):
            raise InvalidFile(f"The file is {what}, which cannot be read. {FORMATS}")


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
    if not members:
        raise InvalidFile("The zip is empty. Put the table in it.")
    if len(members) > 1:
        refuse_aligned_texts([member.filename for member in members])
        found = some([member.filename for member in members])
        raise InvalidFile(f"The zip holds {len(members):,} files: {found}. Put only one in it.")
    return members[0]


def _is_clutter(name: str) -> bool:
    """Whether a member is a folder, or a file that macOS or Windows adds on its own."""
    path = PurePosixPath(name.replace("\\", "/"))
    return (
        name.endswith(("/", "\\"))
        or "__MACOSX" in path.parts
        or path.name.startswith("._")
        or path.name in (".DS_Store", "Thumbs.db", "desktop.ini")
    )
