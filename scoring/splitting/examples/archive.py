"""Reads the organizer's zip within limits. No file is ever unpacked under its name in the zip."""

import re
import stat
import struct
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Self

from scoring.leaks import tags
from scoring.tables import FilePath
from scoring.tables.decoding import encoding_named
from scoring.tables.errors import InvalidFile, refusing_damage
from scoring.tables.messages import listed, size

MOST_FILES = 250_000
# Unpacked, the files may come to this many times the limit for an upload.
MOST_GROWTH = 2
# A zip with fewer non-table files than this is a zipped table with a note or two.
FEWEST_FILES = 3
TABLES = (".csv", ".tsv", ".parquet", ".xlsx", ".jsonl")
# The zip standard's encoding for names that are not Unicode.
ZIP_ENCODING = "cp437"
# macOS adds a member for each file, and folders are members too.
_MOST_MEMBERS = 2 * MOST_FILES + 10_000
_MOST_DIRECTORY_BYTES = 100 * 2**20
_DOCUMENTS = {"[Content_Types].xml", "mimetype", "Index/Document.iwa"}
_SYSTEM_FILE = re.compile(
    r"(?i)/(\.(?!\.?/)|__MACOSX/|\$RECYCLE\.BIN/|((eh)?thumbs\.db|desktop\.ini|Icon\r)$)"
)
_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")
_REDUNDANT_STEPS = re.compile(r"(?<![^/])\./|(?<=/)/")
_LONGEST_SHOWN = 100
_TOO_MANY = "The zip holds more than {:,} files, which is the limit. Use fewer."


def normal_path(path: str) -> str:
    """The path in one normal form, whether it was written on Windows, macOS or Linux."""
    path = unicodedata.normalize("NFC", path).replace("\\", "/")
    return _REDUNDANT_STEPS.sub("", path) if "./" in path or "//" in path else path


def points_outside(path: str) -> bool:
    return bool(_ABSOLUTE.match(path)) or "/../" in f"/{path}/"


def is_file(path: str) -> bool:
    """Whether a member is a real file: no folder, and no hidden or system file."""
    return not path.endswith("/") and (not _SYSTEM_FILE.search(f"/{path}") or points_outside(path))


def quoted_path(path: str) -> str:
    """A path in quotation marks, for a message. A long one keeps its end, which identifies it."""
    if not (end := path[-_LONGEST_SHOWN:]).isprintable():
        end = "".join(c if c.isprintable() else " " for c in end)
    return f"“{'…' * (len(path) > _LONGEST_SHOWN)}{end}”"


def some_paths(paths: list[str]) -> str:
    return listed([quoted_path(path) for path in paths[:5]], len(paths))


def is_table(path: str) -> bool:
    return path.lower().endswith(TABLES)


def holds_examples(path: FilePath) -> bool:
    """Whether this is a zip of examples, and not a table, packed or plain."""
    with Path(path).open("rb") as file:
        if file.read(4) != b"PK\x03\x04":
            return False
    if _stated_directory(Path(path))[0] > 1000:
        return True
    try:
        with _opened(Path(path), None)[0] as packed:
            names = [normal_path(name) for name in packed.namelist()]
    except InvalidFile:
        return False  # The table reader will report what is wrong with it.
    files = list(filter(is_file, names))
    folders = {name.rpartition("/")[0] for name in files}
    others = [name for name in files if not is_table(name)]
    several = len(others) >= FEWEST_FILES or (len(folders) > 1 and len(files) > FEWEST_FILES)
    return several and not _DOCUMENTS.intersection(names)


class Archive:
    """A zip's files, without hidden and system files. A file's *number* is its index in `paths`."""

    def __init__(self, path: FilePath, *, max_bytes: int, encoding: str | None) -> None:
        if Path(path).stat().st_size > max_bytes:
            raise InvalidFile(f"The zip is over the limit of {size(max_bytes)}. Use fewer files.")
        self._zip, self.guessed_encoding = _opened(Path(path), encoding)
        named = ((normal_path(member.filename), member) for member in self._zip.infolist())
        kept = [(name, member) for name, member in named if is_file(name)]
        kept.sort(key=lambda pair: pair[0])
        self.paths = [name for name, _ in kept]
        self.members = [member for _, member in kept]
        if problems := list(self._problems(MOST_GROWTH * max_bytes)):
            self._zip.close()
            raise InvalidFile(*problems)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._zip.close()

    def blocks(self, number: int, block: int = 2**20) -> Iterator[bytes]:
        """A file's bytes. They never exceed its stated size, and its checksum is checked."""
        damaged = f"{quoted_path(self.paths[number])} in the zip is damaged. Zip the files again."
        with refusing_damage(damaged), self._zip.open(self.members[number]) as content:
            while piece := content.read(block):
                yield piece

    def read(self, number: int) -> bytes:
        """A file's bytes, cut off at `tags.MOST_BYTES`."""
        return next(self.blocks(number, tags.MOST_BYTES), b"")

    def as_released(self, number: int, *, strip_tags: bool) -> tuple[int, Iterable[bytes]]:
        """The size and bytes of a file as it is released. A very large file keeps its tags."""
        stated = self.members[number].file_size
        if not strip_tags or stated > tags.MOST_BYTES:
            return stated, self.blocks(number)
        content = tags.without_tags(self.read(number))
        return len(content), [content]

    def _problems(self, room: int) -> Iterator[str]:
        if len(self.paths) > MOST_FILES:
            yield _TOO_MANY.format(MOST_FILES)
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
    members, directory_bytes = _stated_directory(path)
    if members > _MOST_MEMBERS or directory_bytes > _MOST_DIRECTORY_BYTES:
        raise InvalidFile(_TOO_MANY.format(MOST_FILES))
    with refusing_damage("The zip is damaged or incomplete. Zip and send it again."):
        # macOS writes UTF-8 without setting the flag for it. Windows writes its own code page.
        with suppress(UnicodeDecodeError):
            return zipfile.ZipFile(path, metadata_encoding="utf-8"), False
        with suppress(UnicodeDecodeError):
            named = encoding_named(encoding) if encoding else ZIP_ENCODING
            return zipfile.ZipFile(path, metadata_encoding=named), not encoding
    raise InvalidFile(f"The names in the zip cannot be read as {encoding or 'Unicode'}.")


def _stated_directory(path: Path) -> tuple[int, int]:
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
