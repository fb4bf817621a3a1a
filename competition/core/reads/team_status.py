"""The status of the viewer's team: its attempts, its lost files, and a fingerprint for polling."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from competition.access import Seat
from competition.core import hooks
from competition.core.reads import lost_files
from competition.core.rules import attempts, runs, schedule
from competition.errors import Refused
from competition.models import WAITING, Evaluation, Status

DELAYED_AFTER = timedelta(seconds=15)


@dataclass(frozen=True)
class Allowance(attempts.Attempts):
    # None for staff, who have no limit.
    left_unless_staff: int | None
    time_zone: str
    deadline: datetime
    # Why a submission would be refused now.
    blocked: str | None


def allowance(seat: Seat, *, now: datetime) -> Allowance:
    competition = seat.competition
    left, blocked = attempts.attempts(competition, seat.team, now=now), None
    try:
        attempts.require_may_submit(seat, left, now=now)
    except Refused as refusal:
        blocked = refusal.detail
    return Allowance(
        left_unless_staff=None if seat.is_staff else left.left,
        time_zone=competition.time_zone,
        deadline=schedule.deadline(competition, seat.team),
        blocked=blocked,
        **vars(left),
    )


def lost_submission_ids(seat: Seat) -> list[int]:
    """The team's on-time submissions that have no private score, and whose files are lost."""
    if seat.participant is None or seat.is_staff:
        return []
    competition = seat.competition
    lost = lost_files.unscorable_submissions(competition.pk).filter(
        team=seat.team, withdrawn=False, late=False
    )
    lacking = lost.exclude(private_scores__reveal__revision=competition.revision_id)
    return list(lacking.order_by("pk").values_list("pk", flat=True))


def fingerprint(seat: Seat, *, now: datetime) -> str:
    """A text that changes whenever the team's history or allowance does, in few queries."""
    competition, team = seat.competition, seat.team
    rows = Evaluation.objects.filter(submission__team=team, revision=competition.revision_id)
    facts = rows.order_by("pk").values_list(
        *("status", "submission__received_at", "pk", "public_score"),
        *("submission__selected", "submission__withdrawn"),
    )
    # With time, a waiting submission shows as delayed, and a rejected one stops counting towards a
    # pause.
    ages = {Status.REJECTED.value: attempts.HOUR} | dict.fromkeys(WAITING, DELAYED_AFTER)
    sent = [(row, row[0] in ages and now - row[1] > ages[row[0]]) for row in facts]
    limits = (competition.daily_limit, competition.max_finals, team.granted, team.disqualified)
    queued = []
    has_runs = hooks.kind_of(competition).has_runs
    if has_runs and (own := runs.unfinished().filter(submission__team=team)):
        places = runs.queue_positions(now=now)
        queued = sorted((run.pk, places.get(run.pk)) for run in own)
    return repr((sent, queued, limits, schedule.local_day(competition, now)))
