"""Reads a zip within limits. No file is ever unpacked under its name in the zip."""

import stat
import struct
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from scoring.formats.files import Files
from scoring.formats.paths import is_file, is_table, normal_path, points_outside, some_paths
from scoring.tables.decoding import encoding_named
from scoring.tables.errors import InvalidFile, refusing_damage
from scoring.tables.messages import size

MOST_FILES = 250_000
# Unpacked, the files may come to this many times the limit for an upload.
MOST_GROWTH = 2
# A zip with fewer non-table files than this is a zipped table with a note or two.
FEWEST_FILES = 3
# The zip standard's encoding for names that are not Unicode.
ZIP_ENCODING = "cp437"
# macOS adds a member for each file, and folders are members too.
MOST_MEMBERS = 2 * MOST_FILES + 10_000
TOO_MANY = "The zip holds more than {:,} files, which is the limit. Use fewer."
_MOST_DIRECTORY_BYTES = 100 * 2**20
_DOCUMENTS = {"[Content_Types].xml", "mimetype", "Index/Document.iwa"}


class Archive(Files):
    """A zip's files, without hidden and system files. Ask for its `problems` before reading."""

    def __init__(self, path: Path, *, max_bytes: int, encoding: str | None) -> None:
        self._zip, self.guessed_encoding = _opened(path, encoding)
        named = ((normal_path(member.filename), member) for member in self._zip.infolist())
        kept = [(name, member) for name, member in named if is_file(name)]
        kept.sort(key=lambda pair: pair[0])
        super().__init__([name for name, _ in kept], max_bytes=max_bytes, encoding=encoding)
        self.members = [member for _, member in kept]

    def close(self) -> None:
        self._zip.close()

    @property
    def is_document(self) -> bool:
        """Whether this is a workbook or another document that only uses the zip format."""
        return not _DOCUMENTS.isdisjoint(self.paths)

    @property
    def holds_examples(self) -> bool:
        """Whether these files are examples, and not a table with a note or two."""
        folders = {path.rpartition("/")[0] for path in self.paths}
        others = sum(not is_table(path) for path in self.paths)
        return others >= FEWEST_FILES or (len(folders) > 1 and len(self.paths) > FEWEST_FILES)

    def blocks(self, number: int, block: int = 2**20) -> Iterator[bytes]:
        """A file's bytes. They never exceed its stated size, and its checksum is checked."""
        damaged = f"{self.named(number)} in the zip is damaged. Zip the files again."
        with refusing_damage(damaged), self._zip.open(self.members[number]) as content:
            while piece := content.read(block):
                yield piece

    def problems(self) -> Iterator[str]:
        if len(self.paths) > MOST_FILES:
            yield TOO_MANY.format(MOST_FILES)
        room = MOST_GROWTH * self.max_bytes
        if (total := sum(member.file_size for member in self.members)) > room:
            yield (
                f"Unpacked, the zip has {size(total)}, and the limit is {size(room)}. "
                "Use fewer or smaller files."
            )
        outside = [
            name
            for name, member in zip(self.paths, self.members, strict=True)
            if points_outside(name) or stat.S_ISLNK(member.external_attr >> 16)
        ]
        if outside:
            yield (
                f"The zip has links, or paths that lead out of it: {some_paths(outside)}. "
                "Put the files themselves in one folder, and zip that."
            )
        if twice := [name for name, count in Counter(self.paths).items() if count > 1]:
            yield f"The zip holds {some_paths(twice)} more than once. Zip the files again."
        if any(member.flag_bits & 1 for member in self.members):
            yield "The zip has a password. Zip the files without one."
        if {m.compress_type for m in self.members} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
            yield "The zip uses an unusual compression. Zip the files with the usual Deflate."


def _opened(path: Path, encoding: str | None) -> tuple[zipfile.ZipFile, bool]:
    """The opened zip, and whether the encoding of its names had to be guessed."""
    members, directory_bytes = stated_directory(path)
    if members > MOST_MEMBERS or directory_bytes > _MOST_DIRECTORY_BYTES:
        raise InvalidFile(TOO_MANY.format(MOST_FILES))
    with refusing_damage("The zip is damaged or incomplete. Zip and send it again."):
        # macOS writes UTF-8 without setting the flag for it. Windows writes its own code page.
        with suppress(UnicodeDecodeError):
            return zipfile.ZipFile(path, metadata_encoding="utf-8"), False
        with suppress(UnicodeDecodeError):
            named = encoding_named(encoding) if encoding else ZIP_ENCODING
            return zipfile.ZipFile(path, metadata_encoding=named), not encoding
    raise InvalidFile(f"The names in the zip cannot be read as {encoding or 'Unicode'}.")


def stated_directory(path: Path) -> tuple[int, int]:
    """The member count and size of the zip's directory, which zipfile would read without limit."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 2**16 - 100))
        tail = file.read()
    end = tail.rfind(b"PK\x05\x06", 0, len(tail) - 18)
    if end >= 76 and tail.startswith(b"PK\x06\x06", end - 76):
        members, length = struct.unpack_from("<QQ", tail, end - 44)
    else:
        members, length = struct.unpack_from("<HI", tail, end + 10) if end >= 0 else (0, 0)
    return members, length
