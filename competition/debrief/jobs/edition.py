"""The private board and the submissions behind it, from which a debrief is made."""

from competition.core.reads import boards, lost_files
from competition.core.rules import finals
from competition.debrief.rules.contents import Statistics
from competition.debrief.rules.facts import Facts, Finisher, ScoredSubmission
from competition.models import Competition, Reveal
from scoring.metrics.ranking import shared_ranks


class Edition:
    """One edition of the private board, as it was when it was read."""

    def __init__(self, competition: Competition) -> None:
        self.competition = competition
        self.reveal = Reveal.objects.select_related("revision").get(
            revision=competition.revision_id
        )
        self.revision = self.reveal.revision
        self.results = list(self.reveal.results.select_related("team").order_by(*boards.ORDER))
        self.candidates = finals.candidates(self.revision, finals.ranked_teams(competition.pk))
        scores = self.reveal.scores.values_list("submission", "public_score", "score")
        self.scores = {pk: (public, private) for pk, public, private in scores}
        self.finals = [
            final
            for result in self.results
            for final in finals.choose(
                self.candidates.get(result.team_id, []), slots=competition.max_finals
            )
        ]
        # Leave out the submissions that have no private score because their file is lost.
        lost = {submission.pk for submission in lost_files.unscorable_submissions(competition.pk)}
        unscored = lost - self.scores.keys()
        self.finals = [final for final in self.finals if final.submission_id not in unscored]
        self.candidates = {
            team: [entry for entry in entries if entry.submission_id not in unscored]
            for team, entries in self.candidates.items()
            if {f.submission_id for f in finals.choose(entries, slots=competition.max_finals)}
            - unscored
        }

    def is_complete(self) -> bool:
        """False in the middle of a repair, which ends by starting another debrief."""
        entries = [entry for team in self.candidates.values() for entry in team]
        same_teams = self.candidates.keys() == {result.team_id for result in self.results}
        return same_teams and all(entry.submission_id in self.scores for entry in entries)

    def is_current(self, competition: Competition) -> bool:
        """Whether the locked competition's board is still this edition."""
        return Reveal.objects.filter(
            pk=self.reveal.pk, edition=self.reveal.edition, revision=competition.revision_id
        ).exists()

    def facts(self, statistics: Statistics) -> Facts:
        zone, split = self.competition.zone, self.competition.split
        counting = {final.submission_id for final in self.finals}
        sent = {
            entry.submission_id: ScoredSubmission(
                result.team.name,
                entry.received_at.astimezone(zone),
                *self.scores[entry.submission_id],
                withheld=entry.withheld,
                final=entry.submission_id in counting,
            )
            for result in self.results
            for entry in self.candidates[result.team_id]
        }
        ranks = shared_ranks([result.score for result in self.results])
        teams = [
            Finisher(
                id=result.team_id,
                name=result.team.name,
                public_rank=result.public_rank,
                private_rank=rank,
                entries=result.entries,
                best_public=sent[self.candidates[result.team_id][0].submission_id],
            )
            for rank, result in zip(ranks, self.results, strict=True)
        ]
        order = sorted(sent, key=lambda pk: (sent[pk].received_at.timestamp(), pk))
        return Facts(
            higher_is_better=self.revision.task.metric.higher_is_better,
            closes_at=self.competition.closes_at.astimezone(zone),
            teams=teams,
            submissions=[sent[pk] for pk in order],
            chance=statistics.gaps,
            lost_files=statistics.lost_files,
            dealt_at_random=not split.ready and split.totals.method in ("random", "stratified"),
        )
