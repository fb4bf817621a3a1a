"""From the bytes of a text file to UTF-8 with LF line ends."""

import codecs
import io
import re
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
    blocks, cut = _read_blocks(stream, limits)
    telling = [block for block in blocks[1:] if not block.isascii()][: _SAMPLE // _BLOCK]
    match = charset_normalizer.from_bytes(
        b"".join(blocks[:1] + telling),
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
    blocks.reverse()
    try:
        while blocks:
            text += decoder.decode(blocks.pop(), final=not blocks).encode()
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


def _read_blocks(stream: IO[bytes], limits: Limits) -> tuple[list[bytes], bool]:
    blocks: list[bytes] = []
    rest = b""
    total = since_line_end = 0
    while fresh := stream.read(_BLOCK):
        total += len(fresh)
        limits.check_bytes(total)
        since_line_end = 0 if b"\n" in fresh or b"\r" in fresh else since_line_end + len(fresh)
        if since_line_end >= MAX_ROW_BYTES:
            raise InvalidFile(f"A line of the file {ROW_TOO_LONG}")
        block = rest + fresh
        safe = _SAFE_CUT.match(block, max(0, len(block) - 2**14) & ~1)
        end = safe.end() if safe else 0
        rest = block[end:]
        blocks += [block[:end]] if end else []
        if len(rest) > MAX_ROW_BYTES:
            raise InvalidFile(f"A line of the file {ROW_TOO_LONG}")
        if limits.first is not None and total >= _PREVIEW:
            return blocks, True
    return [*blocks[:-1], b"".join(blocks[-1:]) + rest], False
