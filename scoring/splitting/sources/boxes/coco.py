"""Pictures with their boxes in COCO's JSON: one file, or one for each part."""

import re
from posixpath import basename

from scoring.formats.files import Files
from scoring.formats.paths import stem
from scoring.formats.pictures import pictures_among
from scoring.splitting.sources.boxes import detection
from scoring.splitting.sources.source import Reading, Source

_START = re.compile(
    rb'(?s)[^{\[]{0,100}\{.*?"(images|annotations|categories|licenses)"\s*:\s*\[\s*[{\]]'
)
_OTHER_TASK = re.compile(r"(?i)captions|keypoints|stuff|panoptic")
_MOST_PROBED = 1_000


def read(files: Files, reading: Reading) -> Source | None:
    numbers = files.ending_in(".json")
    if not (numbers and detection.has_pictures(files)):
        return None
    stems = {stem(files.paths[number]) for number in pictures_among(files)}
    # A file with a picture's name is about that picture alone.
    numbers = [number for number in numbers if stem(files.paths[number]) not in stems]
    if len(numbers) > _MOST_PROBED:
        return None
    # Without its zero bytes, UTF-16 reads as ASCII.
    numbers = [n for n in numbers if _START.match(files.start(n).replace(b"\0", b""))]
    if not numbers or detection.table_comes_first(files, reading):
        return None
    from scoring.splitting.sources.boxes.coco_files import source_of

    others = [n for n in numbers if _OTHER_TASK.search(basename(files.paths[n]))]
    objects = [number for number in numbers if number not in others]
    return source_of(files, objects, reading) or source_of(files, others, reading)
