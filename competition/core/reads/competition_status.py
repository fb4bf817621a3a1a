"""The status of a launched competition: its turnout, and what its reveal waits for."""

from copy import copy
from dataclasses import dataclass
from datetime import datetime

from competition.access import Seat
from competition.core import hooks
from competition.core.reads import lost_files
from competition.core.rules import schedule
from competition.core.rules.schedule import State
from competition.infra import dispatch
from competition.models import Competition, Job, Role, Status


@dataclass(frozen=True)
class RevealStatus:
    state: State
    # The extension that would still run if the competition closed now. It names the team.
    extension: str | None
    waits_for: str | None
    after_closing: str
    # Why the last attempt to publish the private board failed, if it did.
    failure: list[str]
    # Why the waiting runs cannot start, and how many the reveal has gone on without.
    stalled: str
    set_aside: int


@dataclass(frozen=True)
class Turnout:
    students: int
    submissions: int


def reveal_waits_for(competition: Competition, *, for_staff: bool, now: datetime) -> str | None:
    """What a closed competition's reveal waits for. Only staff learn who has an extension."""
    if schedule.state(competition, now=now) != State.CLOSED:
        return None
    extension = for_staff and schedule.running_extension(competition, now=now)
    return extension or schedule.reveal_waits_for(competition, now=now) or "its scores"


def reveal_status(seat: Seat, *, now: datetime) -> RevealStatus:
    seat.require(Role.ASSISTANT)
    competition, closed = seat.competition, copy(seat.competition)
    closed.closes_at = min(closed.closes_at, now)
    extension = schedule.running_extension(closed, now=now)
    last = dispatch.latest(competition, Job.Kind.REVEAL)
    notes = (subject.note_on_closing(competition, now=now) for subject in hooks.subjects())
    return RevealStatus(
        state=schedule.state(competition, now=now),
        extension=extension,
        waits_for=reveal_waits_for(competition, for_staff=True, now=now),
        after_closing=" ".join(
            [_after_closing(extension, held=competition.hold_reveal), *filter(None, notes)]
        ),
        failure=last.problems if last and last.status in (Status.FAILED, Status.REJECTED) else [],
        stalled=hooks.kind_of(competition).stalled(competition, now=now),
        set_aside=lost_files.set_aside_count(competition),
    )


def _after_closing(extension: str | None, *, held: bool) -> str:
    if extension:
        then = ", and then for an organizer to reveal it" if held else ""
        return f"After the close, the private board waits for {extension}{then}."
    if held:
        return "After the close, the private board waits for an organizer to reveal it."
    return "The private board follows the close within seconds, and the competition never reopens."


def turnout(seat: Seat) -> Turnout:
    seat.require(Role.ASSISTANT)
    competition = seat.competition
    return Turnout(
        students=competition.participants.filter(role=Role.PARTICIPANT, active=True).count(),
        submissions=competition.submissions.filter(team__is_staff=False).count(),
    )
