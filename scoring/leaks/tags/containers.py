"""Splits a picture or a WAV file into the pieces that a decoder needs, and tags.

Only listed pieces count as needed, so an unforeseen kind of tag is still a tag. Nothing is decoded,
so the needed pieces, joined again, give exactly the same pixels or samples.
"""

import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

EXIF = b"Exif\0\0"
_AFTER = "after the end"
_JPEG_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")
_JPEG_NEEDED = {0xE0: b"JFIF\0", 0xE2: b"ICC_PROFILE\0", 0xEE: b"Adobe"}
_PNG_NEEDED = b"IHDR PLTE IDAT IEND tRNS gAMA cHRM sRGB iCCP cICP sBIT acTL fcTL fdAT".split()
_RIFF_NEEDED = b"fmt fact data VP8 VP8L VP8X ALPH ANIM ANMF ICCP COMM SSND FVER".split()
_GIF_NEEDED = (b"\x21\xf9", b"\x21\xff\x0bNETSCAPE2.0", b"\x2c")
_WEBP_HAS_EXIF, _WEBP_HAS_XMP = 0x08, 0x04
_MOST_UNPACKED = 2**20


@dataclass(frozen=True)
class Tag:
    name: str
    value: bytes


Pieces = Iterator[bytes | Tag]


@dataclass(frozen=True)
class Container:
    signature: bytes  # a pattern for the file's start
    cut: Callable[[bytes], Pieces]
    join: Callable[[list[bytes], bytes], bytes]
    """Builds a file from the needed pieces and an EXIF block, which may be empty."""


def _cut_jpeg(content: bytes) -> Pieces:
    at = 0
    while marker := _JPEG_MARKER.search(content, at):
        start, code = marker.start(), marker[0][1]
        yield content[at:start]
        if code == 0xD9:
            yield marker[0]
            yield Tag(_AFTER, content[start + 2 :])
            return
        at = start + 2 + int.from_bytes(content[start + 2 : start + 4])
        body = content[start + 4 : at]
        if code == 0xFE:
            yield Tag("comment", body)
        elif code < 0xE0 or (code in _JPEG_NEEDED and body.startswith(_JPEG_NEEDED[code])):
            yield content[start:at]
        else:
            yield Tag(f"APP{code - 0xE0}", body)
    yield content[at:]


def _join_jpeg(pieces: list[bytes], exif: bytes) -> bytes:
    if exif:  # It follows the file's first marker, and the JFIF header where there is one.
        place = 2 if pieces[1].startswith(b"\xff\xe0") else 1
        pieces.insert(place, b"\xff\xe1" + (len(exif) + 2).to_bytes(2) + exif)
    return b"".join(pieces)


def _cut_png(content: bytes) -> Pieces:
    at, kind = 8, b""
    yield content[:at]
    while at < len(content) and kind != b"IEND":
        start, kind = at, content[at + 4 : at + 8]
        at += 12 + int.from_bytes(content[at : at + 4])
        if kind in _PNG_NEEDED:
            yield content[start:at]
        else:
            yield _png_tag(kind, content[start + 8 : at - 4])
    yield Tag(_AFTER, content[at:])


def _png_tag(kind: bytes, body: bytes) -> Tag:
    if kind not in (b"tEXt", b"zTXt", b"iTXt"):
        return Tag(kind.decode("latin-1"), body)
    name, _, text = body.partition(b"\0")
    is_packed = kind == b"zTXt" or (kind == b"iTXt" and text.startswith(b"\1"))
    if kind != b"tEXt":
        text = text[1:] if kind == b"zTXt" else text[2:].split(b"\0", 2)[-1]
    if is_packed:
        text = zlib.decompressobj().decompress(text, _MOST_UNPACKED)
    return Tag(name.decode("latin-1"), text)


def _join_png(pieces: list[bytes], exif: bytes) -> bytes:
    if exif:
        chunk = b"eXIf" + exif.removeprefix(EXIF)
        pieces.insert(2, (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4))
    return b"".join(pieces)


def _byte_order(content: bytes) -> Literal["little", "big"]:
    return "little" if content.startswith(b"RIFF") else "big"


def _cut_riff(content: bytes) -> Pieces:
    """Split a WAV, a WebP or an AIFF, which differs only in its byte order."""
    at = 12
    yield content[:at]
    while at < len(content):
        start, kind = at, content[at : at + 4].strip()
        length = int.from_bytes(content[at + 4 : at + 8], _byte_order(content))
        if kind == b"data" and not length:  # A streaming recorder leaves the length at 0.
            length = len(content)
        at += 8 + length + length % 2
        if kind in _RIFF_NEEDED:
            yield content[start:at]
        else:
            yield Tag(kind.decode("latin-1"), content[start + 8 : start + 8 + length])


def _join_riff(pieces: list[bytes], exif: bytes) -> bytes:
    head, *chunks = pieces
    if chunks[0].startswith(b"VP8X"):
        extended = bytearray(chunks[0])
        extended[8] &= ~(_WEBP_HAS_EXIF | _WEBP_HAS_XMP)
        if exif := exif.removeprefix(EXIF):
            extended[8] |= _WEBP_HAS_EXIF
            chunks.append(b"EXIF" + len(exif).to_bytes(4, "little") + exif)
        chunks[0] = bytes(extended)
    body = head[8:] + b"".join(chunks)
    return head[:4] + len(body).to_bytes(4, _byte_order(head)) + body


def _cut_gif(content: bytes) -> Pieces:
    def palette(flags: int) -> int:
        return 6 << (flags & 7) if flags & 0x80 else 0

    at = 13 + palette(content[10])
    yield content[:at]
    while at < len(content) and content[at] != 0x3B:
        start, blocks = at, []
        at += 11 + palette(content[at + 9]) if content[at] == 0x2C else 2
        while length := content[at]:
            blocks.append(content[at + 1 : at + 1 + length])
            at += 1 + length
        at += 1
        if content.startswith(_GIF_NEEDED, start):
            yield content[start:at]
        else:
            yield Tag("comment", b"".join(blocks))
    yield content[at : at + 1]
    yield Tag(_AFTER, content[at + 1 :])


def _cut_netpbm(content: bytes) -> Pieces:
    numbers = 2 if content[1] in b"14" else 3
    header = re.match(rb"P\d(?:(?:\s|#.*\n)+\d+){%d}" % numbers, content)
    end = header.end() if header else 0
    yield from (Tag("comment", text) for text in re.findall(rb"#(.*)", content[:end]))
    yield re.sub(rb"#.*", b"", content[:end])
    yield content[end:]


def _join(pieces: list[bytes], exif: bytes) -> bytes:
    return b"".join(pieces)


CONTAINERS = (
    Container(rb"\xff\xd8\xff", _cut_jpeg, _join_jpeg),
    Container(rb"\x89PNG\r\n", _cut_png, _join_png),
    Container(rb"RIFF....(WAVE|WEBP)|FORM....AIF[FC]", _cut_riff, _join_riff),
    Container(rb"GIF8[79]a", _cut_gif, _join),
    Container(rb"P[1-6]\s+[#\d]", _cut_netpbm, _join),
)
