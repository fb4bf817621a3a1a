"""Measuring the server's health, for the status page and for monitoring."""

import shutil
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Count, Min, Q, QuerySet

from competition.infra import dispatch, files, service_faults
from competition.models import RUN_JOBS, WAITING, Competition, Evaluation, Heartbeat, Job, Status
from competition.models.competitions import Takes
from competition.programs.rules import availability

FAILURES_FOR = timedelta(days=7)
FAILURES_LISTED = 20
LONG_WAIT_SECONDS = 60
# A failed write is rolled back, so a full disk usually has a few bytes free.
FULL_BELOW_BYTES = 50 * 2**20


@dataclass(frozen=True)
class Queue:
    name: str
    waiting: int
    running: int
    oldest_seconds: int


@dataclass(frozen=True)
class Failure:
    at: datetime
    competition: str | None
    what: str


@dataclass(frozen=True)
class Disk:
    free: int
    total: int

    @property
    def is_full(self) -> bool:
        return self.free < FULL_BELOW_BYTES


@dataclass(frozen=True)
class Health:
    live: Queue
    bulk: Queue
    processes: dict[Heartbeat.Role, int]
    failed: int
    failures: list[Failure]
    disk: Disk
    service_faults: list[str]

    @property
    def troubles(self) -> list[str]:
        found = [
            f"{role.label}: not running." for role, count in self.processes.items() if not count
        ]
        if self.live.oldest_seconds > LONG_WAIT_SECONDS:
            found.append(f"Scoring is {self.live.oldest_seconds:,} seconds behind.")
        if self.disk.is_full:
            found.append("The disk is full, so uploads and splits fail. Make room on it.")
        elif self.disk.free < settings.MAX_TABLE_BYTES:
            found.append("The disk is nearly full. Once it is, uploads are refused.")
        return found + self.service_faults


def measure(*, now: datetime) -> Health:
    jobs = Job.objects.filter(due_at__isnull=False).exclude(kind__in=RUN_JOBS)
    evaluations = Evaluation.objects.filter(due_at__isnull=False)
    evaluations = evaluations.exclude(submission__run__status__in=WAITING)
    runs_wanted = Competition.objects.filter(takes=Takes.CODE).exists()
    roles = [role for role in Heartbeat.Role if role != dispatch.RUNS or runs_wanted]
    no_walls = runs_wanted and availability.unavailable()
    live = Q(kind__in=dispatch.LIVE_JOBS)
    alive = Counter(Heartbeat.objects.alive(now=now).values_list("role", flat=True))
    failed = Q(status=Status.FAILED, finished_at__gt=now - FAILURES_FOR)
    return Health(
        live=_queue(dispatch.LIVE, evaluations, jobs.filter(live), now=now),
        bulk=_queue(dispatch.BULK, jobs.exclude(live), now=now),
        processes={role: alive[role] for role in roles},
        failed=Evaluation.objects.filter(failed).count() + Job.objects.filter(failed).count(),
        failures=_latest_failures(failed),
        disk=fullest_disk(),
        service_faults=service_faults.describe_all() + ([no_walls] if no_walls else []),
    )


def fullest_disk() -> Disk:
    """The disk with the least free space: the data folder's, or a volume mounted in it."""
    folders = (settings.DATA_DIR / area for area in ("", *files.AREAS))
    usages = [shutil.disk_usage(folder) for folder in folders if folder.exists()]
    return min((Disk(usage.free, usage.total) for usage in usages), key=lambda disk: disk.free)


def _queue(name: str, *unfinished: QuerySet[Evaluation] | QuerySet[Job], now: datetime) -> Queue:
    queued = Q(status=Status.QUEUED)
    totals = [
        rows.aggregate(
            waiting=Count("pk", filter=queued),
            running=Count("pk", filter=~queued),
            oldest=Min("created_at"),
        )
        for rows in unfinished
    ]
    oldest = min(total["oldest"] or now for total in totals)
    return Queue(
        name=name,
        waiting=sum(total["waiting"] for total in totals),
        running=sum(total["running"] for total in totals),
        oldest_seconds=max(0, int((now - oldest).total_seconds())),
    )


def _latest_failures(failed: Q) -> list[Failure]:
    evaluations = Evaluation.objects.filter(failed).order_by("-finished_at")[:FAILURES_LISTED]
    jobs = Job.objects.filter(failed).order_by("-finished_at")[:FAILURES_LISTED]
    found = [
        Failure(at, slug, f"Evaluation {pk}, of submission {submission}")
        for at, slug, pk, submission in evaluations.values_list(
            "finished_at", "revision__competition__slug", "pk", "submission"
        )
        if at
    ] + [
        Failure(at, slug, f"Job {pk}: {Job.Kind(kind).label.lower()}")
        for at, slug, pk, kind in jobs.values_list("finished_at", "competition__slug", "pk", "kind")
        if at
    ]
    return sorted(found, key=lambda failure: failure.at, reverse=True)[:FAILURES_LISTED]
