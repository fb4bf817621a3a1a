"""From the bytes of a text file to UTF-8 with LF line ends."""

import codecs
from dataclasses import dataclass
from typing import IO, TYPE_CHECKING

import pyarrow as pa

from scoring.tables.errors import InvalidFile
from scoring.tables.messages import quoted, size
from scoring.tables.table import MAX_ROW_BYTES, Limits

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

WESTERN = "cp1252"
_START = 2 * MAX_ROW_BYTES

ROW_TOO_LONG = (
    f"is longer than {size(MAX_ROW_BYTES)}. Put each row on a line of its own, and close every "
    "quotation mark."
)


@dataclass(frozen=True)
class Text:
    utf8: bytes
    cut: bool
    """Whether this is only the start of the file, read for a preview."""
    guessed: bool
    """Whether it was taken for Windows-1252 only because no encoding was named."""


def encoding_named(name: str) -> str:
    """The usual spelling of an encoding's name, or InvalidFile if it cannot be read."""
    try:
        usual = codecs.lookup(name.strip()).name.removesuffix("-sig")
        if _decoded("id,label".encode(usual), [usual]) is not None:
            return usual
    except (LookupError, ValueError):
        pass
    raise InvalidFile(
        f"There is no encoding {quoted(name)}. Name one such as gbk, shift_jis, cp1251 or "
        "cp1250, or save the file as UTF-8."
    )


def read_text(stream: IO[bytes], limits: Limits, encoding: str | None = None) -> Text:
    """Decode the file as Unicode if possible, and otherwise as `encoding` or Windows-1252."""
    other = encoding_named(encoding) if encoding else WESTERN
    text, cut = _read(stream, limits)
    guessed = False
    if encoding or not (text.isascii() or is_utf8(text)):
        text, found = _as_utf8(text, other, named=bool(encoding))
        guessed = not encoding and found == WESTERN
    text = text.removeprefix(codecs.BOM_UTF8)
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if (place := text.find(b"\0")) >= 0:
        line = text.count(b"\n", 0, place) + 1
        raise InvalidFile(
            f"Line {line} holds a NUL character: the file is binary, or UTF-16 without a "
            "byte-order mark. Save it as CSV in UTF-8."
        )
    # Old Windows programs mark the end of a file.
    return Text(text.rstrip(b"\n\x1a"), cut, guessed)


def is_utf8(data: bytes | bytearray) -> bool:
    """Arrow is asked since one emoji makes Python's text four times as large as its bytes."""
    bounds = pa.array([0, len(data)], pa.int64()).buffers()[1]
    try:
        pa.LargeStringArray.from_buffers(1, bounds, pa.py_buffer(data)).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _as_utf8(data: bytes, other: str, *, named: bool) -> tuple[bytes, str]:
    """The text in UTF-8, and the encoding that it had."""
    match = _decoded(data, [other] if other.startswith("utf-16-") else ["utf_8", "utf_16", other])
    if match is None:
        raise InvalidFile(
            f"The file is not text in UTF-8, UTF-16 or {other if named else 'Windows-1252'}, "
            "or it mixes encodings. Save it as CSV in UTF-8 or, for an organizer's table, name its "
            "encoding."
        )
    return data if match.encoding == "utf_8" else str(match).encode(), match.encoding


def _decoded(data: bytes, encodings: list[str]) -> "CharsetMatch | None":
    import charset_normalizer

    return charset_normalizer.from_bytes(
        data,
        cp_isolation=encodings,
        # The library judges whether text looks like prose. Ids and codes do not, so that test is
        # all but switched off.
        steps=1,
        chunk_size=1,
        threshold=10,
        preemptive_behaviour=False,
    ).best()


def _read(stream: IO[bytes], limits: Limits) -> tuple[bytes, bool]:
    """All the bytes, or for a preview the first whole lines; and whether more follow."""
    stream.seek(0)
    data = stream.read() if limits.first is None else stream.read(_START)
    limits.check_bytes(len(data))
    for start in range(0, len(data) - MAX_ROW_BYTES + 1, MAX_ROW_BYTES // 16):
        if all(data.find(end, start, start + MAX_ROW_BYTES) < 0 for end in (b"\n", b"\r")):
            raise InvalidFile(f"A line of the file {ROW_TOO_LONG}")
    if not stream.read(1):
        return data, False
    if b"\0" in data:  # UTF-16, in which either byte of a pair may come first.
        end = max(data.rfind(b"\0\n\0"), data.rfind(b"\0\r\0"))
        return data[: end + end % 2] if end > 0 else data, True
    return data[: max(data.rfind(b"\n"), data.rfind(b"\r"))], True
