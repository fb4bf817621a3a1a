"""The list of forms, and reading an upload in the first that recognises it."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from scoring.formats.archive import FEWEST_FILES
from scoring.formats.files import Files
from scoring.formats.opening import opened
from scoring.metrics import Accepts
from scoring.splitting.plan import Plan
from scoring.splitting.sources import folders
from scoring.splitting.sources.boxes import box_rows, coco, voc, yolo
from scoring.splitting.sources.files import class_folders, file_table, mask_pictures
from scoring.splitting.sources.numeric import arrays, libsvm, r_data
from scoring.splitting.sources.source import Form, Reading, Source
from scoring.splitting.sources.texts import aligned, conll, qrels, squad
from scoring.tables import FilePath
from scoring.tables.errors import InvalidFile

# The more particular forms come first: any zip with folders could be read as classes.
FORMS: tuple[Form, ...] = (
    coco.read,
    voc.read,
    yolo.read,
    squad.read,
    conll.read,
    qrels.read,
    box_rows.read,
    file_table.read,
    mask_pictures.read,
    libsvm.read,
    arrays.read,
    r_data.read,
    aligned.read,
    class_folders.read,
)
_ANNOTATIONS = (Accepts.BOXES, Accepts.MASK, Accepts.TAGS, Accepts.RANKING, Accepts.TEXT)


@contextmanager
def recognised(
    path: FilePath, reading: Reading, *, max_bytes: int, encoding: str | None
) -> Iterator[tuple[Source, Files] | None]:
    """The upload as a source, with its files open; None if it can only be a table."""
    with opened(path, max_bytes=max_bytes, encoding=encoding) as files:
        source = files and _read(files, reading)
        yield (source, files) if source and files else None


def _read(files: Files, reading: Reading) -> Source | None:
    """Examples may look like any form, as texts that resemble CoNLL do. Then the plan decides."""
    try:
        source = next(filter(None, (read(files, reading) for read in FORMS)), None)
    except InvalidFile:
        if examples := _as_examples(files, reading):
            return examples
        raise
    if source and reading.plan and not _fits(source, reading.plan):
        return _as_examples(files, reading) or source
    return source


def _fits(source: Source, plan: Plan) -> bool:
    if source.accepts and plan.accepts not in source.accepts:
        return False
    return bool(source.made) or any(map(source.table.find, plan.targets))


def _as_examples(files: Files, reading: Reading) -> Source | None:
    """The files with the table that names them, or in class folders, if that fits the plan."""
    if not (plan := reading.plan):
        return None
    with suppress(InvalidFile):
        if source := file_table.read(files, reading):
            return source if _fits(source, plan) else None
        sizes = Counter(folders.classes(dict(enumerate(files.paths))).values())
        are_classes = sum(size >= FEWEST_FILES for size in sizes.values()) > 1
        if are_classes and plan.accepts not in _ANNOTATIONS:
            return class_folders.read(files, reading)
    return None
