"""Handing work to the workers: commit a row, then send its id as a hint that it is there."""

import logging
import time
from datetime import datetime, timedelta
from functools import partial
from types import SimpleNamespace
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from competition.infra.celery import app
from competition.models import (
    RUN_JOBS,
    WAITING,
    Competition,
    Evaluation,
    Job,
    Status,
    Submission,
    Team,
    User,
    compiled,
    payloads,
)

logger = logging.getLogger(__name__)

# Work that somebody is waiting for has its own workers, so that no long job holds it up.
LIVE, BULK, RUNS = "live", "bulk", "runs"
LIVE_JOBS = (Job.Kind.CHECK, Job.Kind.REVEAL, Job.Kind.POINTS)
# For each kind of job, the kinds that lead to all of its work being done again.
OUTDATED_BY: dict[str, tuple[Job.Kind, ...]] = {
    Job.Kind.PACK: (Job.Kind.PACK,),
    Job.Kind.PRIVATE_SCORES: (Job.Kind.PRIVATE_SCORES,),
    Job.Kind.DEBRIEF: (Job.Kind.PRIVATE_SCORES, Job.Kind.DEBRIEF),
    Job.Kind.CHARTS: (Job.Kind.CHARTS,),
}
FIRST_RESEND = timedelta(seconds=settings.LEASE_SECONDS / 4)
# A frozen broker costs each caller a second, so after a failure it is left alone for a while.
BROKER_PAUSE_SECONDS = 4
# Spares Celery its result backend, and describing the arguments for its log.
_BARE_MESSAGE: dict[str, Any] = {"ignore_result": True, "argsrepr": "", "kwargsrepr": ""}
_broker = SimpleNamespace(avoided_until=0.0)


def first_resend() -> datetime:
    return timezone.now() + FIRST_RESEND


def queue_of(work: Evaluation | Job) -> str:
    if isinstance(work, Job) and work.kind in RUN_JOBS:
        return RUNS
    return BULK if isinstance(work, Job) and work.kind not in LIVE_JOBS else LIVE


def send(work: Evaluation | Job) -> bool:
    """Publish a message for the row. If that fails, the sweeper sends another."""
    task = "run_job" if isinstance(work, Job) else "evaluate"
    if queue_of(work) == RUNS:
        task = "run_programs"
    if time.monotonic() < _broker.avoided_until:
        return False
    try:
        app.send_task(task, args=[work.pk], queue=queue_of(work), **_BARE_MESSAGE)
    except Exception as error:
        logger.warning("The broker took no message (%s); the work is kept.", type(error).__name__)
        _broker.avoided_until = time.monotonic() + BROKER_PAUSE_SECONDS
        return False
    return True


def send_on_commit(work: Evaluation | Job) -> None:
    transaction.on_commit(partial(send, work))


def evaluate(submission: Submission, *, revision_id: int) -> None:
    evaluation = Evaluation(submission=submission, revision_id=revision_id, due_at=first_resend())
    compiled.insert(evaluation)
    send_on_commit(evaluation)


@transaction.atomic
def start(
    kind: Job.Kind,
    competition: Competition | None,
    payload: payloads.Payload | None = None,
    *,
    by: User | None = None,
) -> Job:
    """Queue a job, unless the very same one is still waiting for a worker, and is not outdated."""
    told = payload.model_dump(mode="json") if payload else {}
    # The lock keeps a worker from starting on that one before the caller's change is committed.
    queued = Job.objects.select_for_update().filter(status=Status.QUEUED, due_at__isnull=False)
    job = queued.filter(kind=kind, competition=competition, payload=told).order_by("pk").last()
    if job and not is_outdated(job):
        return job
    return _queue(kind=kind, competition=competition, requested_by=by, payload=told)


def is_outdated(job: Job) -> bool:
    """Whether a later job of its competition will replace this one's result."""
    kinds = OUTDATED_BY.get(job.kind)
    return bool(kinds and job.subject.jobs.filter(kind__in=kinds, pk__gt=job.pk).exists())


def start_run(
    payload: payloads.Run, *, team: Team, by: User, submission: Submission | None = None
) -> Job:
    """Queue a submission's run or, without a submission, a check that runs the file."""
    return _queue(
        kind=Job.Kind.RUN if submission else Job.Kind.TRIAL,
        competition_id=team.competition_id,
        team=team,
        submission=submission,
        requested_by=by,
        payload=payload.model_dump(mode="json"),
    )


def _queue(**fields: object) -> Job:
    job = Job.objects.create(due_at=first_resend(), **fields)
    send_on_commit(job)
    return job


def purge(*paths: str) -> None:
    """Have a worker delete files or folders, wherever they are stored."""
    if paths:
        start(Job.Kind.PURGE, None, payloads.Purge(paths=list(paths)))


@compiled.rows
def _latest(competition_id: int, kind: Job.Kind) -> QuerySet[Job]:
    return Job.objects.filter(competition=competition_id, kind=kind).order_by("-pk")[:1]


def latest(competition: Competition, kind: Job.Kind) -> Job | None:
    return next(iter(_latest(competition.pk, kind)), None)


def under_way(competition: Competition, *kinds: Job.Kind) -> bool:
    return competition.jobs.filter(kind__in=kinds, status__in=WAITING).exists()


def just_failed(*, now: datetime) -> Q:
    """For work that the sweeper starts again by itself, but not at once."""
    return Q(status=Status.FAILED, finished_at__gt=now - timedelta(minutes=1))
