"""Submissions with their status and scores. Private scores appear only after the reveal."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from competition.access import Seat
from competition.core import hooks
from competition.core.rules import finals, runs, schedule
from competition.errors import Conflict
from competition.models import Competition, Evaluation, Job, PrivateScore, Role, Status, Submission
from scoring.tasks.task import Task

STATUS_NAMES = {Status.RUNNING: "scoring", Status.DONE: "scored", Status.CRASHED: "rejected"}


@dataclass(frozen=True)
class SubmissionEntry:
    id: int
    competition: str
    team_id: int
    team: str
    author: str | None
    received_at: datetime
    file_name: str
    size: int
    description: str
    baseline: str
    status: str  # queued, running, scoring, scored, rejected or failed
    problems: list[str]
    validation_score: float | None
    public_score: float | None
    # The Ladder saw no clear improvement, and `public_score` repeats the standing score.
    withheld: bool
    # Both None until the reveal.
    private_score: float | None
    exact_public_score: float | None
    selected: bool
    # One of the team's finals, selected or by default, as things stand.
    counts: bool
    withdrawn: bool
    late: bool
    in_late_window: bool
    # Its run failed on the hidden rows: it is rejected, and has used an attempt.
    crashed: bool
    has_run: bool = False
    # A waiting run's place in the queue, from 1.
    place: int | None = None

    @property
    def waiting(self) -> bool:
        return self.status in ("queued", "running", "scoring")

    @property
    def is_practice(self) -> bool:
        """Whether it was sent after the deadline and any late window, and so counts for nothing."""
        return self.late and not self.in_late_window


def visible(seat: Seat, *, team_id: int | None = None, search: str = "") -> QuerySet[Submission]:
    """The team's submissions, newest first. For staff, everybody's.

    `search` is part of the team's name or of the author's username.
    """
    seat.require(Role.PARTICIPANT)
    owner = seat.competition if seat.is_staff else seat.team
    found = owner.submissions.order_by("-received_at", "-pk")
    if team_id is not None:
        found = found.filter(team=team_id)
    if search:
        found = found.filter(
            Q(team__name__icontains=search) | Q(author__username__icontains=search)
        )
    return found


def entries(competition: Competition, submissions: Iterable[Submission]) -> list[SubmissionEntry]:
    """Describe submissions that the caller has been authorized to see, in a few queries."""
    ids = [submission.pk for submission in submissions]
    revision = competition.revision
    if revision is None:
        return []
    found = (
        Evaluation.objects.filter(revision=revision, submission__in=ids)
        .select_related("submission")
        .annotate(team=F("submission__team__name"), author=F("submission__author__username"))
    )
    evaluations = {evaluation.submission_id: evaluation for evaluation in found}
    private = {}
    if schedule.is_revealed(competition):
        scores = PrivateScore.objects.filter(submission__in=ids, reveal__revision=revision)
        private = {score.submission_id: score for score in scores}
    counting = set()
    if scored := {e.submission.team_id for e in evaluations.values() if e.status == Status.DONE}:
        teams = finals.ranked_teams(competition.pk).filter(pk__in=scored)
        chosen = finals.by_team(competition, revision, teams).values()
        counting = {final.submission_id for team in chosen for final in team}
    found_entries = [
        _entry(competition, one, private.get(pk), one.team, one.author, counts=pk in counting)
        for pk in ids
        if (one := evaluations.get(pk))
    ]
    return _with_runs(found_entries) if hooks.kind_of(competition).has_runs else found_entries


def _with_runs(plain: list[SubmissionEntry]) -> list[SubmissionEntry]:
    jobs = Job.objects.filter(submission__in=[entry.id for entry in plain]).defer("output")
    run_of = {job.submission_id: job for job in jobs}
    waits = any(job.status == Status.QUEUED for job in run_of.values())
    places = runs.queue_positions(now=timezone.now()) if waits else {}

    def with_run(entry: SubmissionEntry, run: Job) -> SubmissionEntry:
        status = "scoring" if entry.waiting else entry.status
        status = run.status if run.status in (Status.QUEUED, Status.RUNNING) else status
        return replace(entry, has_run=True, status=status, place=places.get(run.pk))

    return [with_run(entry, run_of[entry.id]) if entry.id in run_of else entry for entry in plain]


def run_output(submission_id: int) -> str:
    """The output of a submission's run. It holds nothing that was printed on the hidden rows."""
    run = Job.objects.filter(submission=submission_id).first()
    return run.output if run else ""


def of_own_team(seat: Seat) -> QuerySet[Submission]:
    """The submissions of the viewer's team, newest first."""
    return visible(seat, team_id=seat.team.pk)


def own_finals(seat: Seat) -> list[SubmissionEntry]:
    """The submissions that count for the viewer's team as things stand, newest first."""
    competition = seat.competition
    ranked = finals.ranked_teams(competition.pk).filter(pk=seat.team.pk)
    chosen = finals.by_team(competition, schedule.revision(competition), ranked)
    ids = [final.submission_id for final in chosen.get(seat.team.pk, [])]
    return entries(competition, of_own_team(seat).filter(pk__in=ids))


def metric_changed(competition: Competition) -> bool:
    """Whether a rescore changed the metric, so that a validation score may be in either."""
    so_far = competition.revisions.filter(pk__lte=competition.revision_id)
    tasks = map(Task.from_json, so_far.values_list("task_json", flat=True))
    return len({(task.metric_name, task.params) for task in tasks}) > 1


def just_received(competition: Competition, submission: Submission) -> SubmissionEntry:
    """The entry of a submission that no worker has seen yet. It makes no query."""
    names = submission.team.name, submission.author.username if submission.author else None
    return _entry(competition, Evaluation(submission=submission), None, *names, counts=False)


def entry(competition: Competition, submission: Submission) -> SubmissionEntry:
    if found := entries(competition, [submission]):
        return found[0]
    raise Conflict("The scores are being replaced at this moment. Try again.")


def _entry(
    competition: Competition,
    evaluation: Evaluation,
    private: PrivateScore | None,
    team: str,
    author: str | None,
    *,
    counts: bool,
) -> SubmissionEntry:
    submission = evaluation.submission
    return SubmissionEntry(
        id=submission.pk,
        competition=competition.slug,
        team_id=submission.team_id,
        team=team,
        author=author,
        received_at=submission.received_at,
        file_name=submission.file_name,
        size=submission.size,
        description=submission.description,
        baseline=submission.baseline,
        status=STATUS_NAMES.get(Status(evaluation.status), evaluation.status),
        problems=evaluation.problems,
        validation_score=submission.validation_score,
        public_score=evaluation.public_score,
        withheld=evaluation.withheld,
        private_score=private.score if private else None,
        exact_public_score=private.public_score if private else None,
        selected=submission.selected,
        counts=counts,
        withdrawn=submission.withdrawn,
        late=submission.late,
        in_late_window=submission.in_late_window,
        crashed=evaluation.status == Status.CRASHED,
    )
