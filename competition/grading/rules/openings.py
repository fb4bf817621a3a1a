"""Scores and teams that versions up to 0.2.0 overwrote, as the upgrade kept them in `Opening`."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal
from typing import Any

from competition.grading.rules.evidence import Evidence
from competition.grading.rules.scores import Scores, TeamScores
from competition.models import Status


class EarlierTeams:
    """The teams as they were at a checkpoint, if they changed between it and the upgrade."""

    def __init__(self, evidence: Evidence, at: datetime) -> None:
        self.evidence = evidence
        # The team of each participant and of each submission. None is the submission's team today.
        self.team_of: dict[int, int] = {}
        self._holders: dict[int, int | None] = {}
        self._shown: dict[int, float] = {}
        every = filter(None, (opening.earlier_team for opening in evidence.openings))
        later = [team for team in every if at < datetime.fromisoformat(team["until"])]
        self._files = {file.id: file for file in evidence.facts.submissions} if later else {}
        struck = {
            pk for pk, file in self._files.items() if file.withdrawn and not file.taken_back_at
        }
        for team in reversed(later):  # The first change after the checkpoint tells how it was.
            scores = {int(pk): score for pk, score in team["scores"].items()}
            self.team_of |= dict.fromkeys(team["students"], team["id"])
            self._holders |= dict.fromkeys(scores, team["id"])
            # The kept scores apply only if staff have not rescored or withdrawn a file since.
            if team["revision"] == evidence.competition.revision_id and struck.isdisjoint(scores):
                self._shown |= {pk: score for pk, score in scores.items() if score is not None}

    def regroup(self, teams: Mapping[int, TeamScores]) -> dict[int, TeamScores]:
        """Regroup the checkpoint's scores from today's teams into the teams of that time."""
        files = defaultdict(set)
        for team, found in teams.items():
            for pk in found.files:
                files[self._holders.get(pk) or team].add(pk)
        awaited = {file.submission_id: file for found in teams.values() for file in found.awaited}
        best = max if self.evidence.higher_is_better else min

        def of_team(team: int, own: set[int]) -> TeamScores:
            if own.isdisjoint(self._holders) and own == teams[team].files:
                return teams[team]
            scores = {pk: score for pk in own if (score := self._score(pk)) is not None}
            waiting = [awaited[pk] for pk in sorted(own - scores.keys())]
            public = best(scores.values(), default=None)
            return TeamScores(frozenset(own), public=public, awaited=waiting)

        return {team: of_team(team, own) for team, own in files.items()}

    def _score(self, submission_id: int) -> float | None:
        file = self._files[submission_id]
        return None if file.status == Status.FAILED else self._shown.get(file.id, file.score)


def kept_scores(deleted_team: Mapping[str, Any]) -> tuple[Scores, Scores]:
    """A deleted team's scores: on time, and with late files."""
    on_time, late = (
        {source: Decimal(score) for source, score in deleted_team["work"][timing].items()}
        for timing in ("on_time", "late")
    )
    return on_time, late
