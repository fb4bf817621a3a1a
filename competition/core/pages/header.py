"""The head of a competition's pages: its state, the time left and the next thing to do."""

from dataclasses import dataclass
from datetime import datetime

from django.http import HttpRequest
from django.urls import reverse

from competition.access import Seat
from competition.core import hooks
from competition.core.rules import membership, schedule
from competition.core.rules.schedule import State


@dataclass(frozen=True)
class NextStep:
    label: str
    url: str


@dataclass(frozen=True)
class Header:
    state: State
    moment_label: str
    moment: datetime
    seconds_left: int
    step: NextStep | None
    may_reveal: bool


def describe(seat: Seat, *, now: datetime) -> Header:
    state, label, moment = _clock(seat, now=now)
    running = state in (State.SCHEDULED, State.OPEN, State.CLOSED)
    seconds_left = max(0, int((moment - now).total_seconds())) if running else 0
    step = _next_step(seat, state, now=now)
    return Header(state, label, moment, seconds_left, step, _may_reveal(seat, now=now))


def _may_reveal(seat: Seat, *, now: datetime) -> bool:
    return seat.is_organizer and schedule.awaits_organizer(seat.competition, now=now)


def is_outdated(request: HttpRequest, seat: Seat, *, now: datetime) -> bool:
    """Whether the polling page was rendered in another state or under another deadline."""
    return "stamp" in request.GET and request.GET["stamp"] != stamp(seat, now=now)


def stamp(seat: Seat, *, now: datetime) -> str:
    """A summary of the header that an open page sends when it polls. A change reloads the page."""
    state, _, moment = _clock(seat, now=now)
    out = bool(seat.participant and seat.team.disqualified)
    revision, may_reveal = seat.competition.revision_id, _may_reveal(seat, now=now)
    return f"{state}.{moment.timestamp():.0f}.{now < moment:d}.{out:d}.{revision}.{may_reveal:d}"


def _clock(seat: Seat, *, now: datetime) -> tuple[State, str, datetime]:
    competition = seat.competition
    state = schedule.state(competition, now=now)
    label, moment = "Closes", competition.closes_at
    if state == State.SCHEDULED and competition.opens_at:
        label, moment = "Opens", competition.opens_at
    elif state == State.REVEALED:
        label = "Closed"
    elif seat.participant and schedule.is_in_late_window(competition, seat.team, now=now):
        label, moment = "Late files until", schedule.next_cutoff(competition, seat.team, now=now)
    elif seat.participant and schedule.deadline(competition, seat.team) > moment:
        label, moment = "Your extension ends", schedule.deadline(competition, seat.team)
    elif state == State.CLOSED:
        label = "Closed"
    return state, label, moment


def _next_step(seat: Seat, state: State, *, now: datetime) -> NextStep | None:
    competition = seat.competition

    def step(label: str, route: str) -> NextStep:
        return NextStep(label, reverse(route, args=[competition.slug]))

    if state == State.REVEALED:
        return step("See the results", "board")
    if seat.participant is None:
        return None if state == State.CLOSED else step("Join", "join_public")
    if not seat.is_staff:
        is_open = schedule.is_open_for(competition, seat.team, now=now)
        if seat.team.disqualified:
            return None
        invited = competition.max_team_size > 1 and seat.team.invitations_received.exists()
        if invited and not membership.why_team_is_fixed(competition, seat.team, now=now):
            return step("Answer a team invitation", "team")
        if schedule.is_in_late_window(competition, seat.team, now=now):
            return step("Submit late", "submissions")
        what = hooks.kind_of(competition).wording.to_submit
        return step(f"Submit {what}", "submissions") if is_open else None
    if _may_reveal(seat, now=now):
        return step("Go to the reveal", "projector")
    for_staff = {
        State.INVALID: step("Fix the draft", "manage"),
        State.DRAFT: step("Review and launch", "manage"),
        State.SCHEDULED: step("Invite students", "manage"),
        State.OPEN: step("Project the board", "projector"),
    }
    return for_staff.get(state)
