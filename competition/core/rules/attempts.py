"""The daily limit. Waiting, scored and withdrawn submissions count; rejected and failed do not.

A run that fails on the hidden rows counts too. One that was starved of time or memory counts as
waiting, since it may have seen the hidden rows and will run again.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.conf import settings
from django.db.models import Q, QuerySet

from competition.access import Seat
from competition.core.rules import copies, membership, schedule
from competition.errors import Conflict, Forbidden, OverLimit
from competition.models import (
    WAITING,
    Cause,
    Competition,
    Evaluation,
    Phase,
    Status,
    Submission,
    Team,
    compiled,
)

COUNTED = (*WAITING, Status.DONE, Status.CRASHED)
HOUR = timedelta(hours=1)


@dataclass(frozen=True)
class Attempts:
    used_today: int
    daily_left: int
    granted_left: int
    resets_at: datetime
    # The team's deadline comes before the reset.
    last_day: bool
    # Too many of its files were rejected within an hour.
    paused_until: datetime | None

    @property
    def left(self) -> int:
        return self.daily_left + self.granted_left


def counted(competition: Competition) -> QuerySet[Submission]:
    """The submissions that use an attempt. The caller filters them by team or competition."""
    return Submission.objects.filter(
        Q(evaluations__status__in=COUNTED) | Q(evaluations__cause=Cause.STARVED),
        evaluations__revision=competition.revision_id,
    )


class _Attempt(NamedTuple):
    submission_id: int
    received_at: datetime
    extra: bool
    status: str
    cause: str

    @property
    def counts(self) -> bool:
        return self.status in COUNTED or self.cause == Cause.STARVED


def _attempt_rows(revision_id: int | None, since: datetime) -> QuerySet[Evaluation, Any]:
    rows = Evaluation.objects.filter(revision=revision_id, submission__received_at__gte=since)
    return rows.values_list(
        "submission", "submission__received_at", "submission__extra", "status", "cause"
    )


@compiled.rows
def _team_attempt_rows(
    revision_id: int | None, since: datetime, *, team_id: int
) -> QuerySet[Evaluation, Any]:
    return _attempt_rows(revision_id, since).filter(submission__team=team_id)


def _own_attempts(competition: Competition, team: Team, *, since: datetime) -> list[_Attempt]:
    rows = _team_attempt_rows(competition.revision_id, since, team_id=team.pk)
    return list(map(_Attempt._make, rows))


def daily_attempts_used(competition: Competition, team: Team, *, since: datetime) -> set[int]:
    """The ids of the submissions that used daily attempts, here or in members' former teams."""
    own = _own_attempts(competition, team, since=since)
    return _daily_attempts_used(competition, team, own, since=since)


def _daily_attempts_used(
    competition: Competition, team: Team, own: list[_Attempt], *, since: datetime
) -> set[int]:
    sent = own
    if team.seen_elsewhere:  # Few teams have any.
        seen = _attempt_rows(competition.revision_id, since)
        sent = [*own, *map(_Attempt._make, seen.filter(submission__in=team.seen_elsewhere))]
    daily = [one for one in sent if one.counts and not one.extra]
    return {one.submission_id for one in daily if one.received_at >= since}


def attempts(competition: Competition, team: Team, *, now: datetime) -> Attempts:
    today = schedule.local_day(competition, now)
    midnight = schedule.start_of_day(competition, today)
    own = _own_attempts(competition, team, since=min(midnight, now - HOUR))
    used = len(_daily_attempts_used(competition, team, own, since=midnight))
    rejected = [one.received_at for one in own if one.status == Status.REJECTED]
    resets_at = schedule.start_of_day(competition, today + timedelta(days=1))
    extra = counted(competition).filter(team=team, extra=True).count() if team.granted else 0
    daily_left = competition.daily_limit - used
    if team.merged_at and team.merged_at >= midnight:
        # The two teams' earlier attempts together may leave less than today's limit.
        spent = daily_attempts_used(competition, team, since=_opening_time(competition))
        daily_left = min(daily_left, _total_allowance(competition, now=now) - len(spent))
    return Attempts(
        used_today=used,
        daily_left=max(0, daily_left),
        granted_left=max(0, team.granted - extra),
        resets_at=resets_at,
        last_day=not schedule.is_revealed(competition)
        and resets_at >= schedule.next_cutoff(competition, team, now=now),
        paused_until=hourly_limit_ends(rejected, limit=settings.REJECTED_PER_HOUR, now=now),
    )


def hourly_limit_ends(moments: Iterable[datetime], *, limit: int, now: datetime) -> datetime | None:
    """When an hourly limit next allows an event, or None if it does now."""
    newest_first = sorted((moment for moment in moments if moment > now - HOUR), reverse=True)
    return newest_first[limit - 1] + HOUR if len(newest_first) >= limit else None


def require_open(seat: Seat, *, now: datetime) -> None:
    competition = seat.competition
    if schedule.is_open_for(competition, seat.team, now=now):
        return
    if competition.opens_at and schedule.state(competition, now=now) == schedule.State.SCHEDULED:
        opening = schedule.format_time(competition, competition.opens_at)
        raise Forbidden(f"The competition opens on {opening}.")
    deadline = schedule.format_time(competition, schedule.deadline(competition, seat.team))
    raise Forbidden(f"The competition closed on {deadline}.")


def require_may_submit(seat: Seat, left: Attempts, *, now: datetime) -> None:
    """Refuse what the clock or a limit forbids."""
    competition = seat.competition
    if competition.phase in (Phase.PREPARING, Phase.INVALID):
        raise Conflict("This competition's data is not ready yet.")
    if refusal := copies.practice_refusal(competition, for_staff=seat.is_staff):
        raise Forbidden(refusal)
    if seat.is_staff:
        return
    if seat.team.disqualified:
        raise Forbidden(membership.DISQUALIFIED)
    late = schedule.is_in_late_window(competition, seat.team, now=now)
    if not (late or schedule.is_revealed(competition)):
        require_open(seat, now=now)
    if not left.left:
        outlook = f"They reset on {schedule.format_time(competition, left.resets_at)}."
        if left.last_day:
            outlook = "No more come before the deadline. You can still select your finals."
            outlook = "No more come before the late window ends." if late else outlook
        raise OverLimit(
            f"Your team has used today's attempts ({competition.daily_limit} a day). {outlook}",
            resets_at=left.resets_at.astimezone(competition.zone),
        )
    if left.paused_until:
        again = schedule.format_time(competition, left.paused_until)
        outlook = f"Your attempts are kept. Try again after {again}, and check your file meanwhile."
        cutoff = schedule.next_cutoff(competition, seat.team, now=now)
        if left.last_day and left.paused_until >= cutoff:
            outlook = "The pause outlasts the deadline, so ask your instructor for an extension."
        raise OverLimit(
            f"That makes {settings.REJECTED_PER_HOUR} rejected files within an hour, "
            f"so submitting is paused. {outlook}",
            resets_at=left.paused_until,
        )


def _opening_time(competition: Competition) -> datetime:
    return competition.opens_at or competition.created_at


def _total_allowance(competition: Competition, *, now: datetime) -> int:
    """The daily attempts that one team has had, from the opening to the end of today."""
    days = schedule.local_day(competition, now) - schedule.local_day(
        competition, _opening_time(competition)
    )
    return (days.days + 1) * competition.daily_limit


def left_if_merged(competition: Competition, *teams: Team, now: datetime) -> int:
    """The attempts that these teams would have left today if they merged."""
    today = schedule.start_of_day(competition, schedule.local_day(competition, now))
    used, spent = (
        set().union(*(daily_attempts_used(competition, team, since=since) for team in teams))
        for since in (today, _opening_time(competition))
    )
    daily = min(
        competition.daily_limit - len(used), _total_allowance(competition, now=now) - len(spent)
    )
    return max(0, daily) + sum(attempts(competition, t, now=now).granted_left for t in teams)


def excess_if_merged(competition: Competition, *teams: Team, now: datetime) -> int:
    """How many more submissions these teams have made than one team could have by now."""
    used = [
        daily_attempts_used(competition, team, since=_opening_time(competition)) for team in teams
    ]
    allowed = max(_total_allowance(competition, now=now), *map(len, used))
    return max(0, len(set().union(*used)) - allowed)
