"""A competition's state and deadlines at a given time, and what its reveal waits for."""

from datetime import UTC, date, datetime, time, timedelta
from enum import StrEnum

from django.db.models import Q

from competition.core import hooks
from competition.errors import Conflict
from competition.models import (
    WAITING,
    Competition,
    Evaluation,
    Heartbeat,
    Job,
    Phase,
    Revision,
    Team,
)

# An upload received just in time may need a moment to be committed.
REVEAL_GRACE = timedelta(seconds=2)


class State(StrEnum):
    PREPARING = "preparing"
    INVALID = "invalid"
    DRAFT = "draft"
    SCHEDULED = "scheduled"
    OPEN = "open"
    CLOSED = "closed"
    REVEALED = "revealed"


def is_revealed(competition: Competition) -> bool:
    """Whether the private board is out. Until then nothing private exists."""
    return competition.revealed_at is not None


def state(competition: Competition, *, now: datetime) -> State:
    if competition.phase == Phase.DRAFT:
        if wait := hooks.kind_of(competition).draft_wait(competition):
            return State.INVALID if wait.has_failed else State.PREPARING
        return State.DRAFT
    if competition.phase != Phase.LAUNCHED:
        return State(competition.phase)
    if is_revealed(competition):
        return State.REVEALED
    if now >= competition.closes_at:
        return State.CLOSED
    if competition.opens_at and now < competition.opens_at:
        return State.SCHEDULED
    return State.OPEN


def revision(competition: Competition) -> Revision:
    """The current revision. Raises Conflict while the competition has no split."""
    if competition.revision is None:
        raise Conflict("This competition's data is not ready yet.")
    return competition.revision


def deadline(competition: Competition, team: Team) -> datetime:
    return max(competition.closes_at, team.extended_until or competition.closes_at)


def is_open_for(competition: Competition, team: Team, *, now: datetime) -> bool:
    """Whether the team can still submit on time and change its finals."""
    running = state(competition, now=now) in (State.OPEN, State.CLOSED)
    return running and now < deadline(competition, team)


def is_in_late_window(competition: Competition, team: Team, *, now: datetime) -> bool:
    """Whether a file from the team would now be late, and could still earn points."""
    until = competition.late_until
    closed = state(competition, now=now) == State.CLOSED
    return closed and until is not None and deadline(competition, team) <= now < until


def next_cutoff(competition: Competition, team: Team, *, now: datetime) -> datetime:
    """The team's deadline or, while it is in the late window, the end of that window."""
    until = competition.late_until if is_in_late_window(competition, team, now=now) else None
    return until or deadline(competition, team)


def _team_with_longest_extension(competition: Competition) -> Team | None:
    """The team with the longest extension. A disqualified one cannot submit, so nobody waits."""
    extended = competition.teams.filter(extended_until__gt=competition.closes_at)
    return extended.filter(disqualified=False).order_by("extended_until", "pk").last()


def last_deadline(competition: Competition) -> datetime:
    """The latest of the deadline, all extensions and the end of the late window."""
    team = _team_with_longest_extension(competition)
    last = deadline(competition, team) if team else competition.closes_at
    return max(last, competition.late_until or last)


def running_extension(competition: Competition, *, now: datetime) -> str | None:
    """The extension or the late window, whichever ends last, in words for staff."""
    end = last_deadline(competition)
    if end <= max(now, competition.closes_at):
        return None
    team = None if end == competition.late_until else _team_with_longest_extension(competition)
    what = f"the extension of “{team.name}”" if team else "the late window"
    return f"{what}, which ends on {format_time(competition, end)}"


def awaits_organizer(competition: Competition, *, now: datetime) -> bool:
    """Whether the reveal is held, and an organizer can release it now."""
    held = competition.hold_reveal and state(competition, now=now) == State.CLOSED
    return held and now >= last_deadline(competition)


def local_day(competition: Competition, moment: datetime) -> date:
    return moment.astimezone(competition.zone).date()


def start_of_day(competition: Competition, local_day: date) -> datetime:
    return datetime.combine(local_day, time.min, competition.zone).astimezone(UTC)


def format_time(competition: Competition, moment: datetime) -> str:
    """A time for messages and pages: in the competition's zone, with the zone's name."""
    local = moment.astimezone(competition.zone)
    return f"{local.day} {local:%b %Y, %H:%M} {competition.time_zone}"


def is_scoring(competition: Competition) -> bool:
    """Whether any submission that can count still waits for its score."""
    return Evaluation.objects.filter(
        Q(submission__late=False) | Q(submission__in_late_window=True),
        submission__competition=competition.pk,
        due_at__isnull=False,
        revision=competition.revision_id,
    ).exists()


def may_still_arrive(until: datetime, *, now: datetime) -> bool:
    """Whether a busy web server may still hold an upload that reached it before `until`."""
    behind = Heartbeat.objects.alive(now=now).filter(answered_until__lt=until)
    return now < until + REVEAL_GRACE or behind.exists()


def reveal_waits_for(competition: Competition, *, now: datetime) -> str | None:
    """Why the private board cannot be published yet, or None if it can."""
    if state(competition, now=now) != State.CLOSED:
        return "the close"
    last = last_deadline(competition)
    if now < last and last > competition.closes_at:
        what = "the late window" if last == competition.late_until else "an extended deadline"
        return f"{what}, which ends on {format_time(competition, last)}"
    if competition.hold_reveal:
        return "the organizer to reveal it"
    if may_still_arrive(last, now=now) or is_scoring(competition):
        return "the last submissions to be scored"
    if competition.jobs.filter(kind=Job.Kind.RESCORE, status__in=WAITING).exists():
        return "a rescore to finish"
    return None
