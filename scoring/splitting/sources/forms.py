"""The list of forms, and reading an upload in the first that recognises it."""

from collections.abc import Iterator
from contextlib import contextmanager

from scoring.formats.files import Files
from scoring.formats.opening import opened
from scoring.splitting.sources.boxes import box_rows, coco, voc, yolo
from scoring.splitting.sources.files import class_folders, file_table, mask_pictures
from scoring.splitting.sources.numeric import arrays, libsvm, r_data
from scoring.splitting.sources.source import Form, Reading, Source
from scoring.splitting.sources.texts import aligned, conll, qrels, squad
from scoring.tables import FilePath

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


@contextmanager
def recognised(
    path: FilePath, reading: Reading, *, max_bytes: int, encoding: str | None
) -> Iterator[tuple[Source, Files] | None]:
    """The upload as a source, with its files open; None if it can only be a table."""
    with opened(path, max_bytes=max_bytes, encoding=encoding) as files:
        source = files and next(filter(None, (read(files, reading) for read in FORMS)), None)
        yield (source, files) if source and files else None
