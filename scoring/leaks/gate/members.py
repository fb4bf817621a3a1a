"""Unpacks a file through every layer of archives. Formats are detected from bytes, not names."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from tempfile import NamedTemporaryFile
from typing import IO, Any

import pyarrow as pa

from scoring.tables.errors import InvalidFile, refusing_damage
from scoring.tables.messages import size

MOST_LAYERS = 8
# The total unpacked from one file may be this many times the size limit for a table.
MOST_GROWTH = 10
# Up to this size, a member stays in memory.
SMALL_BYTES = 2**20
DAMAGED = "is damaged, or has a password"
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_ZIP_END_BYTES = 22
_COMPRESSED: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda stream: pa.input_stream(stream, compression="zstd"),
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
}
# The signatures of files that macOS adds to an archive: AppleDouble and .DS_Store.
_MACOS = (b"\0\x05\x16\x07", b"\0\0\0\x01Bud1")
_OFFICE = {"[Content_Types].xml", "META-INF/manifest.xml"}

Trail = tuple[str, ...]
"""A path through archives: the attached file's name, each member's name, and any sheet's title."""
Fingerprint = tuple[int, int]
"""The size and CRC-32 of some bytes, as a zip records them."""
Place = tuple[Trail, Fingerprint]


@dataclass(frozen=True)
class Member:
    """A file inside an attachment. Its bytes are readable until the next member is fetched."""

    trail: Trail
    fingerprint: Fingerprint = (0, 0)
    start: bytes = b""
    """Its first bytes, which are all of a small member."""
    stored: Path | None = None
    time: str = ""
    comment: str = ""
    owner: str = ""
    is_office: bool = False
    unread: str = ""
    """Why it cannot be opened."""

    def open(self) -> IO[bytes]:
        return self.stored.open("rb") if self.stored else io.BytesIO(self.start)

    @contextmanager
    def path(self) -> Iterator[Path]:
        if self.stored:
            yield self.stored
            return
        with NamedTemporaryFile() as copy:
            copy.write(self.start)
            copy.flush()
            yield Path(copy.name)

    @classmethod
    def from_bytes(cls, trail: Trail, content: bytes) -> "Member":
        return cls(trail, (len(content), zlib.crc32(content)), content)


Entry = tuple[Member, IO[bytes]]
"""A member as its archive describes it, and its bytes."""


class _TooLarge(MemoryError):
    """Stops unpacking the whole file. As a MemoryError, it passes through `refusing_damage`."""


class Unpacker:
    def __init__(self, max_bytes: int) -> None:
        self._limit = self._room = MOST_GROWTH * max_bytes

    def file(self, name: str, path: Path) -> Iterator[Member]:
        checksum = 0
        with path.open("rb") as stream:
            start = stream.read(SMALL_BYTES)
            stream.seek(0)
            while block := stream.read(SMALL_BYTES):
                checksum = zlib.crc32(block, checksum)
        return self.within(Member((name,), (path.stat().st_size, checksum), start, path))

    def within(self, member: Member) -> Iterator[Member]:
        """The member itself, or all that is packed in it."""
        try:
            yield from self._layers(member, 0)
        except _TooLarge:
            yield Member(member.trail, unread=f"unpacks to over {size(self._limit)}")

    def _layers(self, member: Member, layer: int) -> Iterator[Member]:
        if len(member.trail) > 1 and member.start.startswith(_MACOS):
            return
        if not (entries := _entry_reader(member.start)):
            yield member
        elif max(layer, len(member.trail)) > MOST_LAYERS:
            yield replace(member, unread="lies inside too many archives")
        else:
            try:
                with refusing_damage(), member.open() as packed:
                    if entries is _zip_entries:
                        is_office, has_more = _inspect_zip(packed)
                        if has_more:
                            yield replace(member, unread="has data before or after its members")
                        if is_office:
                            yield replace(member, is_office=True)
                            return
                    for entry in entries(member, packed):
                        with self._unpacked(*entry) as inner:
                            yield from self._layers(inner, layer + 1)
            except InvalidFile:
                yield replace(member, unread=DAMAGED)

    @contextmanager
    def _unpacked(self, member: Member, stream: IO[bytes]) -> Iterator[Member]:
        start = self._read(stream)
        length, checksum, stored = len(start), zlib.crc32(start), None
        with ExitStack() as stack:
            if block := self._read(stream):
                copy = stack.enter_context(NamedTemporaryFile())
                copy.write(start)
                while block:
                    length, checksum = length + copy.write(block), zlib.crc32(block, checksum)
                    block = self._read(stream)
                copy.flush()
                stored = Path(copy.name)
            yield replace(member, fingerprint=(length, checksum), start=start, stored=stored)

    def _read(self, stream: IO[bytes]) -> bytes:
        block = stream.read(SMALL_BYTES)
        self._room -= len(block)
        if self._room < 0:
            raise _TooLarge
        return block


def _entry_reader(start: bytes) -> Callable[[Member, IO[bytes]], Iterator[Entry]] | None:
    if start.startswith(_ZIP):
        return _zip_entries
    if start.startswith(tuple(_COMPRESSED)):
        return _compressed_entry
    return _tar_entries if start[257:262] == b"ustar" else None


def _inspect_zip(packed: IO[bytes]) -> tuple[bool, bool]:
    """Whether the zip is an office document, and whether it has other data before or after it.

    A zip is read from its end, so files that were concatenated with it would go unseen.
    """
    with zipfile.ZipFile(packed) as archive:
        is_office = not _OFFICE.isdisjoint(archive.namelist())
        first = min((entry.header_offset for entry in archive.infolist()), default=0)
        packed.seek(-_ZIP_END_BYTES - len(archive.comment), io.SEEK_END)
    return is_office, first > 0 or not packed.read().startswith(_ZIP[1])


def _compressed_entry(outer: Member, packed: IO[bytes]) -> Iterator[Entry]:
    opener = next(opener for mark, opener in _COMPRESSED.items() if outer.start.startswith(mark))
    with opener(packed) as stream:
        yield outer, stream


def _zip_entries(outer: Member, packed: IO[bytes]) -> Iterator[Entry]:
    with zipfile.ZipFile(packed) as archive:
        names = [name.replace("\\", "/") for name in archive.namelist()]
        folders = _filled_folders(names)
        for name, entry in zip(names, archive.infolist(), strict=True):
            if entry.file_size or entry.comment or name.rstrip("/") not in folders:
                time = "{}-{:02}-{:02} {:02}:{:02}:{:02}".format(*entry.date_time)
                comment = entry.comment.decode(errors="replace")
                with archive.open(entry) as stream:
                    yield Member((*outer.trail, name), time=time, comment=comment), stream
        if archive.comment:
            yield Member((*outer.trail, "comment")), io.BytesIO(archive.comment)


def _tar_entries(outer: Member, packed: IO[bytes]) -> Iterator[Entry]:
    with tarfile.open(fileobj=packed, mode="r:", errors="replace", ignore_zeros=True) as archive:
        folders = _filled_folders(archive.getnames())
        for entry in archive:
            if entry.isdir() and entry.name in folders:
                continue
            comment = entry.pax_headers.get("comment", "")
            member = Member((*outer.trail, entry.name), time=f"{entry.mtime:015.0f}")
            # A link's name and target, and an empty folder's name, can carry information too.
            stream = archive.extractfile(entry) if entry.isfile() else None
            member = replace(member, comment=comment, owner=entry.uname)
            yield member, stream or io.BytesIO(entry.linkname.encode())


def _filled_folders(names: list[str]) -> set[str]:
    inner = {name.rstrip("/").rpartition("/")[0] for name in names}
    return inner | {str(folder) for name in inner for folder in PurePosixPath(name).parents}
