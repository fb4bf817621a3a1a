"""Competitions that take programs: whether they can be run, and whose turn it is."""

from collections import Counter
from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from pathlib import PurePath

from django.db.models import Max, QuerySet

from competition.errors import Refused
from competition.models import Competition, Environment, Heartbeat, Job, Status
from competition.models.operations import Runner

SUFFIXES = (".py", ".ipynb", ".zip")
KINDS = (Job.Kind.RUN, Job.Kind.TRIAL)
NO_RUNNER = "No worker for programs is running. Start `shakeup-server worker runs`."
STARVED = (
    "The server was too busy or out of memory each time that it ran this program. The staff have "
    "been told, and can have it run again. Meanwhile it keeps its attempt and its time of receipt."
)
REMEMBERED = timedelta(hours=1)
NEVER = datetime.min.replace(tzinfo=UTC)


def runner() -> Runner | None:
    """The latest machine on which the walls held, or else the latest on which they did not."""
    return Runner.objects.order_by("problem", "-probed_at").first()


def environment(competition: Competition) -> Environment | None:
    """The one that its programs run in. None if they use a Python of the server's."""
    found = competition.takes_programs and runner()
    builds = found and found.builds
    return Environment.objects.filter(competition=competition).first() if builds else None


def packages_failure(competition: Competition) -> str:
    """For staff: why its packages could not be installed. Empty if nothing has failed."""
    found = environment(competition)
    if not (found and found.problems):
        return ""
    return f"The packages for programs could not be installed. {' '.join(found.problems)}"


def unavailable() -> str:
    """Why programs cannot be run, with the remedy. Empty if they can."""
    found = runner()
    problem = found.problem if found else NO_RUNNER
    return problem and f"This server cannot run programs. {problem}"


def stalled(competition: Competition, *, now: datetime) -> str:
    """For staff: why its submitted programs wait in vain. Empty if they do not."""
    if not (competition.takes_programs and waiting(competition).exists()):
        return ""
    is_served = Heartbeat.objects.alive(now=now).filter(role=Heartbeat.Role.RUNS).exists()
    return unavailable() or (packages_failure(competition) if is_served else NO_RUNNER)


def require_possible(competition: Competition) -> None:
    if competition.takes_programs and (reason := unavailable()):
        raise Refused(reason, field="takes")


def suffix(file_name: str) -> str:
    found = PurePath(file_name).suffix.lower()
    if found not in SUFFIXES:
        raise Refused(
            "This competition takes a program: a .py file, a notebook, or a zip with main.py.",
            field="file",
        )
    return found


def unfinished() -> QuerySet[Job]:
    return Job.objects.filter(kind__in=KINDS, due_at__isnull=False)


def waiting(competition: Competition) -> QuerySet[Job]:
    return unfinished().filter(competition=competition, kind=Job.Kind.RUN, status=Status.QUEUED)


def queue(*, now: datetime) -> list[Job]:
    """The waiting runs in order. Teams take turns, and the one served longest ago goes first."""
    jobs = list(unfinished().defer("output"))
    ended = Job.objects.filter(team__in={job.team_id for job in jobs})
    recent = ended.filter(finished_at__gt=now - REMEMBERED).values_list("team")
    served: dict[int | None, datetime] = dict(recent.annotate(Max("finished_at")))
    ahead = Counter(job.team_id for job in jobs if job.status == Status.RUNNING)
    turns = {}
    # The reveal waits for a team's submissions, so they go before its checks.
    for job in sorted(jobs, key=lambda job: (job.kind == Job.Kind.TRIAL, job.pk)):
        if job.status == Status.QUEUED:
            turns[job] = (ahead[job.team_id], served.get(job.team_id, NEVER), job.pk)
            ahead[job.team_id] += 1
    return sorted(turns, key=turns.__getitem__)


def next_run(*, now: datetime, without: Collection[int] = ()) -> Job | None:
    """A team has one run at a time: its trial could otherwise listen to its hidden run.

    The runs of the competitions in `without` are passed over.
    """
    busy = set(unfinished().filter(status=Status.RUNNING).values_list("team", flat=True))
    free = (job for job in queue(now=now) if job.team_id not in busy)
    return next((job for job in free if job.competition_id not in without), None)


def places(*, now: datetime) -> dict[int, int]:
    """Each waiting job's place in the queue, from 1."""
    return {job.pk: place for place, job in enumerate(queue(now=now), start=1)}
