"""From the bytes of a text file to UTF-8 with LF line ends."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import IO

import charset_normalizer

from scoring.errors import InvalidFile
from scoring.messages import size
from scoring.tables.archives import FORMATS
from scoring.tables.table import MAX_ROW_BYTES, Limits

_BLOCK = 2**18
_SAMPLE = 2**20
_PREVIEW = 2 * MAX_ROW_BYTES
# After two ASCII bytes at an even offset, no character is cut in any of the three encodings.
_SAFE_CUT = re.compile(rb"(?:..)*?[\x00-\x7f]{2}", re.DOTALL)

ROW_TOO_LONG = (
    f"is longer than {size(MAX_ROW_BYTES)}. Put each row on a line of its own, and close every "
    "quotation mark."
)


def read_text(stream: IO[bytes], limits: Limits) -> tuple[bytearray, bool]:
    """The text, and whether it is only the start of the file, as a preview asks."""
    match = charset_normalizer.from_bytes(
        _sample(stream, limits),
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        # Ids and codes look like noise to a judge of prose, so next to nothing is judged.
        steps=1,
        chunk_size=1,
        threshold=10,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise InvalidFile(f"The file is not text in UTF-8, UTF-16 or Windows-1252. {FORMATS}")
    decoder = io.IncrementalNewlineDecoder(
        codecs.getincrementaldecoder(match.encoding)(), translate=True
    )
    text = bytearray()
    try:
        for block in _blocks(stream, limits):
            text += decoder.decode(block).encode()
        cut = bool(stream.read(1))
        text += decoder.decode(b"", final=not cut).encode()
    except UnicodeError:
        raise InvalidFile("The file mixes text encodings. Save it again as UTF-8.") from None
    if (place := text.find(b"\0")) >= 0:
        line = text.count(b"\n", 0, place) + 1
        raise InvalidFile(
            f"Line {line} holds a NUL character: the file is binary, or UTF-16 without a "
            "byte-order mark. Save it as CSV in UTF-8."
        )
    if text.startswith(codecs.BOM_UTF8):
        del text[: len(codecs.BOM_UTF8)]
    if cut:
        del text[text.rfind(b"\n") + 1 :]
    return text, cut


def _blocks(stream: IO[bytes], limits: Limits) -> Iterator[bytes]:
    stream.seek(0)
    total = since_line_end = 0
    while (limits.first is None or total < _PREVIEW) and (block := stream.read(_BLOCK)):
        total += len(block)
        limits.check_bytes(total)
        since_line_end = 0 if b"\n" in block or b"\r" in block else since_line_end + len(block)
        if since_line_end >= MAX_ROW_BYTES:
            raise InvalidFile(f"A line of the file {ROW_TOO_LONG}")
        yield block


def _sample(stream: IO[bytes], limits: Limits) -> bytes:
    """The parts that tell the encoding: the start, and the first stretches that are not ASCII."""
    sample, rest = bytearray(), bytearray()
    for block in _blocks(stream, limits):
        if len(sample) < _SAMPLE:
            rest += block
            if safe := _SAFE_CUT.match(rest, max(0, len(rest) - 2**14) & ~1):
                part, rest = rest[: safe.end()], rest[safe.end() :]
                sample += part if not sample or not part.isascii() else b""
    ended = len(sample) < _SAMPLE and not stream.read(1)
    return bytes(sample + rest if ended else sample)
