"""The text files of an upload, which may each be gzipped, and their lines."""

import codecs
import io
import re
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
from isal import igzip

from scoring.formats.files import Files
from scoring.tables.cells import characters
from scoring.tables.decoding import read_text
from scoring.tables.errors import InvalidFile, refusing_damage
from scoring.tables.table import Limits

# Parsed, a line or a value takes about a hundred bytes, however few it has in the file.
MOST_ITEMS = 20_000_000
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_UTF_16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class Texts(Files):
    """The same files under the same numbers. One named like train.en.gz is unpacked when read.

    Together they may have `most_items` lines, and as JSON each may have as many values.
    """

    def __init__(self, files: Files, most_items: int = MOST_ITEMS) -> None:
        super().__init__(files.paths, max_bytes=files.max_bytes, encoding=files.encoding)
        self._files, self.most_items = files, min(most_items, MOST_ITEMS)
        self._bytes_read = self._lines_read = 0
        self.guessed_encoding = False
        """Whether a file that was read is not Unicode, and was taken for Windows-1252."""
        self.cut = False
        """Whether only the start of the upload was read."""

    def plain_path(self, number: int) -> str:
        path = self.paths[number]
        return path[:-3] if path.lower().endswith(".gz") else path

    def blocks(self, number: int, block: int = 2**20) -> Iterator[bytes]:
        if self.plain_path(number) == self.paths[number]:
            yield from self._files.blocks(number, block)
            return
        damaged = f"{self.named(number)} in the zip is damaged. Pack it again."
        stream = self._files.stream(number)
        with refusing_damage(damaged), igzip.open(stream) as content:  # type: ignore[no-untyped-call]
            while piece := content.read(block):
                yield piece

    def start(self, number: int) -> bytes:
        is_plain = self.plain_path(number) == self.paths[number]
        return self._files.start(number) if is_plain else super().start(number)

    def opening_lines(self, number: int) -> list[str]:
        start = self.start(number)
        is_binary = b"\0" in start and not (self.encoding or start.startswith(_UTF_16))
        return [] if is_binary else super().opening_lines(number)

    def ascii_start(self, number: int) -> bytes:
        """The first bytes, in which ASCII can be sought whatever the encoding."""
        start = self.start(number)
        if start.startswith(_UTF_16):
            return start.decode("utf-16", "replace").encode()
        return start.removeprefix(codecs.BOM_UTF8)

    def limited(self, number: int, *, first: bool = False) -> bytes:
        """A file's bytes, or its `first` megabyte of lines. All files together share the limits."""
        pieces: list[bytes] = []
        for piece in self.blocks(number):
            self._bytes_read += len(piece)
            self._lines_read += piece.count(b"\n") or piece.count(b"\r")
            Limits(self.max_bytes).check_bytes(self._bytes_read)
            if self._lines_read > self.most_items:
                raise InvalidFile(f"The upload has over {self.most_items:,} lines. Use fewer.")
            if first and pieces:
                break
            pieces.append(piece)
        else:
            return _without_utf_16(b"".join(pieces))
        self.cut = True
        start = _without_utf_16(pieces[0], errors="ignore")
        return start[: start.rfind(b"\n") + 1] or start[: start.rfind(b"\r") + 1]

    def decoded(self, number: int, content: bytes) -> bytes:
        """This content of a file in UTF-8. Lines end in LF, and none ends the text."""
        encoding = None if self.start(number).startswith(_UTF_16) else self.encoding
        with self.naming(number):
            text = read_text(io.BytesIO(content), Limits(self.max_bytes), encoding)
        self.guessed_encoding |= text.guessed
        return text.utf8

    def utf8(self, number: int, *, first: bool = False) -> bytes:
        return self.decoded(number, _with_single_ends(self.limited(number, first=first)))

    def _decoded(self, content: bytes) -> str:
        return super()._decoded(_with_single_ends(content))

    def on_line(self, number: int, line: int) -> str:
        """A place as the subject of a sentence: Line 3 of “train.txt”."""
        return f"Line {line:,}" + (f" of {self.named(number)}" if self.paths[number] else "")


def _with_single_ends(content: bytes) -> bytes:
    """Windows doubles the CR of a CRLF that is written as text, which is no empty line."""
    return content.replace(b"\r\r\n", b"\n")


def _without_utf_16(content: bytes, errors: str = "strict") -> bytes:
    if not content.startswith(_UTF_16):
        return content
    with refusing_damage("A file in UTF-16 is damaged or cut off. Save it again, as UTF-8."):
        return content.decode("utf-16", errors).encode()


def lines_of(utf8: bytes) -> pa.Array:
    """The lines, without the spaces around them."""
    lines = pc.split_pattern(pa.array([utf8], pa.large_string()), "\n").flatten()
    return pc.utf8_trim_whitespace(lines)


def as_lines(column: pa.ChunkedArray) -> bytes:
    ended = pc.binary_join_element_wise(column, "\n", "")
    return b"".join(characters(chunk)[0].tobytes() for chunk in ended.chunks)


def storable(text: str) -> str:
    """A text from JSON, without the NULs and lone surrogates that no table can hold."""
    return _UNSTORABLE.sub("\ufffd", text)
