"""The downloads that pages and the API share: a file, the zip, and the sheet of marks."""

from datetime import datetime

from django.conf import settings
from django.http import FileResponse, HttpResponse

from competition.access import Seat
from competition.core.responses import downloads, generated
from competition.hand_ins.reads import archive as hand_in_archive
from competition.hand_ins.reads import mark_sheet, marking, receipts
from competition.http import threads


def file(seat: Seat, hand_in_id: int) -> FileResponse:
    found = receipts.visible_file(seat, hand_in_id)
    if found.size > settings.MEGABYTE:
        threads.leave_pool()  # All of it is read first, to check its digest.
    return downloads.download(found.path, name=found.name, sha256=found.sha256)


def archive(seat: Seat, *, now: datetime) -> FileResponse:
    return generated.archive(lambda: hand_in_archive.class_archive(seat, now=now))


def sheet(seat: Seat, ending: str, *, now: datetime) -> HttpResponse:
    name = f"{seat.competition.slug}-marks.{ending}"
    return generated.sheet(mark_sheet.write(marking.class_work(seat, now=now), name))
