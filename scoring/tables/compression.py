"""Unpacks bzip2 and xz as they are read."""

import bz2
import lzma
import re
from typing import IO, Any, cast

from scoring.tables.errors import InvalidFile

BZIP2_OR_XZ = re.compile(rb"BZh[1-9](?:1AY&|\x17rE8)|\xfd7zXZ")
# Parallel packers start a new stream at most every 100 kB.
MOST_STREAMS = 50_000


def decompressing(packed: IO[bytes]) -> IO[bytes]:
    """The content of a stream that starts with BZIP2_OR_XZ. The caller limits its size."""
    opener = bz2.open if packed.read(3) == b"BZh" else lzma.open
    packed.seek(0)
    counted: Any = _CountedStreams(packed)
    return cast(IO[bytes], opener(counted))


class _CountedStreams:
    """Refuses millions of tiny streams, which take minutes and never reach a limit of size."""

    def __init__(self, packed: IO[bytes]) -> None:
        self._packed, self._count, self.seekable = packed, 0, packed.seekable

    def seek(self, place: int) -> int:
        self._count = 0
        return self._packed.seek(place)

    def read(self, length: int) -> bytes:
        block = self._packed.read(length)
        self._count += len(BZIP2_OR_XZ.findall(block))
        if self._count > MOST_STREAMS:
            raise InvalidFile("The file is packed in far too many pieces. Pack it again, with zip.")
        return block
