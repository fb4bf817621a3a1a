"""Restoring lost files, and queuing again the work that failed without them."""

from datetime import datetime
from typing import Any

from django.core.files.base import File
from django.db import transaction
from django.db.models import Q

from competition.access import Seat
from competition.core import hooks
from competition.core.actions import audit, ledger, locks, standings
from competition.core.reads import lost_files
from competition.core.rules import runs, schedule
from competition.errors import Conflict, NotFound, Refused
from competition.infra import dispatch, files, stale_points
from competition.models import (
    AuditEvent,
    Cause,
    Competition,
    DataFile,
    Evaluation,
    Job,
    Role,
    Status,
    Submission,
)
from competition.models.change_causes import by_staff
from competition.models.lost_files import LostFile

SCORED = "A submission that the server had left out was scored."


def put_back(seat: Seat, submission_id: int, file: "File[Any]") -> None:
    """Store a submission's file again. It must be identical to the one that was submitted."""
    seat.require(Role.ORGANIZER)
    submission = seat.competition.submissions.filter(pk=submission_id).first()
    if submission is None:
        raise NotFound("There is no such submission.")
    if files.sha256(file) != submission.sha256:
        raise Refused(
            f"That is not the file that was submitted: “{submission.file_name}”, of "
            f"{submission.size:,} bytes, with the SHA-256 {submission.sha256}. "
            "A file that was saved again may differ, however alike it looks.",
            field="file",
        )
    with transaction.atomic():
        seat = locks.own_competition(seat)  # So that a deletion cannot miss the new file.
        if seat.competition.submissions.filter(pk=submission.pk, erased=True).exists():
            raise Conflict(lost_files.why_erased(seat.competition))
        files.store().save(submission.path, file)
        _resume_in_ledger(seat, list(seat.competition.lost_files.filter(path=submission.path)))


def look_again(seat: Seat) -> int:
    """Resume work with files that were copied back by hand. Return how many are still lost.

    Only workers can open the vault. Its files count as restored until a worker misses them again,
    and a submission whose predictions are still missing is run again.
    """
    seat.require(Role.ORGANIZER)
    back = [lost for lost in seat.competition.lost_files.all() if _is_restored(lost)]
    with transaction.atomic():
        seat = locks.own_competition(seat)
        competition = seat.competition
        _resume_in_ledger(
            seat, list(competition.lost_files.filter(pk__in=[lost.pk for lost in back]))
        )
        archive = competition.lost_files.filter(
            path__in=competition.files.filter(kind=DataFile.Kind.ARCHIVE).values("path")
        )
        for kind in (Job.Kind.GATE, Job.Kind.PACK):
            last = dispatch.latest(competition, kind)
            if (last and last.status == Status.FAILED) or (kind == Job.Kind.PACK and archive):
                dispatch.start(kind, competition)
    return len(lost_files.still_needed(seat))


def _is_restored(lost: LostFile) -> bool:
    if lost.area != "files":
        return True
    competition = lost.competition
    sent = (
        model._default_manager.filter(competition=competition, path=lost.path)
        for model in hooks.file_models()
    )
    digest = next(
        (digest for rows in sent for digest in rows.values_list("sha256", flat=True)), None
    )
    size = competition.files.filter(path=lost.path).values_list("size", flat=True).first()
    try:
        files.open_checked(files.store(), lost.path, digest=digest, size=size).close()
    except files.Lost:
        return False
    return True


def _resume_in_ledger(seat: Seat, back: list[LostFile]) -> None:
    with ledger.writing(seat.competition, by_staff(seat.user, SCORED)):
        _resume_scoring(seat, back)


def _resume_scoring(seat: Seat, back: list[LostFile]) -> None:
    competition = seat.competition
    failed = list(lost_files.failed_submissions(competition))
    competition.lost_files.filter(pk__in=[lost.pk for lost in back]).delete()
    still_lost = set(lost_files.unscorable_submissions(competition.pk))
    again = [submission for submission in failed if submission not in still_lost]
    if not (back or again):
        return
    paths = [lost.path for lost in back]
    _make_predictions_again(competition, [lost.path for lost in back if lost.area == "vault"])
    queue_again(competition, *again)
    theirs = Q(path__in=paths) | Q(pk__in=[submission.pk for submission in again])
    counts = ~Q(baseline="") | Q(team__is_staff=False) & (Q(late=False) | Q(in_late_window=True))
    unscored = competition.submissions.filter(theirs, counts, withdrawn=False)
    matters = unscored.exclude(private_scores__reveal__revision=competition.revision_id).exists()
    audit.record(
        seat,
        f"Had lost files taken up again: {len(back)}. Submissions queued again: {len(again)}.",
        reason=", ".join(f"{lost.area}/{lost.path}" for lost in back),
        correction=SCORED if matters else "",
    )
    standings.publish_again(competition)


def _make_predictions_again(competition: Competition, paths: list[str]) -> None:
    ended = (Status.DONE, Status.FAILED)
    for run in competition.jobs.filter(submission__path__in=paths, status__in=ended):
        run.payload |= {"again": True}  # See `payloads.Run`.
        _queue(run)


def _queue(work: Evaluation | Job) -> None:
    work.status, work.deaths, work.problems, work.cause = Status.QUEUED, 0, [], ""
    work.due_at = dispatch.first_resend()
    work.save()
    dispatch.send_on_commit(work)


def queue_again(competition: Competition, *failed: Submission) -> None:
    """Score failed submissions of locked teams again. Each keeps its time of receipt."""
    for submission in failed:
        evaluation = submission.evaluations.filter(
            revision=competition.revision_id, status=Status.FAILED
        ).first()
        if evaluation is None:
            raise Conflict("Only a submission that has failed can be scored again.")
        for run in Job.objects.filter(submission=submission, status=Status.FAILED):
            _queue(run)
        _queue(evaluation)
    for submission in failed:
        _score_changed(competition, submission)


def _score_changed(competition: Competition, submission: Submission) -> None:
    standings.replay_ladder(competition, submission)
    standings.team_changed(competition, submission.team_id)
    stale_points.points_may_change(competition)


def score_anew(competition: Competition, submission_id: int) -> None:
    """Score a submission again whose run has made new predictions. The competition is locked.

    They may differ from the lost ones. Both old scores are dropped, so that the public and the
    private score come from the same predictions.
    """
    for submission in competition.submissions.filter(pk=submission_id):
        competition.lost_files.filter(area="vault", path=submission.path).delete()
        submission.private_scores.filter(reveal__revision=competition.revision_id).delete()
        # A rescore under way fills a later revision.
        for evaluation in submission.evaluations.filter(revision__gte=competition.revision_id):
            evaluation.public_score, evaluation.withheld = None, False
            evaluation.attempt += 1
            _queue(evaluation)
        _score_changed(competition, submission)
        AuditEvent.objects.create(
            competition=competition,
            text=f"Submission {submission.pk} has predictions again, and is scored anew.",
            correction=SCORED if schedule.is_revealed(competition) else "",
        )


@transaction.atomic
def set_runs_aside(seat: Seat, *, now: datetime) -> None:
    """Let the reveal go on while the runs are stalled. `look_again` queues them again."""
    seat.require(Role.ORGANIZER)
    competition = locks.competition_and_teams(seat.competition.pk)
    kind = hooks.kind_of(competition)
    noun = kind.wording.noun
    if not (reason := kind.stalled(competition, now=now)):
        raise Conflict(f"No {noun} is held up now, so there is none to set aside.")
    stalled, problems = runs.waiting(competition), [lost_files.NOT_RUN.format(noun=noun)]
    failed = {"status": Status.FAILED, "cause": Cause.NOT_RUN, "due_at": None, "finished_at": now}
    waiting = Evaluation.objects.filter(submission__run__in=stalled, status=Status.QUEUED)
    waiting.update(**failed, problems=problems)
    count = stalled.update(**failed, problems=problems)
    stale_points.points_may_change(competition)
    audit.record(seat, f"Set aside the {noun}s that could not be run: {count}.", reason=reason)
