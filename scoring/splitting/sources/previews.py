"""Previews of train examples: re-encoded thumbnails, and the starts of sounds and texts."""

import io
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from scoring.formats.archive import Archive
from scoring.formats.pictures import picture, upright_size
from scoring.splitting.report import Preview
from scoring.splitting.sources.drawing import Annotation, annotations_in
from scoring.tables.errors import InvalidFile
from scoring.tasks.task import Task

if TYPE_CHECKING:
    from PIL import Image

MOST_CLASSES = 12
PICTURES_EACH, OTHERS_EACH = 5, 2
SIDE, DRAWN_SIDE = 160, 280
PROBED_ROWS = 200
MOST_PICTURE_BYTES = 20 * 2**20
SOUND_BYTES = 2**20
TEXT_LENGTH = 240
LABEL_LENGTH = 80
_SOUNDS = {
    "wav": rb"RIFF....WAVE",
    "flac": rb"fLaC",
    "ogg": rb"OggS",
    "mp3": rb"ID3[\x02-\x04]|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]",
}


def make(
    archive: Archive, files: Sequence[int], task: Task, train: pa.Table, out: Path
) -> list[Preview]:
    """Previews of the first rows of the first classes. Files that cannot be shown get none."""
    if drawn := annotations_in(task, train[:PROBED_ROWS]):  # Coordinates make a poor caption.
        labels = [f"{'With' if any(one.truth) else 'Without'} {task.kind.noun}" for one in drawn]
    else:
        labels = train[task.targets[0]].to_pylist()
    tried: dict[str, list[int]] = defaultdict(list)
    for row, label in enumerate(labels):
        has_room = label in tried or len(tried) < MOST_CLASSES
        if has_room and len(tried[label]) < PICTURES_EACH:
            tried[label].append(row)
    made: list[Preview] = []
    for label in sorted(tried, key=lambda label: (label.isdecimal() and len(label), label)):
        for place, row in enumerate(tried[label]):
            # No attached file can have a name that starts like this.
            stem, caption = f"_preview-{len(made) + 1}", label[:LABEL_LENGTH]
            if small := thumbnail(archive, files[row], drawn[row] if drawn else None):
                (out / f"{stem}.png").write_bytes(small)
                made.append(Preview(caption, "image", name=f"{stem}.png", drawn=bool(drawn)))
            elif place < OTHERS_EACH and (
                other := _sound_or_text(archive, files[row], caption, out / stem)
            ):
                made.append(other)
    return made


def pixels_marked(archive: Archive, number: int) -> tuple[int, ...]:
    """The numbers of non-black and black pixels in a picture that has both; otherwise ()."""
    if archive.members[number].file_size > MOST_PICTURE_BYTES:
        return ()
    with suppress(InvalidFile), picture(archive, number) as opened:
        pixels = np.asarray(opened if len(opened.getbands()) == 1 else opened.convert("RGB"))
        size = opened.width * opened.height
        marked = int(pixels.reshape(size, -1).any(axis=1).sum())
        return (marked, size - marked) if 0 < marked < size else ()
    return ()


def thumbnail(archive: Archive, number: int, annotation: Annotation | None) -> bytes | None:
    """A small PNG with the annotation drawn on it; None for a file that is no picture."""
    from PIL import ImageOps

    if archive.members[number].file_size > MOST_PICTURE_BYTES:
        return None
    side = DRAWN_SIDE if annotation else SIDE
    with suppress(InvalidFile), picture(archive, number, side=side) as opened:
        shown = _in_eight_bits(ImageOps.exif_transpose(opened), side)
        if annotation:
            shown = ImageOps.contain(shown, (side, side))
            annotation.draw(shown, upright_size(archive, number))
        shown.thumbnail((side, side))
        shown.info.clear()
        shown.save(small := io.BytesIO(), "PNG")
        return small.getvalue()
    return None


def _in_eight_bits(picture: "Image.Image", side: int) -> "Image.Image":
    from PIL import Image

    if picture.mode[0] not in "IF":
        return picture.convert("RGBA")
    picture.thumbnail((side, side), Image.Resampling.NEAREST, reducing_gap=None)
    values = np.nan_to_num(np.asarray(picture, float))
    return Image.fromarray((255 * (values - values.min()) / (np.ptp(values) or 1)).astype(np.uint8))


def _sound_or_text(archive: Archive, number: int, label: str, stem: Path) -> Preview | None:
    """A preview of a sound or a text. A sound is truncated undecoded, and browsers play that."""
    start = next(archive.blocks(number, SOUND_BYTES), b"")
    for suffix, signature in _SOUNDS.items():
        if re.match(signature, start, re.DOTALL):
            stem.with_suffix(f".{suffix}").write_bytes(start)
            return Preview(label, "audio", name=f"{stem.name}.{suffix}")
    text = start[: 4 * TEXT_LENGTH].decode("utf-8-sig", errors="replace")
    if not text.strip() or text.startswith("%PDF") or re.search(r"[\0-\x08]", text):
        return None
    return Preview(label, "text", text=text[:TEXT_LENGTH] + "…" * (len(text) > TEXT_LENGTH))
