"""The sweeper: once a second it recovers lost work, starts due jobs and removes expired rows.

It never opens the vault. A round that finds nothing to do runs only compiled queries.
"""

import logging
from contextlib import nullcontext
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import F, OuterRef, Q, QuerySet

from competition.core import hooks
from competition.core.jobs import leases
from competition.core.rules import runs, schedule
from competition.infra import dispatch
from competition.models import (
    RUN_JOBS,
    WAITING,
    Competition,
    Evaluation,
    Heartbeat,
    Job,
    Phase,
    Status,
    Upload,
    compiled,
)

logger = logging.getLogger(__name__)

LONGEST_RESEND = 6 * dispatch.FIRST_RESEND
UNUSED_UPLOAD_LIFETIME = timedelta(days=1)
HEARTBEAT_LIFETIME = timedelta(days=1)
STANDSTILL = timedelta(seconds=2)
BATCH = 500


def sweep(*, now: datetime) -> None:
    if _due(Evaluation, now):
        _recover_evaluations(now=now)
    if _due(Job, now):
        _recover_jobs(now=now)
    _start_reveals(now=now)
    for subject in hooks.subjects():
        subject.start_due_jobs(now=now)
    _expire_uploads(now=now)
    if stale := _beats_before(now - HEARTBEAT_LIFETIME):
        Heartbeat.objects.filter(pk__in=stale).delete()


@compiled.rows
def _due(model: type[Evaluation | Job], now: datetime) -> QuerySet[Any, int]:
    return model.objects.filter(due_at__lte=now).values_list("pk", flat=True)[:1]


@compiled.rows
def _beats_before(moment: datetime) -> QuerySet[Heartbeat, int]:
    return Heartbeat.objects.filter(seen_at__lt=moment).values_list("pk", flat=True)


def _recover_evaluations(*, now: datetime) -> None:
    # A rescore does the evaluations of its own revision itself.
    evaluations = Evaluation.objects.filter(revision=F("revision__competition__revision"))
    evaluations = evaluations.exclude(submission__run__status__in=WAITING)
    if _queue_is_moving(evaluations, now=now) or _all_workers_busy(evaluations, now=now):
        # Their messages are probably still queued, and sending more would only lengthen the queue.
        evaluations = evaluations.filter(status=Status.RUNNING)
    _recover(evaluations, now=now)


def _recover_jobs(*, now: datetime) -> None:
    # One message for the next run will do: a worker goes on until none waits.
    _recover(Job.objects.exclude(kind__in=RUN_JOBS, status=Status.QUEUED), now=now)
    if waiting := _run_with_a_free_worker(now=now):
        _recover(Job.objects.filter(pk=waiting.pk), now=now)


def resend_everything(*, now: datetime) -> None:
    """After a start with an empty broker, send all queued work with the next round."""
    for model in (Evaluation, Job):
        model.objects.filter(due_at__gt=now, status=Status.QUEUED).update(due_at=now)


def end_leases(*, now: datetime) -> None:
    """After a crash of all workers, take back their work with the next round."""
    for model in (Evaluation, Job):
        model.objects.filter(due_at__gt=now, status=Status.RUNNING).update(due_at=now)


def requeue_running(*, now: datetime) -> None:
    """After workers were stopped on purpose, queue their work again with no death counted."""
    for model in (Evaluation, Job):
        running = model.objects.filter(due_at__isnull=False, status=Status.RUNNING)
        running.update(status=Status.QUEUED, due_at=now)


def _run_with_a_free_worker(*, now: datetime) -> Job | None:
    workers = Heartbeat.objects.alive(now=now).filter(role=dispatch.RUNS).count()
    has_room = workers and workers > runs.unfinished().filter(status=Status.RUNNING).count()
    return runs.next_run(now=now) if has_room else None


def _queue_is_moving(evaluations: QuerySet[Evaluation], *, now: datetime) -> bool:
    """Whether the evaluation before the oldest unfinished one has only just finished."""
    oldest = min(evaluations.filter(due_at__isnull=False).values_list("pk", flat=True), default=0)
    ahead = Evaluation.objects.filter(pk__lt=oldest).order_by("pk").last()
    return bool(ahead and ahead.finished_at and ahead.finished_at > now - STANDSTILL)


def _all_workers_busy(evaluations: QuerySet[Evaluation], *, now: datetime) -> bool:
    running = Q(due_at__gt=now, status=Status.RUNNING)
    jobs = Job.objects.filter(running, kind__in=dispatch.LIVE_JOBS)
    busy = evaluations.filter(running).count() + jobs.count()
    return 0 < Heartbeat.objects.alive(now=now).filter(role=dispatch.LIVE).count() <= busy


def _recover(rows: QuerySet[leases.W], *, now: datetime) -> None:
    """Requeue work whose lease has expired, and resend messages that may have been lost."""
    sent = []
    for work in rows.filter(due_at__lte=now).order_by("due_at")[:BATCH]:
        if work.status == Status.RUNNING:
            logger.warning("%s %s has lost its worker.", type(work).__name__, work.pk)
            leases.count_death(work)
        if not dispatch.send(work):
            break
        sent.append(work)
    with transaction.atomic() if sent else nullcontext():
        for work in sent:
            pause = min(max(now - work.created_at, dispatch.FIRST_RESEND), LONGEST_RESEND)
            queued = type(work).objects.filter(pk=work.pk, status=Status.QUEUED)
            queued.update(due_at=now + pause)


@compiled.rows
def _unpublished(now: datetime) -> QuerySet[Competition]:
    last = Job.objects.filter(competition=OuterRef("pk"), kind=Job.Kind.REVEAL).order_by("-pk")
    closed = Competition.objects.filter(phase=Phase.LAUNCHED, closes_at__lte=now, hold_reveal=False)
    return closed.alias(outcome=last.values("status")[:1]).filter(
        Q(revealed_at=None) | Q(outcome=Status.FAILED)
    )


def _start_reveals(*, now: datetime) -> None:
    """Start the reveals that are due, and retry those that failed to publish a repair."""
    for competition in _unpublished(now):
        reveals = competition.jobs.filter(kind=Job.Kind.REVEAL)
        if reveals.filter(Q(status__in=WAITING) | dispatch.just_failed(now=now)).exists():
            continue
        if (
            schedule.is_revealed(competition)
            or schedule.reveal_waits_for(competition, now=now) is None
        ):
            dispatch.start(Job.Kind.REVEAL, competition)


@compiled.rows
def _uploads_before(moment: datetime) -> QuerySet[Upload]:
    return Upload.objects.filter(created_at__lt=moment)


def _expire_uploads(*, now: datetime) -> None:
    for upload in _uploads_before(now - UNUSED_UPLOAD_LIFETIME):
        with transaction.atomic():
            taken, _ = Upload.objects.filter(pk=upload.pk).delete()
            if taken:
                dispatch.purge(upload.path)
