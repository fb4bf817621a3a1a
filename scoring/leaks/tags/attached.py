"""Copies an attached file without tags, and without the times and comments of its members."""

import shutil
import tarfile
import zipfile
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Literal

from scoring.leaks.tags.files import MOST_BYTES, without_tags
from scoring.tables.errors import InvalidFile, refusing_damage

_TARS: dict[str, Literal["w", "w:gz", "w:bz2", "w:xz"]] = {
    ".tar": "w",
    ".tar.gz": "w:gz",
    ".tgz": "w:gz",
    ".tar.bz2": "w:bz2",
    ".tar.xz": "w:xz",
}


def write_without_tags(name: str, path: Path, out: Path, *, max_bytes: int) -> bool:
    """Write the copy to `out`. Members are sorted by name, and all get the same date.

    Return False for an archive that is damaged, has links, or unpacks to over `max_bytes`.
    """
    mode = next((mode for ending, mode in _TARS.items() if name.lower().endswith(ending)), None)
    try:
        with refusing_damage():
            if name.lower().endswith(".zip"):
                return _zip(path, out, max_bytes)
            if mode:
                with tarfile.open(path) as source, tarfile.open(out, mode) as target:
                    return _tar(source, target, max_bytes)
            with path.open("rb") as content, out.open("wb") as copy:
                _copy(content, copy, path.stat().st_size)
            return True
    except InvalidFile:
        return False


def _copy(content: IO[bytes], copy: IO[bytes], size: int) -> None:
    if size > MOST_BYTES:
        shutil.copyfileobj(content, copy)
    else:
        copy.write(without_tags(content.read()))


def _zip(path: Path, out: Path, max_bytes: int) -> bool:
    with zipfile.ZipFile(path, metadata_encoding="utf-8") as source:
        members = sorted(source.infolist(), key=lambda member: member.filename)
        if sum(member.file_size for member in members) > max_bytes:
            return False
        with zipfile.ZipFile(out, "w") as target:
            for member in members:
                plain = zipfile.ZipInfo(member.filename)  # Dated 1 January 1980.
                for kept in ("compress_type", "create_system", "external_attr", "file_size"):
                    setattr(plain, kept, getattr(member, kept))
                with source.open(member) as content, target.open(plain, "w") as copy:
                    _copy(content, copy, member.file_size)
    return True


def _tar(source: tarfile.TarFile, target: tarfile.TarFile, max_bytes: int) -> bool:
    """Copy a tar. A compressed one can only be read forwards, so members are spooled to sort."""
    waiting: list[tuple[tarfile.TarInfo, int]] = []
    with TemporaryFile() as spool:
        for member in source:
            if not (member.isfile() or member.isdir()) or spool.tell() + member.size > max_bytes:
                return False
            plain, start = tarfile.TarInfo(member.name), spool.tell()
            if content := source.extractfile(member):
                _copy(content, spool, member.size)
            plain.size, plain.mode = spool.tell() - start, member.mode
            plain.type = tarfile.DIRTYPE if member.isdir() else tarfile.REGTYPE
            waiting.append((plain, start))
        for plain, start in sorted(waiting, key=lambda pair: pair[0].name):
            spool.seek(start)
            target.addfile(plain, spool)
    return True
