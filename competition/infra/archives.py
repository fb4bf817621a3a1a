"""Zips of stored files, streamed to the caller as they are written."""

import zipfile
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from typing import Protocol

from django.core.files import File
from isal import isal_zlib
from zipstream import ZipStream

from competition.infra import files, outages

OnLost = Callable[[files.Lost], None]
CHUNK_BYTES = 256 * 1024
SAMPLE_BYTES = 4096


class StoredFile(Protocol):
    @property
    def path(self) -> str: ...

    @property
    def size(self) -> int: ...

    @property
    def sha256(self) -> str: ...


@dataclass(frozen=True)
class Member:
    """A stored file, and its name in a zip."""

    stored: StoredFile
    name: str


@dataclass(frozen=True)
class Archive:
    name: str
    # Produces the zip's bytes. Its argument is called for each file that turns out to be lost.
    chunks: Callable[[OnLost], Iterator[bytes]]


def _shrinks_to_a_third(file: "File[bytes]") -> bool:
    start = next(iter(file.chunks(SAMPLE_BYTES)), b"")
    return 3 * len(isal_zlib.compress(start, 1)) <= len(start)


class Zip:
    """A streamed zip. Each file is verified first, so that a lost one cannot break it off.

    Compressing takes ten times as long as the rest, so it is done only where it gains much.
    """

    def __init__(self, on_lost: OnLost) -> None:
        self.on_lost = on_lost
        # Not ZIP_STORED: in a streamed zip, some programs cannot find the end of such a member.
        self.stream = ZipStream(compress_type=zipfile.ZIP_DEFLATED, compress_level=0)
        self.missing: list[str] = []
        self.unsent: list[bytes] = []
        self.unsent_bytes = 0

    def send(self, stored: StoredFile, name: str) -> Generator[bytes, None, str | None]:
        """Send the file under this name. Return the name, or None if the file is lost."""
        try:
            file = files.open_checked(files.store(), stored.path, digest=stored.sha256)
        except files.Lost as lost:
            self.on_lost(lost)
            self.missing.append(f"{name}: the server's copy is {lost.state}.")
            return None
        except outages.ERRORS:
            self.missing.append(f"{name}: the server could not reach it. Download the zip again.")
            return None
        with file:
            level = 1 if _shrinks_to_a_third(file) else 0
            self.stream.add(file.chunks(CHUNK_BYTES), name, size=stored.size, compress_level=level)
            yield from self._in_chunks(self.stream.all_files())
        return name

    def end(self, name: str, content: bytes) -> Iterator[bytes]:
        """Add a last file, and MISSING.txt if files were left out; then finish the zip."""
        self.stream.add(content, name, compress_level=1)
        if self.missing:
            text = "\n".join(["This zip lacks these files.", *self.missing, ""])
            self.stream.add(text.encode(), "MISSING.txt")
        yield from self._in_chunks(self.stream.finalize())
        yield b"".join(self.unsent)

    def _in_chunks(self, pieces: Iterator[bytes]) -> Iterator[bytes]:
        """Join small pieces, since the web server makes a system call for each that it gets."""
        for piece in pieces:
            self.unsent.append(piece)
            self.unsent_bytes += len(piece)
            if self.unsent_bytes >= CHUNK_BYTES:
                yield b"".join(self.unsent)
                self.unsent, self.unsent_bytes = [], 0
