"""An upload that is one file, plain or compressed."""

import bz2
import lzma
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from isal import igzip

from scoring.formats.files import Files
from scoring.tables.errors import refusing_damage
from scoring.tables.table import Limits

_COMPRESSIONS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": igzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
DAMAGED = "The file is damaged or incomplete. Pack and send it again."


def decompressed(path: Path) -> IO[bytes]:
    with path.open("rb") as file:
        start = file.read(8)
    opens = (how for signature, how in _COMPRESSIONS.items() if start.startswith(signature))
    stream: IO[bytes] = next(opens, open)(path, "rb")
    return stream


class SingleFile(Files):
    def __init__(self, path: Path, *, max_bytes: int, encoding: str | None) -> None:
        super().__init__([""], max_bytes=max_bytes, encoding=encoding)
        self._path = path

    def blocks(self, number: int, block: int = 2**20) -> Iterator[bytes]:
        limits, total = Limits(self.max_bytes), 0
        limits.check_bytes(self._path.stat().st_size, unpacked=False)
        with refusing_damage(DAMAGED), decompressed(self._path) as content:
            while piece := content.read(block):
                limits.check_bytes(total := total + len(piece))
                yield piece

    def start(self, number: int) -> bytes:
        return self._start

    @cached_property
    def _start(self) -> bytes:
        return super().start(0)
