"""Publishing the private board: at the close, and again after any later repair."""

from django.db import transaction
from django.utils import timezone

from competition.core.actions import locks, standings
from competition.core.jobs import leases, private_scores, vault
from competition.core.reads import boards, lost_files
from competition.core.rules import finals, schedule
from competition.infra import dispatch
from competition.models import (
    Competition,
    Debrief,
    Job,
    PrivateScore,
    Result,
    Reveal,
    Revision,
    Standing,
    Status,
    Submission,
)
from scoring.metrics.ranking import shared_ranks, sort_key


class Publication:
    """The finals' private scores, held in memory until one transaction publishes them."""

    def __init__(self, revision: Revision) -> None:
        self.revision = revision
        stored = PrivateScore.objects.filter(
            submission__competition=revision.competition_id, reveal__revision=revision
        )
        self.scores = {
            pk: private_scores.Scores(public=public, private=score)
            for pk, public, score in stored.values_list("submission", "public_score", "score")
        }
        self.stored = set(self.scores)

    def _needed(
        self, competition: Competition
    ) -> tuple[dict[int, list[finals.Candidate]], set[int]]:
        """Each team's finals, and the ids of finals, late finals and baselines yet to score."""
        chosen = finals.by_team(competition, self.revision, finals.ranked_teams(competition.pk))
        baselines = competition.submissions.exclude(baseline="").filter(
            withdrawn=False, evaluations__revision=self.revision, evaluations__status=Status.DONE
        )
        late = finals.late_by_team(competition, self.revision)
        needed = {f.submission_id for team in (*chosen.values(), *late.values()) for f in team}
        needed.update(baselines.values_list("pk", flat=True))
        needed.difference_update(
            lost_files.unscorable_submissions(competition.pk).values_list("pk", flat=True)
        )
        return chosen, needed - self.scores.keys()

    def prepare(self, competition: Competition) -> None:
        """Compute the missing scores. This is the slow part, so it runs outside any lock."""
        _, missing = self._needed(competition)
        self.scores.update(
            private_scores.score_all(self.revision, Submission.objects.in_bulk(missing).values())
        )

    def publish(self, competition: Competition) -> bool:
        """Store the board, with all teams locked. Return False if a score is not prepared."""
        chosen, missing = self._needed(competition)
        if missing:
            return False
        standings.refresh(self.revision)
        at_first = {"solution_path": f"{self.revision.folder}/{vault.SOLUTION}"}
        reveal, _ = Reveal.objects.get_or_create(revision=self.revision, defaults=at_first)
        reveal.edition += 1
        reveal.save()
        existing = competition.submissions.values_list("pk", flat=True)
        new = (self.scores.keys() - self.stored).intersection(existing)
        private_scores.store(reveal, {pk: self.scores[pk] for pk in new})
        reveal.results.all().delete()
        Debrief.objects.filter(reveal=reveal).delete()
        Result.objects.bulk_create(self._results(reveal, chosen))
        dispatch.start(Job.Kind.PRIVATE_SCORES, competition)
        return True

    def _results(self, reveal: Reveal, chosen: dict[int, list[finals.Candidate]]) -> list[Result]:
        higher_is_better = self.revision.task.metric.higher_is_better

        scores = {pk: both.private for pk, both in self.scores.items()}
        public = list(Standing.objects.filter(revision=self.revision).order_by(*boards.ORDER))
        results = []
        for rank, standing in zip(shared_ranks([s.score for s in public]), public, strict=True):
            own = chosen[standing.team_id]
            best = finals.best_private(own, scores, higher_is_better=higher_is_better)
            if best is None:
                continue  # The files of all its finals are lost.
            results.append(
                Result(
                    reveal=reveal,
                    team_id=standing.team_id,
                    submission_id=best.submission_id,
                    score=scores[best.submission_id],
                    sort_key=sort_key(
                        scores[best.submission_id], higher_is_better=higher_is_better
                    ),
                    received_at=best.received_at,
                    entries=standing.entries,
                    public_rank=rank,
                    public_score=standing.score,
                )
            )
        return results


def _is_due(competition: Competition) -> bool:
    if schedule.is_revealed(competition):
        # A replay of the Ladder takes a team's scores away for a moment.
        return not schedule.is_scoring(competition)
    return schedule.reveal_waits_for(competition, now=timezone.now()) is None


def reveal(job: Job) -> None:
    competition = job.subject
    if not _is_due(competition):
        _postpone(job, competition)
        return
    publication = Publication(schedule.revision(competition))
    publication.prepare(competition)
    with transaction.atomic():
        competition = locks.competition_and_teams(competition.pk)
        unchanged = competition.revision_id == publication.revision.pk
        if not (unchanged and _is_due(competition) and publication.publish(competition)):
            _postpone(job, competition)
            return
        competition.revealed_at = competition.revealed_at or timezone.now()
        competition.save(update_fields=["revealed_at"])
        leases.finish(job)
    private_scores.release_solution(publication.revision)


def _postpone(job: Job, competition: Competition) -> None:
    if schedule.is_revealed(competition):
        leases.requeue(job)
    else:
        leases.finish(job)  # The sweeper starts another when the time has come.
