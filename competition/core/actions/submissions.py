"""Submitting, checking a file, selecting finals and withdrawing."""

import math
from collections.abc import Collection
from contextlib import AbstractContextManager
from datetime import datetime
from typing import Any

from django.conf import settings
from django.core.files.base import File
from django.db import transaction
from django.db.models import QuerySet

from competition import access
from competition.access import Seat
from competition.core import hooks
from competition.core.actions import audit, inputs, ledger, locks, standings
from competition.core.rules import attempts, downloads, final_points, finals, schedule
from competition.errors import Conflict, Forbidden, OverLimit, Refused
from competition.infra import dispatch, files, stale_points
from competition.models import (
    CHECK_JOBS,
    Job,
    Phase,
    Role,
    Submission,
    Team,
    Timing,
    compiled,
    payloads,
)
from competition.models.change_causes import by_staff, by_student

BASELINE_ADDED = "A baseline was added."


def submit(
    seat: Seat,
    file: "File[Any]",
    *,
    now: datetime,
    description: str = "",
    validation_score: float | None = None,
    baseline: str = "",
    idempotency_key: str = "",
) -> Submission:
    """Take a file for scoring. Once this returns, the submission survives any crash.

    `now` is the time of receipt. A repeat with the same key returns the first submission.
    """
    seat.require(Role.ASSISTANT if baseline else Role.PARTICIPANT)
    inputs.require_size(file, limit=settings.MAX_SUBMISSION_BYTES, field="file")
    if validation_score is not None and not math.isfinite(validation_score):
        raise Refused("The validation score must be a finite number.", field="validation_score")
    submission = Submission(
        competition=seat.competition,
        team=seat.team,
        author=seat.user,
        received_at=now,
        path=files.new_path(seat.competition, "submissions"),
        file_name=(file.name or "submission")[-255:],
        size=file.size,
        sha256=files.sha256(file),
        description=description.strip(),
        validation_score=validation_score,
        baseline=baseline.strip(),
        idempotency_key=idempotency_key,
    )
    with inputs.as_refusal():
        submission.clean_fields(exclude=["competition", "team", "author", "sender", "sent_in"])
    writing: AbstractContextManager[object] = transaction.atomic()
    if baseline:  # Everybody's points may depend on a baseline.
        cause = by_staff(seat.user, BASELINE_ADDED)
        writing = ledger.writing(seat.competition, cause, teams=[seat.team.pk])
    with files.kept_if_committed(files.store(), submission.path, file), writing:
        seat = locks.own_team(seat)
        first = _original_of_repeat(submission)
        if first is None:
            _accept(seat, submission)
            return submission
    files.store().delete(submission.path)
    return first


@compiled.rows
def _sent_with_key(key: str, *, author_id: int | None, competition_id: int) -> QuerySet[Submission]:
    sent = Submission.objects.filter(author=author_id, competition=competition_id)
    return sent.filter(idempotency_key=key).order_by("pk")


@compiled.rows
def _latest_receipt(team_id: int) -> QuerySet[Submission, datetime]:
    sent = Submission.objects.filter(team=team_id)
    return sent.order_by("-received_at").values_list("received_at", flat=True)[:1]


def _original_of_repeat(repeat: Submission) -> Submission | None:
    if not repeat.idempotency_key:
        return None
    earlier = _sent_with_key(
        repeat.idempotency_key, author_id=repeat.author_id, competition_id=repeat.competition_id
    )
    first = next(iter(earlier), None)
    if first and first.sha256 != repeat.sha256:
        raise Conflict("This Idempotency-Key was used for another file.")
    return first


def _accept(seat: Seat, submission: Submission) -> None:
    if submission.baseline:
        final_points.require_may_change(seat, "add a baseline")
    submission.sender, submission.sent_in = seat.participant, seat.team
    submission.edition = seat.competition.edition
    submission.taken_as = timing = _timing(seat, now=submission.received_at)
    submission.late, submission.in_late_window = timing != Timing.ON_TIME, timing == Timing.LATE
    submission.extra = require_may_submit(seat, now=submission.received_at)
    if seat.competition.ladder:
        # Of two overlapping uploads, the one accepted second must not get the earlier time.
        submission.received_at = max([submission.received_at, *_latest_receipt(seat.team.pk)])
    compiled.insert(submission)
    if (kind := hooks.kind_of(seat.competition)).has_runs:
        run = kind.run_payload(
            path=submission.path, sha256=submission.sha256, file_name=submission.file_name
        )
        dispatch.start_run(run, team=seat.team, by=seat.user, submission=submission)
    dispatch.evaluate(submission, revision_id=schedule.revision(seat.competition).pk)
    if submission.baseline:
        text = f"Added the baseline “{submission.baseline}”."
        audit.record(seat, text, correction=BASELINE_ADDED)
    if timing != Timing.PRACTICE and seat.competition.grading:
        stale_points.points_may_change(seat.competition)


def _timing(seat: Seat, *, now: datetime) -> Timing:
    if schedule.is_revealed(seat.competition):
        return Timing.PRACTICE
    is_late = not seat.is_staff and schedule.is_in_late_window(seat.competition, seat.team, now=now)
    return Timing.LATE if is_late else Timing.ON_TIME


def require_may_submit(seat: Seat, *, now: datetime) -> bool:
    """Refuse what the clock or a limit forbids. Return whether it takes a granted attempt."""
    seat.require(Role.PARTICIPANT)
    left = attempts.attempts(seat.competition, seat.team, now=now)
    attempts.require_may_submit(seat, left, now=now)
    return not seat.is_staff and not left.daily_left


def check(seat: Seat, file: "File[Any]", *, now: datetime) -> Job:
    """Have a worker read or run a file as it would a submission.

    There is no score, and no attempt is used.
    """
    downloads.require_released(seat, now=now)
    schedule.revision(seat.competition)
    inputs.require_size(file, limit=settings.MAX_SUBMISSION_BYTES, field="file")
    path, run = files.new_path(seat.competition, "checks"), None
    if (kind := hooks.kind_of(seat.competition)).has_runs:
        if seat.competition.phase in (Phase.PREPARING, Phase.INVALID):
            raise Conflict("This competition's data is not ready yet.")
        run = kind.run_payload(path=path, sha256=files.sha256(file), file_name=file.name or "")
    with files.kept_if_committed(files.store(), path, file), transaction.atomic():
        locks.team(seat.team.pk)
        earlier = Job.objects.filter(kind__in=CHECK_JOBS, requested_by=seat.user)
        recent = earlier.filter(created_at__gt=now - attempts.HOUR).values_list(
            "created_at", flat=True
        )
        if again := attempts.hourly_limit_ends(recent, limit=settings.CHECKS_PER_HOUR, now=now):
            raise OverLimit(
                f"That makes {settings.CHECKS_PER_HOUR} checks within an hour. "
                f"Try again after {schedule.format_time(seat.competition, again)}.",
                resets_at=again,
            )
        if run:
            return dispatch.start_run(run, team=seat.team, by=seat.user)
        return dispatch.start(
            Job.Kind.CHECK, seat.competition, payloads.Check(path=path), by=seat.user
        )


@transaction.atomic
def select_finals(seat: Seat, submission_ids: Collection[int], *, now: datetime) -> None:
    """Make these the team's selected submissions, in place of any before."""
    seat.require(Role.PARTICIPANT)
    seat = locks.own_team(seat)
    attempts.require_open(seat, now=now)
    competition, wanted = seat.competition, set(submission_ids)
    selected = seat.team.submissions.filter(selected=True)
    # A team can always unselect, also where the number of finals has been lowered since.
    if len(wanted) > competition.max_finals and not wanted < {entry.pk for entry in selected}:
        message = f"Select at most {competition.max_finals}. Unselect one to make room."
        raise Refused(message, field="submissions")
    own = Team.objects.filter(pk=seat.team.pk)
    eligible = finals.candidates(schedule.revision(competition), own).get(seat.team.pk, [])
    if seat.is_staff or not wanted <= {entry.submission_id for entry in eligible}:
        raise Refused(
            "Only your team's scored submissions that can rank can be finals.", field="submissions"
        )
    selected.update(selected=False)
    seat.team.submissions.filter(pk__in=wanted).update(selected=True)


@transaction.atomic
def set_final(seat: Seat, submission_id: int, *, selected: bool, now: datetime) -> None:
    """Select or unselect one submission. The others stay as they are once the team is locked."""
    seat = locks.own_team(seat)
    ids = set(seat.team.submissions.filter(selected=True).values_list("pk", flat=True))
    select_finals(seat, ids | {submission_id} if selected else ids - {submission_id}, now=now)


@transaction.atomic
def withdraw(seat: Seat, submission_id: int, *, now: datetime) -> None:
    """A team takes back one of its own submissions, before its deadline."""
    seat.require(Role.PARTICIPANT)
    cause = by_student("A submission was withdrawn.")
    with ledger.writing(seat.competition, cause, teams=[seat.team.pk], now=now):
        _take_back(locks.own_team(seat), submission_id, now=now)


def _take_back(seat: Seat, submission_id: int, *, now: datetime) -> None:
    _, submission = access.submission(seat.user, submission_id)
    if seat.is_staff:
        raise Forbidden("Staff give a reason for a withdrawal.", field="reason")
    attempts.require_open(seat, now=now)
    if seat.competition.ladder:
        # Withdrawing the standing submission would uncover the scores held against it.
        raise Forbidden("Under the Ladder only staff can withdraw a submission.")
    seat.team.submissions.filter(pk=submission.pk, withdrawn=False).update(taken_back_at=now)
    mark_withdrawn(seat, submission)


def mark_withdrawn(seat: Seat, submission: Submission) -> None:
    # The row stays: deleting it would refund an attempt whose score was seen.
    Submission.objects.filter(pk=submission.pk).update(withdrawn=True, selected=False)
    standings.team_changed(seat.competition, submission.team_id)
