"""Responses that send a stored file."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from typing import Any

from django.conf import settings
from django.core.files.storage import FileSystemStorage
from django.http import FileResponse

from competition.core.reads import lost_files
from competition.core.rules import downloads, schedule
from competition.errors import Conflict, NotFound
from competition.http import ranges, threads
from competition.infra import dispatch, files
from competition.models import Competition, DataFile, Job, Submission


def download(path: str, *, name: str, sha256: str | None = None) -> FileResponse:
    """A stored file, whole or in the range that is asked for."""
    store = files.store()
    size = DataFile.objects.filter(path=path).values_list("size", flat=True).first()
    try:
        file = files.open_checked(store, path, digest=sha256, size=size)
    except files.Lost as lost:
        raise _handle_loss(lost, name) from None
    content: ranges.Content = partial(ranges.Slice, file)
    if not (sha256 or isinstance(store, FileSystemStorage)):  # Checking a digest has fetched it.
        content = partial(_from_bucket, file)
    modified = store.get_modified_time(path).timestamp()
    return ranges.Resumable(content, name=name, path=path, size=file.size, modified=modified)


def submitted_file(submission: Submission) -> FileResponse:
    if submission.erased:
        raise NotFound(lost_files.why_erased(submission.competition))
    if submission.size > settings.MEGABYTE:
        threads.leave_pool()  # All of it is read first, to check its digest.
    return download(submission.path, name=submission.file_name, sha256=submission.sha256)


def _from_bucket(file: Any, start: int, stop: int) -> Iterator[bytes]:
    threads.leave_pool()
    if start < stop:
        asked = file.obj.get(Range=f"bytes={start}-{stop - 1}", IfMatch=file.obj.e_tag)
        with closing(asked["Body"]) as body:
            yield from body.iter_chunks(256 * 1024)


def _handle_loss(lost: files.Lost, name: str) -> Conflict:
    """Have a lost solution or debrief file made again. Record any other loss for staff."""
    folder, subject, *rest = lost.path.split("/")
    if subject != "debrief" and rest[-1:] != [downloads.SOLUTION]:
        files.record_loss(lost)
        return Conflict(f"The server's copy of {name} is {lost.state}. The staff have been told.")
    for competition in filter(schedule.is_revealed, Competition.objects.filter(folder=folder)):
        if subject != "debrief":
            dispatch.start(Job.Kind.PRIVATE_SCORES, competition)
        elif not dispatch.under_way(competition, Job.Kind.DEBRIEF, Job.Kind.CHARTS):
            dispatch.start(Job.Kind.CHARTS, competition)
    return Conflict(f"The server is making {name}. Try again shortly.")
