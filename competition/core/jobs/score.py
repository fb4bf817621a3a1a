"""Scoring one submission on the public rows."""

from functools import partial

from django.conf import settings
from django.db.models import Q, QuerySet

from competition.core.actions import locks, standings
from competition.core.jobs import leases, predictions, private_scores, vault
from competition.core.rules import copies, facts, schedule
from competition.core.rules.placement import Placement
from competition.infra import dispatch
from competition.models import WAITING, Evaluation, Job, Reveal, Status, Timing, compiled
from competition.models.settings import SETTINGS
from scoring.ladder import clear_improvement
from scoring.metrics import Array
from scoring.metrics.ranking import round_score
from scoring.tables.errors import InvalidFile

RECEIPT_ORDER = ("submission__received_at", "submission")


@compiled.rows
def _queued(evaluation_id: int) -> QuerySet[Evaluation]:
    queued = Evaluation.objects.filter(pk=evaluation_id, status=Status.QUEUED)
    # Scoring ignores most settings, and the overview can be long.
    unused = (setting.name for setting in SETTINGS if setting.name not in ("ladder", "takes"))
    return queued.select_related("submission__team", "revision__competition").defer(
        *(f"revision__competition__{name}" for name in unused)
    )


def evaluate(evaluation_id: int, placed: Placement | None = None) -> None:
    """Score a queued evaluation, unless it waits for its run or for earlier ones under the Ladder.

    A caller that scores many under the Ladder may pass the placement, so that it is computed once.
    """
    evaluation = next(iter(_queued(evaluation_id)), None)
    if evaluation is None:
        return
    if (run := _awaited_run(evaluation)) and run.status in WAITING:
        return
    if not _is_under_ladder(evaluation):
        leases.run(evaluation, _score)
        return
    earlier = _earlier_evaluations(evaluation, placed)
    if not earlier.filter(status__in=WAITING).exists():
        leases.run(evaluation, partial(_score, earlier=earlier))
        following = (
            _team_evaluations(evaluation)
            .filter(status__in=WAITING)
            .order_by(*RECEIPT_ORDER)
            .first()
        )
        if following and following != evaluation and _is_current(evaluation):
            dispatch.send(following)


def _is_current(evaluation: Evaluation) -> bool:
    return evaluation.revision.competition.revision_id == evaluation.revision_id


def _awaited_run(evaluation: Evaluation) -> Job | None:
    """The run that the evaluation depends on. None in a rescore, which uses stored predictions."""
    if not _is_current(evaluation):
        return None
    return predictions.run_of(evaluation.revision, evaluation.submission)


def _is_under_ladder(evaluation: Evaluation) -> bool:
    submission = evaluation.submission
    exempt = submission.team.is_staff or submission.taken_as == Timing.PRACTICE
    return evaluation.revision.competition.ladder and not exempt


def _team_evaluations(evaluation: Evaluation) -> QuerySet[Evaluation]:
    return Evaluation.objects.filter(
        revision=evaluation.revision_id, submission__team=evaluation.submission.team_id
    )


def _earlier_evaluations(evaluation: Evaluation, placed: Placement | None) -> QuerySet[Evaluation]:
    """The evaluations of the submissions that the team already had when this one arrived."""
    submission, team = evaluation.submission, evaluation.submission.team
    is_same_team = submission.sent_in_id == team.pk and submission.edition >= team.changed_in
    if placed is None and is_same_team:  # Then there is no need to replay.
        received = submission.received_at
        return _team_evaluations(evaluation).filter(
            Q(submission__received_at__lt=received)
            | Q(submission__received_at=received, submission__lt=submission.pk)
        )
    if placed is None:
        linked = facts.linked_teams([submission.sent_in_id])
        placed = Placement(facts.load(evaluation.revision.competition, linked))
    theirs = placed.sent_before(submission.pk)
    return Evaluation.objects.filter(revision=evaluation.revision_id, submission__in=theirs)


def _score_to_beat(evaluation: Evaluation, earlier: QuerySet[Evaluation]) -> Evaluation | None:
    """The best earlier evaluation whose own score the Ladder showed. In a tie, the latest."""
    shown = earlier.filter(status=Status.DONE, withheld=False, submission__withdrawn=False)
    higher = evaluation.revision.task.metric.higher_is_better
    order = "public_score" if higher else "-public_score"
    return shown.select_related("submission").order_by(order, *RECEIPT_ORDER).last()


def _improves(evaluation: Evaluation, predicted: Array, standing: Evaluation) -> bool:
    part = vault.public_part(evaluation.revision)
    before = predictions.read_unless_lost(evaluation.revision, standing.submission)
    if before is None:  # Only its score is left to compare with.
        assert standing.public_score is not None
        gain = round_score(part.score(predicted)) - standing.public_score
        return gain > 0 if part.task.metric.higher_is_better else gain < 0
    groups = vault.groups(evaluation.revision)
    return clear_improvement(
        part.task,
        part.truth,
        candidate=predicted[part.rows],
        standing=before[part.rows],
        seed=evaluation.submission_id,
        groups=groups.take(part.rows) if groups else None,
    )


def _score(evaluation: Evaluation, earlier: QuerySet[Evaluation] | None = None) -> None:
    revision, submission = evaluation.revision, evaluation.submission
    if (run := _awaited_run(evaluation)) and run.status not in (*WAITING, Status.DONE):
        leases.finish(evaluation, Status(run.status), problems=run.problems, cause=run.cause)
        return
    if _is_current(evaluation):
        is_practice = submission.taken_as == Timing.PRACTICE
        if is_practice and (refusal := copies.practice_refusal(revision.competition)):
            raise InvalidFile(refusal)  # It was still waiting when the copy was made.
        limit = settings.MAX_SUBMISSION_BYTES
        predicted = predictions.read_submission(revision, submission, max_bytes=limit)
    else:
        predicted = predictions.read_scored(revision, submission)
    standing = None if earlier is None else _score_to_beat(evaluation, earlier)
    withheld = standing is not None and not _improves(evaluation, predicted, standing)
    if standing and withheld:
        released = standing.public_score
    else:
        released = round_score(vault.public_part(revision).score(predicted))

    with locks.team_of(submission) as team_id:
        leases.finish(evaluation, public_score=released, withheld=withheld)
        standings.refresh(revision, team_id)
        if schedule.is_revealed(revision.competition):
            for reveal in Reveal.objects.filter(revision=revision):
                private_scores.store(
                    reveal, {submission.pk: private_scores.scores(revision, predicted)}
                )
