"""Reading an uploaded sheet of marks. `grading.actions.marks` enters them."""

from datetime import datetime
from typing import Any

from django.core.files import File

from competition.access import Seat
from competition.core.actions import inputs
from competition.courses.actions import class_lists
from competition.errors import Conflict, Refused
from competition.hand_ins.reads import mark_sheet, marking
from scoring.tables.messages import some


def read_sheet(
    seat: Seat, file: "File[Any]", *, encoding: str = "", now: datetime
) -> mark_sheet.SheetEdits:
    """The edits that a filled-in sheet asks for. Nothing is stored."""
    work = marking.class_work(seat, now=now)
    sheet = class_lists.scan(file, expected=mark_sheet.headings(work), encoding=encoding)
    with inputs.as_refusal("file"):
        return mark_sheet.parse(work, sheet)


def require_safe_without_preview(reading: mark_sheet.SheetEdits, *, overwrite: bool) -> None:
    """Refuse what a preview would warn of: marks changed meanwhile, or a doubtful encoding."""
    unseen = [change.team for change in reading.changes if change.unseen]
    if unseen and not overwrite:
        raise Conflict(
            f"Since this sheet was downloaded, marks or students have changed in {some(unseen)}.",
            field="overwrite",
            for_scripts="See them with `dry_run`, and send `overwrite` to replace them.",
        )
    if reading.doubts and not all(change.new.comment.isascii() for change in reading.changes):
        raise Refused(f"{' '.join(reading.doubts)} If it is right, name cp1252.", field="encoding")
