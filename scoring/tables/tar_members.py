"""Reads a tar once from start to end, in time and memory that its limits bound.

`tarfile.open` does not: it keeps every header, parses extended ones of any length, and follows
a negative size backwards for ever.
"""

import re
import tarfile
from collections.abc import Iterator
from typing import IO

from scoring.tables.errors import InvalidFile, refusing_damage
from scoring.tables.messages import size

DAMAGED = "The file is damaged or incomplete. Pack and send it again."
_EXTENDED = (tarfile.XHDTYPE, tarfile.XGLTYPE, tarfile.GNUTYPE_LONGNAME, tarfile.GNUTYPE_LONGLINK)
_MOST_EXTENDED, _LONGEST_EXTENDED, _LONGEST_NAME = 4, 2**18, 1_024
_PATH = re.compile(rb" path=([^\n]*)")
_BLOCK = 2**20


def is_tar(start: bytes) -> bool:
    return start.startswith((b"ustar\0", b"ustar  \0"), 257)


class Tar:
    """A tar of at most `room` bytes. `encoding` is that of names which are not Unicode."""

    def __init__(self, stream: IO[bytes], *, room: int, encoding: str | None = None) -> None:
        self._stream, self._room, self._encoding = stream, room, encoding or "utf-8"
        self._place = self._end_of_member = 0

    def members(self) -> Iterator[tarfile.TarInfo]:
        """Each file, folder and link. The caller limits their number."""
        while member := self._member():
            yield member
        # A compressed tar has its checksum at the very end.
        while self._read(_BLOCK):
            pass

    def blocks(self) -> Iterator[bytes]:
        """The bytes of the latest member that have not been read yet."""
        while (left := self._end_of_member - self._place) > 0:
            yield self._read_exactly(min(left, _BLOCK))

    def _member(self) -> tarfile.TarInfo | None:
        name = None
        for _ in range(_MOST_EXTENDED + 1):
            if not (header := self._header()):
                return None
            if header.type in _EXTENDED:
                name = self._long_name(header) or name
                continue
            header.name = name or header.name
            if header.type == tarfile.GNUTYPE_SPARSE or len(header.name) > _LONGEST_NAME:
                raise _unusual()
            return header
        raise InvalidFile(DAMAGED)

    def _header(self) -> tarfile.TarInfo | None:
        """None at the empty block that ends a tar. One that was cut off lacks it."""
        for _ in self.blocks():
            pass
        block = self._read_exactly(-self._place % tarfile.BLOCKSIZE + tarfile.BLOCKSIZE)
        if not (block := block[-tarfile.BLOCKSIZE :]).strip(b"\0"):
            return None
        with refusing_damage(DAMAGED):
            header = tarfile.TarInfo.frombuf(block, self._encoding, "replace")
        if header.size < 0:
            raise InvalidFile(DAMAGED)
        has_content = not (header.isdir() or header.islnk() or header.issym())
        self._end_of_member = self._place + header.size * has_content
        self._require_room(self._end_of_member)
        return header

    def _long_name(self, header: tarfile.TarInfo) -> str | None:
        """The name that an extended header gives the next member, if any."""
        if header.size > _LONGEST_EXTENDED or b" GNU.sparse." in (text := b"".join(self.blocks())):
            raise _unusual()
        if header.type == tarfile.GNUTYPE_LONGNAME:
            return text.rstrip(b"\0").decode(self._encoding, "replace")
        if header.type != tarfile.XHDTYPE or not (path := _PATH.search(text)):
            return None
        try:
            return path[1].decode()
        except UnicodeDecodeError:
            return path[1].decode(self._encoding, "replace")

    def _read_exactly(self, length: int) -> bytes:
        if len(content := self._read(length)) < length:
            raise InvalidFile(DAMAGED)
        return content

    def _read(self, length: int) -> bytes:
        with refusing_damage(DAMAGED):
            content = self._stream.read(length)
        self._place += len(content)
        self._require_room(self._place)
        return content

    def _require_room(self, count: int) -> None:
        if count > self._room:
            raise InvalidFile(
                f"The tar is too large: unpacked, it is over the limit of {size(self._room)}. "
                "Use fewer or smaller files."
            )


def _unusual() -> InvalidFile:
    return InvalidFile("The tar has a sparse file, or a very long name or header. Zip the files.")
