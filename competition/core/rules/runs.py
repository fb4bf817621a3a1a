"""The queue of runs: the jobs that make a submission's predictions, and the checks that try it."""

from collections import Counter
from collections.abc import Collection
from datetime import UTC, datetime, timedelta

from django.db.models import Max, QuerySet

from competition.models import RUN_JOBS, Competition, Job, Status

TURN_MEMORY = timedelta(hours=1)
NEVER = datetime.min.replace(tzinfo=UTC)


def unfinished() -> QuerySet[Job]:
    return Job.objects.filter(kind__in=RUN_JOBS, due_at__isnull=False)


def waiting(competition: Competition) -> QuerySet[Job]:
    return unfinished().filter(competition=competition, kind=Job.Kind.RUN, status=Status.QUEUED)


def queue(*, now: datetime) -> list[Job]:
    """The waiting runs in order. Teams take turns, and the one served longest ago goes first."""
    jobs = list(unfinished().defer("output"))
    ended = Job.objects.filter(team__in={job.team_id for job in jobs})
    recent = ended.filter(finished_at__gt=now - TURN_MEMORY).values_list("team")
    served: dict[int | None, datetime] = dict(recent.annotate(Max("finished_at")))
    ahead = Counter(job.team_id for job in jobs if job.status == Status.RUNNING)
    turns = {}
    # The reveal waits for a team's submissions, so they go before its checks.
    for job in sorted(jobs, key=lambda job: (job.kind != Job.Kind.RUN, job.pk)):
        if job.status == Status.QUEUED:
            turns[job] = (ahead[job.team_id], served.get(job.team_id, NEVER), job.pk)
            ahead[job.team_id] += 1
    return sorted(turns, key=turns.__getitem__)


def next_run(*, now: datetime, without: Collection[int] = ()) -> Job | None:
    """A team has one run at a time: its check could otherwise listen to a run on the test rows.

    The runs of the competitions in `without` are passed over.
    """
    busy = set(unfinished().filter(status=Status.RUNNING).values_list("team", flat=True))
    free = (job for job in queue(now=now) if job.team_id not in busy)
    return next((job for job in free if job.competition_id not in without), None)


def queue_positions(*, now: datetime) -> dict[int, int]:
    """Each waiting job's place in the queue, from 1."""
    return {job.pk: place for place, job in enumerate(queue(now=now), start=1)}
