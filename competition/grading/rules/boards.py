"""Each student's scores, and the class's, on every board and checkpoint of a scheme."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import cached_property

from competition.core.rules.placement import Placement
from competition.grading.rules import scores
from competition.grading.rules.arithmetic import Rivals
from competition.grading.rules.evidence import Evidence
from competition.grading.rules.openings import EarlierTeams, kept_scores
from competition.grading.rules.schemes import BoardChoice, exact
from competition.grading.rules.scores import Scores, TeamScores

NO_SCORES = TeamScores()


@dataclass(frozen=True)
class Snapshot:
    """The teams and their scores, now or at a checkpoint."""

    placed: Placement
    teams: Mapping[int, TeamScores]
    # Each participant's team.
    team_of: Mapping[int, int]
    # The participants whose team was disqualified when an old version deleted it.
    barred: Collection[int | None] = ()

    @classmethod
    def at(cls, evidence: Evidence, at: datetime | None) -> "Snapshot":
        placed = Placement(evidence.facts, at)
        teams = scores.by_team(evidence, placed, at)
        deleted = {one.participant_id: one.deleted_team for one in evidence.openings}
        barred = {pk for pk, team in deleted.items() if team and team["status"] == "disqualified"}
        if not (at and evidence.openings):
            return cls(placed, teams, placed.team_of, barred)
        earlier = EarlierTeams(evidence, at)
        return cls(placed, earlier.regroup(teams), placed.team_of | earlier.team_of, barred)

    def scores_of(self, participant: int) -> TeamScores:
        return self.teams.get(self.team_of[participant], NO_SCORES)

    @cached_property
    def students(self) -> Mapping[int, Sequence[int]]:
        """The active participants, by team."""
        found = defaultdict(list)
        for student in filter(self.placed.is_active, self.team_of):
            found[self.team_of[student]].append(student)
        return found

    def competes(self, participant: int) -> bool:
        placed = self.placed
        is_active = placed.is_active(participant) and participant not in self.barred
        return is_active and not placed.terms(placed.team_of[participant]).disqualified


class Boards:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.now = Snapshot.at(evidence, None)
        parts = evidence.scheme.parts if evidence.scheme else ()
        times = {part.source: part.at for part in parts if part.at}
        self.checkpoints = {source: Snapshot.at(evidence, at) for source, at in times.items()}
        self.deleted_teams = {one.participant_id: one.deleted_team for one in evidence.openings}

    def snapshot(self, source: str) -> Snapshot:
        return self.checkpoints.get(source, self.now)

    def scores_of(self, participant: int) -> tuple[Scores, Scores]:
        """A competing student's scores on time, and with late files."""
        if deleted_team := self.deleted_teams.get(participant):
            return kept_scores(deleted_team)
        team = self.now.scores_of(participant)
        on_time = dict(team.on_time)
        for source, snapshot in self.checkpoints.items():
            if (score := snapshot.scores_of(participant).public) is not None:
                on_time[source] = exact(score)
        return on_time, team.late

    def has_lost_its_files(self, participant: int) -> bool:
        """Whether the student's team, deleted by an old version, has missed a rescore since."""
        team, revision = self.deleted_teams.get(participant), self.evidence.competition.revision_id
        return bool(team and team["points"] is None and team["revision"] != revision)

    def kept_points(self, participant: int) -> float | None:
        """The points that an old version froze for a deleted team, unless disqualified since."""
        team = self.deleted_teams.get(participant)
        stand = team and (self.now.competes(participant) or participant in self.now.barred)
        return team["points"] if team and stand else None

    def rivals(self, source: str) -> Rivals:
        found = [*self._of_teams(source), *self._of_deleted_teams(source)]
        return Rivals(self.evidence.higher_is_better, found, list(self._baselines(source)))

    def _of_teams(self, source: str) -> list[Decimal]:
        teams = self.snapshot(source).teams.values()
        if source in self.checkpoints:
            return [exact(team.public) for team in teams if team.public is not None]
        return [team.on_time[source] for team in teams if team.on_time]

    def _of_deleted_teams(self, source: str) -> list[Decimal]:
        """The scores of teams that an old version deleted, so that nobody moves up in rank."""
        by_team = {
            team["team_id"]: kept_scores(team)[0]
            for one in self.evidence.openings
            if (team := one.deleted_team)
            if team["revision"] == self.evidence.competition.revision_id
            if one.participant_id is None or self.now.competes(one.participant_id)
            if not self.now.teams.get(team["team_id"], NO_SCORES).on_time
        }
        return [own[source] for own in by_team.values() if source in own]

    def _baselines(self, source: str) -> Iterator[tuple[str, Decimal]]:
        evidence = self.evidence
        for pk, name, public in evidence.baselines:
            if public is None:
                continue
            if source in self.checkpoints or not evidence.revealed:
                yield name, exact(public)
            elif pk in evidence.private:
                own = evidence.own_public[pk]
                both = scores.by_board(public=own, private=evidence.private[pk], own_public=own)
                yield name, both[BoardChoice(source)]

    def unscored_baselines(self, source: str) -> list[str]:
        evidence = self.evidence
        needs_private = evidence.revealed and source not in self.checkpoints
        return [
            name
            for pk, name, public in evidence.baselines
            if public is None or (needs_private and pk not in evidence.private)
        ]
