"""Reads and removes the tags of one file. Its format is detected from its bytes, not its name."""

import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from scoring.leaks.tags.containers import CONTAINERS, EXIF, Container, Tag
from scoring.tables.errors import InvalidFile, refusing_damage

MOST_BYTES = 256 * 2**20
"""Callers read only the start of a larger file, and do not rewrite it."""
LONGEST = 10_000
_EDGE = 4096
_MOST_UNREADABLE = 100
_TIFF = (b"II*\0", b"MM\0*")
_SOUND = re.compile(rb"(?s)ID3[\2-\4]|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]|fLaC|OggS|....ftypM4A")
# The numbers of the TIFF fields that say how the pixels are stored and shown.
_LAYOUT = {254, 256, 257, 258, 259, 262, 266, 273, 274, 277, 278, 279, 284, 317, 320, 322, 323}
_LAYOUT |= {324, 325, 338, 339, 347, 530, 531, 532, 34675}

Fields = Iterator[tuple[str, object]]


def read_tags(content: bytes) -> dict[str, str]:
    """The text of each tag, by its name. A text file has none.

    For an unknown or damaged format, the readable text at the file's two ends counts as a tag.
    """
    try:
        with refusing_damage():
            return _collected(_fields(content))
    except InvalidFile:
        return _collected(_edges(content))


def without_tags(content: bytes) -> bytes:
    """The file without tags, but with its orientation. Unchanged if it cannot be rewritten."""
    with suppress(InvalidFile), refusing_damage():
        if container := _container(content):
            pieces = list(container.cut(content))
            needed = [piece for piece in pieces if isinstance(piece, bytes)]
            if sum(map(len, needed)) < len(content):
                return container.join(needed, _orientation(content))
        elif content.startswith(_TIFF):
            return _tiff_without_tags(content)
        elif _SOUND.match(content):
            return _sound_without_tags(content)
    return content


def _container(content: bytes) -> Container | None:
    return next((one for one in CONTAINERS if re.match(one.signature, content, re.DOTALL)), None)


def _fields(content: bytes) -> Fields:
    if container := _container(content):
        for piece in container.cut(content):
            if isinstance(piece, Tag) and piece.value.startswith((EXIF, *_TIFF)):
                yield from _exif_fields(piece.value)
            elif isinstance(piece, Tag):
                yield piece.name, piece.value
    elif content.startswith(_TIFF):
        yield from _exif_fields(content)
    elif _SOUND.match(content):
        yield from _sound_fields(content)
    else:
        yield from _edges(content)


def _exif_fields(block: bytes) -> Fields:
    from PIL import ExifTags, Image

    exif = Image.Exif()
    exif.load(block)
    for number, value in exif.items():
        if number in (ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo):
            names = ExifTags.GPSTAGS if number == ExifTags.IFD.GPSInfo else ExifTags.TAGS
            yield from ((names.get(n, str(n)), v) for n, v in exif.get_ifd(number).items())
        elif number not in _LAYOUT:
            yield ExifTags.TAGS.get(number, str(number)), value


def _sound_fields(content: bytes) -> Fields:
    import mutagen.apev2

    sound = mutagen.File(io.BytesIO(content))
    yield from (sound.tags or {}).items()
    yield from (("cover", picture.desc) for picture in getattr(sound, "pictures", ()))
    with suppress(mutagen.apev2.APENoHeaderError):
        yield from mutagen.apev2.APEv2(io.BytesIO(content)).items()


def _edges(content: bytes) -> Fields:
    if content.startswith(b"%PDF") or re.search(rb"[\0-\x08]", content[:_EDGE]):
        yield "header", _words_in(content)


def _words_in(data: bytes) -> bytes:
    """The strings at both ends of binary data. A real one follows a length byte or a zero."""
    ends = data[:_EDGE] + data[max(_EDGE, len(data) - _EDGE) :]
    return b" ".join(re.findall(rb"[\0-\x1f]([ -~]{3,}+)(?![\x7f-\xff])", b"\0" + ends))


def _collected(fields: Iterable[tuple[str, object]]) -> dict[str, str]:
    texts = defaultdict(list)
    for name, value in fields:
        if text := _text(value):
            texts[_text(name)[:40]].append(text)
    return {name: " ".join(found)[:LONGEST] for name, found in texts.items()}


def _text(value: object) -> str:
    if isinstance(value, list | tuple):
        return " ".join(map(_text, value))
    if isinstance(value, bytes):
        if value[:_EDGE].decode(errors="replace").count("\ufffd") > _MOST_UNREADABLE:
            value = _words_in(value)  # Such as a maker's note, or a thumbnail.
        # Windows writes UTF-16, in which every other byte of Latin letters is zero.
        wide = rb"(?<![ -~])(?:[ -~]\0){2,}[ -~]?"
        narrow = re.sub(wide, lambda run: run[0].replace(b"\0", b""), value[: 10 * LONGEST])
        value = narrow.decode(errors="replace")
    return " ".join(re.sub(r"[\0-\x1f\x7f-\x9f\ud800-\udfff\ufffd]", " ", str(value)).split())


def _orientation(content: bytes) -> bytes:
    """An EXIF block with only the picture's orientation; empty if it is upright."""
    from PIL import ExifTags, Image

    if content[8:12] in (b"WAVE", b"AIFF", b"AIFC"):
        return b""
    with Image.open(io.BytesIO(content)) as picture:
        turned = picture.getexif().get(ExifTags.Base.Orientation, 1)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = turned
    return b"" if turned == 1 else exif.tobytes()


def _tiff_without_tags(content: bytes) -> bytes:
    """A TIFF without tags. Its fields point all over the file, so it is saved again, upright."""
    from PIL import ExifTags, Image, ImageSequence

    with Image.open(io.BytesIO(content)) as picture:
        bits = picture.getexif().get(ExifTags.Base.BitsPerSample, 1)
        frames = [frame.copy() for frame in ImageSequence.Iterator(picture)]
    for frame in frames:
        frame.info = {name: frame.info[name] for name in {"icc_profile"} & frame.info.keys()}
    saved = io.BytesIO()
    frames[0].save(saved, "TIFF", save_all=True, append_images=frames[1:])
    with Image.open(saved) as plain:  # Pillow reads colours of 16 bits as 8.
        is_whole = plain.getexif().get(ExifTags.Base.BitsPerSample, 1) == bits
    return saved.getvalue() if is_whole else content


def _sound_without_tags(content: bytes) -> bytes:
    import mutagen.apev2
    import mutagen.flac

    file = io.BytesIO(content)
    mutagen.apev2.delete(file)
    file.seek(0)
    sound: Any = mutagen.File(file)
    if isinstance(sound, mutagen.flac.FLAC):
        sound.clear_pictures()
        file.seek(0)
        sound.save(file, deleteid3=True, padding=lambda info: 0)
    file.seek(0)
    sound.delete(file)
    return file.getvalue()
