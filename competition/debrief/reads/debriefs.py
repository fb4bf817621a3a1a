"""Reading a debrief, which a worker has made after the reveal."""

from dataclasses import dataclass
from enum import StrEnum

from django.db.models import QuerySet

from competition.access import Seat
from competition.core.rules import schedule
from competition.debrief.rules.contents import ENDINGS, Chart, Contents
from competition.errors import Conflict, Forbidden, NotFound
from competition.models import WAITING, Competition, Debrief, Job, Role

# The stretch of the progress bar for each job that leads to a debrief.
STAGES: dict[str, tuple[float, float]] = {
    Job.Kind.PRIVATE_SCORES: (0, 0.6),
    Job.Kind.DEBRIEF: (0.6, 0.9),
    Job.Kind.CHARTS: (0.9, 1),
}


class State(StrEnum):
    WAITING = "waiting"
    FAILED = "failed"
    READY = "ready"


@dataclass(frozen=True)
class Progress:
    state: State
    share: float


@dataclass(frozen=True)
class Overview:
    progress: Progress
    # Both None until the debrief is ready.
    teams: int | None
    submissions: int | None
    charts: list[Chart]


@dataclass(frozen=True)
class NamedTeam:
    id: int
    name: str


@dataclass(frozen=True)
class Likeness:
    teams: list[NamedTeam]
    kind: str  # identical, close, shared or constant
    text: str

    @property
    def is_pair(self) -> bool:
        return self.kind in ("identical", "close")


def require_revealed(competition: Competition) -> None:
    if not schedule.is_revealed(competition):
        raise Forbidden("The debrief follows the reveal. Nobody has a preview.")


def _current(competition: Competition) -> QuerySet[Debrief]:
    require_revealed(competition)
    drawn = Debrief.objects.filter(data__isnull=False).defer("statistics")
    return drawn.filter(reveal__revision=competition.revision_id)


def _contents(competition: Competition) -> Contents | None:
    debrief = _current(competition).first()
    return Contents.from_json(debrief.data) if debrief else None


def _require_contents(competition: Competition) -> Contents:
    if contents := _contents(competition):
        return contents
    raise Conflict("The debrief is not ready yet.")


def progress(competition: Competition) -> Progress:
    # Jobs are read first: one that ends in between has stored its debrief.
    jobs = competition.jobs.filter(kind__in=(Job.Kind.REVEAL, *STAGES), status__in=WAITING)
    # Charts are queued by a new name too, and can only be drawn once the other jobs have ended.
    latest = max(jobs, key=lambda job: (job.kind != Job.Kind.CHARTS, job.pk), default=None)
    if _current(competition).exists():
        return Progress(State.READY, 1)
    if latest is None:
        return Progress(State.FAILED, 0)
    start, end = STAGES.get(latest.kind, (0, 0))
    return Progress(State.WAITING, round(start + (end - start) * latest.progress, 2))


def overview(seat: Seat) -> Overview:
    """Anybody who may see the boards may see this."""
    if contents := _contents(seat.competition):
        ready = Progress(State.READY, 1)
        return Overview(ready, contents.teams, contents.submissions, contents.charts)
    return Overview(progress(seat.competition), None, None, [])


def path_of(seat: Seat, name: str) -> str:
    """Where the store keeps a chart's picture or data."""
    contents = _require_contents(seat.competition)
    if name not in {chart.name + ending for chart in contents.charts for ending in ENDINGS}:
        raise NotFound("The debrief has no such file.")
    return f"{contents.folder}/{name}"


def similar(seat: Seat) -> list[Likeness]:
    """Pairs, the most unusual first, then files that many teams sent."""
    seat.require(Role.ASSISTANT)
    found = _require_contents(seat.competition).similar
    groups = [
        ([pair.first, pair.second], "identical" if pair.identical else "close", pair.text)
        for pair in found.pairs
    ]
    groups += [(f.teams, "constant" if f.constant else "shared", f.text) for f in found.shared]
    named: dict[int | str, NamedTeam] = {
        pk: NamedTeam(pk, name) for pk, name in seat.competition.teams.values_list("pk", "name")
    }
    return [
        Likeness([named[pk] for pk in teams], kind, text)
        for teams, kind, text in groups
        if all(pk in named for pk in teams)
    ]
