"""An upload that is one file, plain or compressed."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO

from isal import igzip

from scoring.formats.files import Files
from scoring.tables.archives import GZIP
from scoring.tables.compression import BZIP2_OR_XZ, decompressing
from scoring.tables.errors import refusing_damage
from scoring.tables.table import Limits
from scoring.tables.tar_members import DAMAGED


@contextmanager
def decompressed(path: Path) -> Iterator[IO[bytes]]:
    with path.open("rb") as file:
        start = file.read(8)
        file.seek(0)
        if start.startswith(GZIP):
            with igzip.open(file) as content:  # type: ignore[no-untyped-call]
                yield content
        elif BZIP2_OR_XZ.match(start):
            with decompressing(file) as content:
                yield content
        else:
            yield file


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
