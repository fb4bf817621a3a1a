"""The list of forms, and reading a submission in the first that recognises it."""

from collections.abc import Callable
from pathlib import Path

from scoring.formats.archive import MOST_MEMBERS, Archive
from scoring.formats.files import Files
from scoring.formats.opening import opened
from scoring.formats.paths import TABLES, some_paths
from scoring.metrics import Accepts
from scoring.tables import Table
from scoring.tables.errors import InvalidFile
from scoring.tasks.field_forms import (
    answer_object,
    arrays,
    coco_results,
    conll,
    mask_pictures,
    r_data,
    trec_run,
    yolo_texts,
)
from scoring.tasks.field_forms.offered import usual_forms
from scoring.tasks.field_forms.released import TestSet

Form = Callable[[Files, TestSet], Table | None]
"""Gives None for a file in another form, and raises InvalidFile for a faulty one in its own."""

FORMS: tuple[Form, ...] = (
    coco_results.read,
    yolo_texts.read,
    mask_pictures.read,
    trec_run.read,
    conll.read,
    answer_object.read,
    arrays.read,
    r_data.read,
)
# A tar may hold a prediction, a plot and macOS's companion of each for a picture, and some strays.
_MEMBERS_PER_PICTURE, _SPARE_MEMBERS = 4, 5_000


def as_table(path: Path, test: TestSet, *, max_bytes: int) -> Table | None:
    """The submission as a table of ids and predictions; None if it is in none of these forms."""
    pictures = len(test.ids) if test.task.metric.accepts in (Accepts.BOXES, Accepts.MASK) else 0
    most = min(MOST_MEMBERS, _MEMBERS_PER_PICTURE * pictures + _SPARE_MEMBERS)
    with opened(path, max_bytes=max_bytes, most_in_tar=most) as files:
        table = next(filter(None, (read(files, test) for read in FORMS)), None) if files else None
        if table or not (pictures and isinstance(files, Archive)):
            return table
        if files.holds_examples and not files.ending_in(*TABLES):
            usual = "; or ".join(["one table", *usual_forms(test.task)])
            raise InvalidFile(
                f"The zip’s files are in no form that this task takes: {some_paths(files.paths)}. "
                f"Send {usual}."
            )
        return None
