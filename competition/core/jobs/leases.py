"""Leases, which make sure that each piece of work has one result, whichever process is killed.

A lease is a worker's time-limited claim on a row. The worker claims the row by incrementing its
`attempt`, renews the lease while it works, and writes the result only if `attempt` is unchanged.
The sweeper queues a row again when its lease expires.
"""

import errno
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from datetime import datetime, timedelta
from functools import partial
from typing import Any, TypeVar

from django.conf import settings
from django.core.files.storage import storages
from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from competition.core.actions import locks
from competition.core.jobs import fair_queue
from competition.core.reads import lost_files
from competition.core.rules import downloads
from competition.infra import dispatch, files, outages, stale_points, unsynced
from competition.infra.repeater import Repeater
from competition.models import (
    CHECK_JOBS,
    Cause,
    Competition,
    DataFile,
    Evaluation,
    Job,
    Phase,
    Status,
    Timing,
    compiled,
)
from scoring.tables.errors import InvalidFile
from scoring.tasks.questions import OpenQuestion

logger = logging.getLogger(__name__)

MAX_DEATHS = 4
GAVE_UP = {
    Evaluation: "The server could not score this file. It has not cost you an attempt.",
    Job: "The server could not finish this. The administrator's log has the cause.",
}
NO_ROOM = (
    "The server's disk has no room for this. Ask the administrator to free some space, "
    "then try again."
)
JOBS_AFFECTING_POINTS = (Job.Kind.REVEAL, Job.Kind.RESCORE, Job.Kind.PRIVATE_SCORES)
CHECK_SECONDS = 0.5
DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

W = TypeVar("W", Evaluation, Job)

_renewals = Repeater()


class LeaseLost(Exception):
    """The work is no longer this worker's. Raised inside a transaction, it undoes the result."""


def _lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.LEASE_SECONDS)


@contextmanager
def reading_server_files() -> Iterator[None]:
    """Treat an invalid file of the server's own as a failure, so that no user gets the blame."""
    try:
        yield
    except InvalidFile as error:
        raise RuntimeError("A stored file or a metric plug-in cannot be used.") from error


def _in_attempt(model: type[W], pk: int, attempt: int, status: Status) -> QuerySet[W]:
    return model.objects.filter(pk=pk, attempt=attempt, status=status)


@compiled.update
def _update_in_attempt(
    model: type[W], pk: int, attempt: int, status: Status, /, **changes: object
) -> compiled.Change:
    return _in_attempt(model, pk, attempt, status), changes


def held(work: W) -> QuerySet[W]:
    """A queryset of the work's row, which is empty once this attempt has lost the lease."""
    return _in_attempt(type(work), work.pk, work.attempt, Status.RUNNING)


def _change_if(status: Status, work: W, /, **changes: object) -> bool:
    """Change the work's row, provided that it has this status and is still in the same attempt."""
    return bool(_update_in_attempt(type(work), work.pk, work.attempt, status, **changes))


def require_held(work: W) -> None:
    if not held(work).exists():
        raise LeaseLost


def _claim(work: W) -> bool:
    return _change_if(
        Status.QUEUED, work, status=Status.RUNNING, attempt=work.attempt + 1, due_at=_lease_end()
    )


def run(work: W, do: Callable[[W], None]) -> None:
    """Claim the row if it is queued and has its turn, and call `do`, which ends with `finish`."""
    if not fair_queue.is_large(work):
        with unsynced.commits():  # A power cut ends the worker too, and leaves the work queued.
            claimed = _claim(work)
        if claimed:
            _attempt(work, do)
        return
    with transaction.atomic():
        claimed = fair_queue.has_room(work) and _claim(work)
    if claimed:
        _attempt(work, do)
        fair_queue.start_next(work)


def _attempt(work: W, do: Callable[[W], None]) -> None:
    work.attempt += 1
    try:
        with _renewals.repeating(partial(_renew, work), seconds=settings.LEASE_SECONDS / 4):
            do(work)
    except LeaseLost:
        pass
    except OpenQuestion as error:
        _finish_unsuccessfully(
            work, Status.REJECTED, error.problems, question=asdict(error.question)
        )
    except InvalidFile as error:
        _finish_unsuccessfully(work, Status.REJECTED, error.problems)
    except files.Lost as lost:
        files.record_loss(lost)
        _finish_unsuccessfully(
            work, Status.FAILED, [_lost_file_message(work, lost)], cause=Cause.LOST_FILE
        )
    except Exception as error:
        logger.exception("%s %s was interrupted.", type(work).__name__, work.pk)
        _after_error(work, error)
    finally:
        if isinstance(work, Job):
            _purge_if_deleted(work)


def _lost_file_message(work: W, lost: files.Lost) -> str:
    if isinstance(work, Evaluation) or work.kind == Job.Kind.RUN:
        return lost_files.UNSCORED
    if work.kind in CHECK_JOBS:
        return "The server has lost a file that it needs for this check. Try again later."
    return f"{lost} Copy it from a backup to the same place, then try again."


def _after_error(work: W, error: Exception) -> None:
    # A full disk never fails an accepted submission, nor a purge, which is what frees space.
    dispensable = isinstance(work, Job) and work.kind not in (Job.Kind.PURGE, Job.Kind.RUN)
    code = error.errno if isinstance(error, OSError) else None
    if isinstance(work, Job) and work.kind == Job.Kind.PREPARE and code and held(work).exists():
        _remove_unfinished_split(work.subject)
    if dispensable and code in DISK_FULL:
        count_death(work, problem=NO_ROOM)
    elif outages.is_outage(error) and not (dispensable and code in files.UNREADABLE):
        if connection.connection and not connection.is_usable():
            connection.close()
        requeue(work)
    else:
        count_death(work)


def _remove_unfinished_split(competition: Competition) -> None:
    """Delete the files of a failed split. No upload is accepted while a split runs."""
    in_use = {
        *competition.revisions.values_list("released_folder", flat=True),
        *competition.submissions.values_list("path", flat=True),
    }
    for storage in (storages[alias] for alias in files.AREAS.values()):
        for subject in ("splits", "submissions"):
            with suppress(OSError):
                for name in list(files.walk(storage, f"{competition.folder}/{subject}")):
                    if in_use.isdisjoint((name, name.rpartition("/")[0])):
                        storage.delete(name)


def _purge_if_deleted(job: Job) -> None:
    """If the competition was deleted meanwhile, purge again: this job may have added files."""
    if job.competition and not Competition.objects.filter(pk=job.competition.pk).exists():
        dispatch.purge(job.competition.folder)


def _renew(work: W) -> None:
    with suppress(OperationalError, InterfaceError):
        _change_if(Status.RUNNING, work, due_at=_lease_end())
    connection.close()


def finish(work: W, status: Status = Status.DONE, **result: Any) -> None:
    """End the work. Call it in the transaction that stores its result."""
    if isinstance(work, Job) and status == Status.DONE:
        result["progress"] = 1
    ended = {"status": status, "due_at": None, "finished_at": timezone.now()}
    if not _change_if(Status.RUNNING, work, **ended, **result):
        raise LeaseLost
    if isinstance(work, Job) and work.kind in JOBS_AFFECTING_POINTS:
        stale_points.points_may_change(work.subject)
    elif isinstance(work, Evaluation) and _affects_points(work):
        stale_points.points_may_change(work.revision.competition)


def _affects_points(evaluation: Evaluation) -> bool:
    submission, revision = evaluation.submission, evaluation.revision
    is_practice = submission.taken_as == Timing.PRACTICE and not submission.baseline
    return revision.pk == revision.competition.revision_id and not is_practice


def requeue(work: W, **changes: Any) -> None:
    held(work).update(status=Status.QUEUED, due_at=dispatch.first_resend(), **changes)


def count_death(work: W, *, problem: str = "", cause: Cause = Cause.GAVE_UP) -> None:
    """Count a failed attempt and queue the work again, or give up after `MAX_DEATHS`."""
    if work.deaths + 1 < MAX_DEATHS:
        requeue(work, deaths=F("deaths") + 1)
    else:
        logger.error("%s %s failed %s times: given up.", type(work).__name__, work.pk, MAX_DEATHS)
        _finish_unsuccessfully(work, Status.FAILED, [problem or GAVE_UP[type(work)]], cause=cause)


def _finish_unsuccessfully(work: W, status: Status, problems: Sequence[str], **result: Any) -> None:
    storing = (
        locks.team_of(work.submission) if isinstance(work, Evaluation) else transaction.atomic()
    )
    with suppress(LeaseLost), storing:
        if isinstance(work, Job) and work.kind == Job.Kind.PREPARE:
            draft = Competition.objects.filter(pk=work.competition_id or 0)
            draft.update(phase=Phase.INVALID, problems=problems)
        if isinstance(work, Job) and work.kind == Job.Kind.GATE:
            waiting = downloads.unchecked(work.subject)
            told = [downloads.UNCHECKED, *problems, downloads.ATTACH_AGAIN]
            waiting.update(status=DataFile.Status.HELD, problems=told, check_failed=True)
        finish(work, status, problems=problems, **result)


def progress_reporter(job: Job) -> Callable[[float], None]:
    """A callback that stores how far the job is, from 0 to 1, in steps that a page can show.

    It also stops the job with `LeaseLost`, once the job is outdated, deleted or another worker's.
    So call it often, outside a transaction. Most calls make no query.
    """
    next_check = 0.0

    def report(share: float) -> None:
        nonlocal next_check
        if share - job.progress >= 0.02:
            job.progress = share
            held(job).update(progress=share)
        elif time.monotonic() < next_check:
            return
        next_check = time.monotonic() + CHECK_SECONDS
        if dispatch.is_outdated(job):
            finish(job)
        require_held(job)

    return report
