"""Turns a tar into a zip, whose files can be read in any order."""

import shutil
import tarfile
import zipfile
from pathlib import Path
from typing import IO, Any

from scoring.formats import archive
from scoring.formats.paths import is_file, normal_path, quoted_path
from scoring.formats.single import DAMAGED, decompressed
from scoring.tables.errors import InvalidFile, refusing_damage
from scoring.tables.messages import size

_BLOCK = 2**20


def repack(path: Path, target: IO[bytes], *, max_bytes: int, encoding: str | None) -> None:
    room = left = archive.MOST_GROWTH * max_bytes
    with (
        refusing_damage(DAMAGED),
        decompressed(path) as stream,
        _opened(stream, encoding) as packed,
        zipfile.ZipFile(target, "w") as copy,
    ):
        seen: set[str] = set()
        for count, member in enumerate(packed):
            if count > archive.MOST_MEMBERS:
                raise InvalidFile(archive.TOO_MANY.format(archive.MOST_FILES))
            if (left := left - member.size) < 0:
                raise InvalidFile(
                    f"Unpacked, the tar is over the limit of {size(room)}. "
                    "Use fewer or smaller files."
                )
            if member.isdir() or not is_file(name := normal_path(member.name)):
                continue
            if not member.isfile() or name in seen or not (content := packed.extractfile(member)):
                raise InvalidFile(
                    f"{quoted_path(name)} in the tar is a link, or is there twice. Put the files "
                    "themselves in one folder, and pack that."
                )
            seen.add(name)
            entry = zipfile.ZipInfo(name)
            entry.file_size = member.size
            with copy.open(entry, "w") as written:
                shutil.copyfileobj(content, written, _BLOCK)
        # A tar that was cut between two files looks whole, but for the empty blocks at its end.
        if stream.tell() < packed.offset + tarfile.BLOCKSIZE:
            raise InvalidFile(DAMAGED)
    target.flush()


def _opened(stream: IO[bytes], encoding: str | None) -> tarfile.TarFile:
    short: Any = _ShortReads(stream)
    return tarfile.open(fileobj=short, mode="r:", encoding=encoding or "utf-8", errors="replace")


class _ShortReads:
    """A stream that refuses one long read: tarfile takes in a header of any stated length."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._read, self.seek, self.tell = stream.read, stream.seek, stream.tell
        self.seekable = stream.seekable

    def read(self, length: int) -> bytes:
        if not 0 <= length <= 2 * _BLOCK:
            raise InvalidFile(DAMAGED)
        return self._read(length)
