"""Opens the pictures among an upload's files, within limits."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from scoring.formats.files import START_BYTES, Files
from scoring.tables.errors import InvalidFile, refusing_damage
from scoring.tables.unsupported_formats import PICTURE_SUFFIXES

if TYPE_CHECKING:
    from PIL import Image

FORMATS = ("JPEG", "PNG", "GIF", "BMP", "WEBP", "TIFF", "PPM")
MOST_PIXELS = 25_000_000
_ORIENTATION, _TURNED = 0x0112, (5, 6, 7, 8)


def pictures_among(files: Files) -> list[int]:
    return files.ending_in(*PICTURE_SUFFIXES)


@contextmanager
def picture(files: Files, number: int, *, side: int | None = None) -> Iterator["Image.Image"]:
    """The picture, reduced towards `side` pixels where that is cheap; or InvalidFile."""
    from PIL import Image

    content = io.BytesIO(files.content(number))
    with refusing_damage(_damaged(files, number)), Image.open(content, formats=FORMATS) as opened:
        if side:
            opened.draft(None, (side, side))
        if opened.width * opened.height > MOST_PIXELS:
            raise InvalidFile(
                f"{files.named(number)} has over {MOST_PIXELS:,} pixels, which is the limit. "
                "Cut it into tiles."
            )
        yield opened


def upright_size(files: Files, number: int) -> tuple[int, int]:
    """A picture's width and height as it is shown, read from its header; or InvalidFile."""
    start = files.start(number)
    try:
        with refusing_damage(_damaged(files, number)):
            return _upright_size(start)
    except InvalidFile:
        if len(start) < START_BYTES:
            raise
    with refusing_damage(_damaged(files, number)):  # Its header is long, or at its end.
        return _upright_size(files.content(number))


def _upright_size(content: bytes) -> tuple[int, int]:
    from PIL import Image

    with Image.open(io.BytesIO(content), formats=FORMATS) as opened:
        # Asking a PNG that has no EXIF in its header would decode it.
        turned = "exif" in opened.info and opened.getexif().get(_ORIENTATION) in _TURNED
        return (opened.height, opened.width) if turned else opened.size


def _damaged(files: Files, number: int) -> str:
    return f"{files.named(number)} is damaged, or not a picture. Replace or remove it."
