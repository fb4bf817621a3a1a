"""Staff's repairs to teams, submissions and scores. Each takes a reason for the audit log."""

from contextlib import AbstractContextManager, nullcontext
from datetime import datetime
from typing import Any

from django.conf import settings
from django.core.files.base import File
from django.db import transaction

from competition import access
from competition.access import Seat
from competition.core.actions import (
    audit,
    inputs,
    ledger,
    locks,
    recovery,
    standings,
    submissions,
    teams,
)
from competition.core.actions.ledger import Writing
from competition.core.rules import final_points, schedule
from competition.errors import Conflict, NotFound, Refused
from competition.infra import dispatch, files
from competition.models import Decision, Job, Phase, Role, Status, Submission, Team, payloads
from competition.models.change_causes import by_staff
from scoring import metrics
from scoring.metrics import Params

MAX_GRANT = 1000


def _lock(seat: Seat, team_id: int, *, role: Role) -> tuple[Seat, Team]:
    seat.require(role)
    seat = locks.own_competition(seat)
    team = access.team(seat, team_id)
    if team.is_staff:
        raise Conflict("That is the staff's team, which does not compete.")
    return seat, team


def _writing(
    seat: Seat, cause: str, *teams: int, now: datetime | None = None
) -> AbstractContextManager[Writing]:
    return ledger.writing(seat.competition, by_staff(seat.user, cause), teams=teams, now=now)


def _decide(write: Writing, team: Team, kind: Decision.Kind, value: object) -> None:
    """Record the decision for each active student of the team or, without any, each dropped one."""
    members = team.participants.order_by("pk")
    if not (students := members.filter(active=True) or members):
        raise Conflict(f"“{team.name}” has no students.")
    write.decide(Decision(participant=one, kind=kind, value=value) for one in students)


@transaction.atomic
def grant_attempts(seat: Seat, team_id: int, *, attempts: int, reason: str) -> None:
    """Grant extra attempts. They are used after the daily ones, and do not expire."""
    seat, team = _lock(seat, team_id, role=Role.ASSISTANT)
    if not 0 < attempts <= MAX_GRANT:
        raise Refused(f"Grant 1 to {MAX_GRANT} attempts.", field="attempts")
    with _writing(seat, "Attempts were granted.", team.pk) as write:
        write.decide([Decision(team=team, kind=Decision.Kind.ATTEMPTS, value=attempts)])
    audit.record(
        seat, f"Granted “{team.name}” extra attempts: {attempts}.", reason=inputs.reason(reason)
    )


@transaction.atomic
def extend_deadline(
    seat: Seat, team_id: int, *, until: datetime | None, reason: str, now: datetime
) -> None:
    """Extend a team's deadline or, with None, end the extension. The reveal waits for it."""
    seat, team = _lock(seat, team_id, role=Role.ASSISTANT)
    competition = seat.competition
    if schedule.is_revealed(competition):
        raise Conflict("A revealed competition never reopens.")
    if until and not (until > competition.closes_at and until.year < 2200):
        raise Refused("An extension ends after the deadline.", field="until")
    with _writing(seat, "A team's deadline was moved.", team.pk, now=now) as write:
        _decide(write, team, Decision.Kind.EXTENSION, until and until.isoformat())
    told = f"to {schedule.format_time(competition, until)}" if until else "back to the common one"
    audit.record(seat, f"Moved the deadline of “{team.name}” {told}.", reason=inputs.reason(reason))


@transaction.atomic
def rename_team(seat: Seat, team_id: int, *, team_name: str, reason: str) -> None:
    seat, team = _lock(seat, team_id, role=Role.ASSISTANT)
    old = team.name
    teams.set_name(seat.competition, team, team_name)
    audit.record(seat, f"Renamed “{old}” to “{team.name}”.", reason=inputs.reason(reason))
    standings.names_changed(seat.competition)


@transaction.atomic
def set_disqualified(seat: Seat, team_id: int, *, disqualified: bool, reason: str) -> None:
    seat, team = _lock(seat, team_id, role=Role.ORGANIZER)
    verb = "disqualified" if disqualified else "reinstated"
    if team.disqualified == disqualified:
        raise Conflict(f"“{team.name}” is {'already' if disqualified else 'not'} disqualified.")
    with _writing(seat, f"A team was {verb}.", team.pk) as write:
        _decide(write, team, Decision.Kind.DISQUALIFIED, disqualified)
    text = f"{verb.capitalize()} “{team.name}”."
    audit.record(seat, text, reason=inputs.reason(reason), correction=f"A team was {verb}.")


def _lock_submission(seat: Seat, submission_id: int) -> tuple[Seat, Submission, Team]:
    seat.require(Role.ASSISTANT)
    seat = locks.own_competition(seat)
    submission = seat.competition.submissions.filter(pk=submission_id).first()
    if submission is None:
        raise NotFound("There is no such submission.")
    if submission.withdrawn:
        raise Conflict("That submission is withdrawn.")
    return seat, submission, submission.team


def _bears_on_points(submission: Submission, team: Team) -> bool:
    practice = submission.late and not submission.in_late_window
    return bool(submission.baseline) or not (practice or team.is_staff)


@transaction.atomic
def withdraw(seat: Seat, submission_id: int, *, reason: str) -> None:
    seat, submission, team = _lock_submission(seat, submission_id)
    kind = "baseline" if submission.baseline else "submission"
    if matters := _bears_on_points(submission, team):
        final_points.require_may_change(seat, f"withdraw a {kind}")
    audit.record(
        seat,
        f"Withdrew {kind} {submission.pk} of “{team.name}”.",
        reason=inputs.reason(reason),
        correction=f"A {kind} was withdrawn." if matters else "",
    )
    with _writing(seat, f"A {kind} was withdrawn.", submission.sent_in_id):
        submissions.mark_withdrawn(seat, submission)
        standings.replay_ladder(seat.competition, submission)


@transaction.atomic
def score_again(seat: Seat, submission_id: int, *, reason: str) -> None:
    """Queue a submission that the server failed on. It keeps its time of receipt."""
    seat, submission, team = _lock_submission(seat, submission_id)
    if matters := _bears_on_points(submission, team):
        final_points.require_may_change(seat, "have a submission scored again")
    with _writing(seat, recovery.SCORED, submission.sent_in_id):
        recovery.queue_again(seat.competition, submission)
        # If its file is still lost, the worker records that again.
        seat.competition.lost_files.filter(path=submission.path).delete()
    audit.record(
        seat,
        f"Had submission {submission.pk} of “{team.name}” scored again.",
        reason=inputs.reason(reason),
        correction="A submission that had failed was scored again." if matters else "",
    )


def rescore(
    seat: Seat, *, metric: str, params: Params, labels: "File[Any] | None", reason: str
) -> Job:
    """Score everything again, under a new metric or corrected labels. The boards change once."""
    seat.require(Role.ORGANIZER)
    reason = inputs.reason(reason)
    with inputs.as_refusal("metric"):
        title = metrics.get(metric).title
    path = None
    keeping: AbstractContextManager[None] = nullcontext()
    if labels is not None:
        inputs.require_size(labels, limit=settings.MAX_TABLE_BYTES, field="labels")
        path = files.new_path(seat.competition, "corrections")
        keeping = files.kept_if_committed(files.inbox(), path, labels)
    with keeping, transaction.atomic():
        seat = locks.own_competition(seat)
        competition = seat.competition
        if competition.phase != Phase.LAUNCHED:
            raise Conflict("Before the launch, change the split instead.")
        if dispatch.under_way(competition, Job.Kind.RESCORE):
            raise Conflict("A rescore is under way. Wait for it to finish.")
        with_labels = ", with corrected labels" if path else ""
        audit.record(seat, f"Started a rescore by {title}{with_labels}.", reason=reason)
        asked = payloads.Rescore(metric=metric, params=params, labels=path)
        with _writing(seat, "Everything was rescored."):
            return dispatch.start(Job.Kind.RESCORE, competition, asked, by=seat.user)


@transaction.atomic
def dismiss_rescore(seat: Seat) -> None:
    """Delete rejected and failed rescores. The audit log keeps the last one's problems."""
    seat.require(Role.ORGANIZER)
    seat = locks.own_competition(seat)
    last = dispatch.latest(seat.competition, Job.Kind.RESCORE)
    turned_down = (Status.REJECTED, Status.FAILED)
    if last and last.status in turned_down:
        told = " ".join(last.problems)
        audit.record(seat, f"Dismissed a rescore that did not go through. {told}")
        seat.competition.jobs.filter(kind=Job.Kind.RESCORE, status__in=turned_down).delete()
