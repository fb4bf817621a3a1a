"""Updating the boards. Call these in the transaction that changes a team's rankable submissions."""

from collections.abc import Mapping, Sequence

from django.db.models import F

from competition.core.rules import facts, finals, schedule
from competition.core.rules.placement import Placement
from competition.infra import dispatch
from competition.models import (
    WAITING,
    Competition,
    Evaluation,
    Job,
    Revision,
    Standing,
    Status,
    Submission,
    Timing,
    compiled,
)
from scoring.metrics.ranking import sort_key


def refresh(revision: Revision, *team_ids: int) -> None:
    """Put the best submission of these locked teams, or of every team, on the public board."""
    if team_ids:
        found = finals.ranked_candidates(revision, team_ids)
    else:
        revision.standings.all().delete()
        found = finals.candidates(revision, finals.ranked_teams(revision.competition_id))
    _write_standings(revision, found)
    if unranked := set(team_ids) - found.keys():
        revision.standings.filter(team__in=unranked).delete()


def _write_standings(
    revision: Revision, candidates: Mapping[int, Sequence[finals.Candidate]]
) -> None:
    """Write these teams' lines on the public board, by their candidates."""
    higher_is_better = revision.task.metric.higher_is_better
    new = [
        Standing(
            revision=revision,
            team_id=team_id,
            submission_id=entries[0].submission_id,
            score=entries[0].score,
            sort_key=sort_key(entries[0].score, higher_is_better=higher_is_better),
            received_at=entries[0].received_at,
            entries=len(entries),
        )
        for team_id, entries in candidates.items()
    ]
    compiled.upsert(new, unique=("revision", "team"))


def team_changed(competition: Competition, *team_ids: int) -> None:
    """Bring both boards up to date after a change to locked teams."""
    if competition.revision:
        refresh(competition.revision, *team_ids)
    publish_again(competition)


def publish_again(competition: Competition) -> None:
    """After the reveal, queue an update of the private board and the debrief."""
    if schedule.is_revealed(competition):
        dispatch.start(Job.Kind.REVEAL, competition)


def names_changed(competition: Competition) -> None:
    """After the reveal, have the debrief's charts drawn again: they hold the teams' names."""
    if schedule.is_revealed(competition):
        dispatch.start(Job.Kind.CHARTS, competition)


def replay_ladder(competition: Competition, repaired: Submission) -> None:
    """Queue the submissions that followed the repaired one to pass through the Ladder again.

    The caller has locked all of its `facts.linked_teams`.
    """
    if not competition.ladder or repaired.sent_in.is_staff:
        return
    known = facts.load(competition, facts.linked_teams([repaired.sent_in_id]))
    placed, later = Placement(known), {repaired.pk}
    for file in sorted(known.submissions, key=lambda file: (file.received_at, file.id)):
        if file.taken_as != Timing.PRACTICE and not later.isdisjoint(placed.sent_before(file.id)):
            later.add(file.id)
    passed = Evaluation.objects.filter(
        # A rescore under way fills a later revision, which must follow the new history too.
        revision__gte=competition.revision_id,
        submission__in=later - {repaired.pk},
        submission__withdrawn=False,
        status__in=(*WAITING, Status.DONE),
    )
    passed.update(
        status=Status.QUEUED,
        attempt=F("attempt") + 1,
        due_at=dispatch.first_resend(),
        public_score=None,
        withheld=False,
    )
    current = passed.filter(revision=competition.revision_id)
    in_turn = current.order_by("submission__received_at", "submission")
    first: dict[int, int] = {}
    for team_id, pk in in_turn.values_list("submission__team", "pk"):
        first.setdefault(team_id, pk)
    for evaluation in Evaluation.objects.in_bulk(first.values()).values():
        dispatch.send_on_commit(evaluation)
