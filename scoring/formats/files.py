"""`Files`: what an upload holds, whether it is an archive or a single file."""

import io
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, Any

from scoring.formats.paths import quoted_path
from scoring.tables.decoding import read_text
from scoring.tables.errors import InvalidFile, refusing_damage
from scoring.tables.table import Limits

START_BYTES = 2**16


class Files(ABC):
    """A file's *number* is its index in `paths`, which are sorted. A single file has the path “”.

    `encoding` is that of text which is not Unicode, if the organizer has named one.
    """

    def __init__(self, paths: list[str], *, max_bytes: int, encoding: str | None) -> None:
        self.paths, self.max_bytes, self.encoding = paths, max_bytes, encoding

    @abstractmethod
    def blocks(self, number: int, block: int = 2**20) -> Iterator[bytes]:
        """A file's bytes, within the limits."""

    def ending_in(self, *suffixes: str) -> list[int]:
        """The files whose names end in one of these suffixes, in any case."""
        return [number for number, path in enumerate(self.paths) if path.lower().endswith(suffixes)]

    def start(self, number: int) -> bytes:
        """The first bytes of a file, by which its format is recognised."""
        return next(self.blocks(number, START_BYTES), b"")

    def opening_lines(self, number: int) -> list[str]:
        """The whole lines among the first bytes; none if they are not text."""
        start = self.start(number)
        if len(start) == START_BYTES:
            end = max(start.rfind(b"\n"), start.rfind(b"\r"), 0)
            start = start[: end - end % 2] if b"\0" in start else start[:end]
        try:
            return self._decoded(start).split("\n")
        except InvalidFile:
            return []

    def stream(self, number: int) -> IO[bytes]:
        return io.BufferedReader(_Blocks(self.blocks(number)))

    def content(self, number: int) -> bytes:
        return b"".join(self.blocks(number))

    def text(self, number: int) -> str:
        """A text file, decoded as a table is. Lines end in LF, and none ends the text."""
        content = self.content(number)
        with self.naming(number):
            return self._decoded(content)

    def json(self, number: int, object_hook: Callable[[dict[str, Any]], Any] | None = None) -> Any:
        with refusing_damage(f"{self.named(number)} is not JSON in UTF-8. Export it again."):
            try:
                return json.loads(self.content(number), object_hook=object_hook)
            except json.JSONDecodeError as error:
                raise InvalidFile(
                    f"{self.named(number)} is damaged or cut off: its JSON breaks on line "
                    f"{error.lineno:,}, at character {error.colno:,}. Export it again."
                ) from None

    @contextmanager
    def unpacked(self, number: int) -> Iterator[Path]:
        """A temporary copy of a file. A refusal meanwhile names the file."""
        with NamedTemporaryFile() as copy:
            copy.writelines(self.blocks(number))
            copy.flush()
            with self.naming(number):
                yield Path(copy.name)

    def named(self, number: int) -> str:
        """The file as the subject of a sentence."""
        return quoted_path(self.paths[number]) if self.paths[number] else "The file"

    @contextmanager
    def naming(self, number: int) -> Iterator[None]:
        """Say in which of an archive's files a refusal arose."""
        try:
            yield
        except InvalidFile as error:
            if not self.paths[number]:
                raise
            cause = f"{self.named(number)} in the zip cannot be read."
            raise InvalidFile(cause, *error.problems) from None

    def _decoded(self, content: bytes) -> str:
        return read_text(io.BytesIO(content), Limits(self.max_bytes), self.encoding).utf8.decode()


class _Blocks(io.RawIOBase):
    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._left = blocks, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        left = self._left or memoryview(next(self._blocks, b""))
        count = min(len(buffer), len(left))
        buffer[:count], self._left = left[:count], left[count:]
        return count
