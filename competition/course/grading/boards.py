"""Each student's scores, and the class's, by every source that a scheme can go by."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any

from competition.course.grading import scores
from competition.course.grading.arithmetic import Rivals
from competition.course.grading.evidence import Evidence
from competition.course.grading.scores import Scores, TeamScores
from competition.course.schemes import On, exact
from competition.models import Opening
from competition.rules.placement import Placement

NOTHING = TeamScores()


@dataclass(frozen=True)
class Moment:
    """The teams and their scores, now or at a checkpoint."""

    placed: Placement
    teams: Mapping[int, TeamScores]

    @classmethod
    def at(cls, evidence: Evidence, at: datetime | None) -> "Moment":
        placed = Placement(evidence.facts, at)
        return cls(placed, scores.of_teams(evidence, placed, at))

    def scores_of(self, participant: int) -> TeamScores:
        return self.teams.get(self.placed.team_of[participant], NOTHING)

    def competes(self, participant: int) -> bool:
        placed = self.placed
        is_active = placed.is_active(participant)
        return is_active and not placed.terms(placed.team_of[participant]).disqualified


class Boards:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.now = Moment.at(evidence, None)
        parts = evidence.scheme.parts if evidence.scheme else ()
        times = {part.source: part.at for part in parts if part.at}
        self.checkpoints = {source: Moment.at(evidence, at) for source, at in times.items()}
        self._openings = {one.participant_id: one for one in evidence.openings}
        sent = evidence.facts.submissions if evidence.openings else ()
        self._struck = {file.id for file in sent if file.withdrawn and not file.taken_back_at}

    def moment(self, source: str) -> Moment:
        return self.checkpoints.get(source, self.now)

    def scores_of(self, participant: int) -> tuple[Scores, Scores]:
        """A competing student's scores on time, and with late files."""
        opening = self._openings.get(participant)
        if opening and opening.deleted_team:
            work = opening.deleted_team["work"]
            return _decimals(work["on_time"]), _decimals(work["late"])
        team = self.now.scores_of(participant)
        on_time = dict(team.on_time)
        for source, moment in self.checkpoints.items():
            score = moment.scores_of(participant).public
            if opening and (opened := self._opened(opening, source)):
                _, score = opened
            if score is not None:
                on_time[source] = exact(score)
        return on_time, team.late

    def has_lost_its_files(self, participant: int) -> bool:
        """Whether a rescore has passed by a team that an earlier version deleted."""
        opening = self._openings.get(participant)
        is_old = opening and opening.revision_id != self.evidence.competition.revision_id
        return bool(opening and opening.deleted_team and is_old)

    def rivals(self, source: str) -> Rivals:
        by_team = dict(self._of_deleted_teams(source)) | dict(self._of_teams(source))
        return Rivals(
            self.evidence.higher_is_better, list(by_team.values()), list(self._baselines(source))
        )

    def _of_teams(self, source: str) -> Iterator[tuple[int, Decimal]]:
        if source not in self.checkpoints:
            yield from ((pk, t.on_time[source]) for pk, t in self.now.teams.items() if t.on_time)
            return
        found = [self._opened(one, source) for one in self._competing_openings()]
        teams = self.checkpoints[source].teams
        opened = dict(filter(None, found)) or {pk: team.public for pk, team in teams.items()}
        yield from ((pk, exact(score)) for pk, score in opened.items() if score is not None)

    def _competing_openings(self) -> Iterator[Opening]:
        for one in self.evidence.openings:
            if one.participant_id is None or self.now.competes(one.participant_id):
                yield one

    def _opened(self, opening: Opening, source: str) -> tuple[int, float | None] | None:
        """The team and score that the upgrade found at a checkpoint, until staff repair them."""
        current = opening.revision_id == self.evidence.competition.revision_id
        if not (current and source in opening.checkpoints):
            return None
        team, score, submission_id = opening.checkpoints[source]
        if submission_id in self._struck:
            student = opening.participant_id
            score = self.checkpoints[source].scores_of(student).public if student else None
        return team, score

    def _of_deleted_teams(self, source: str) -> Iterator[tuple[int, Decimal]]:
        for one in self._competing_openings():
            if (team := one.deleted_team) and team["key"] and source in team["work"]["on_time"]:
                yield team["key"], Decimal(team["work"]["on_time"][source])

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
                yield name, both[On(source)]

    def unscored_baselines(self, source: str) -> list[str]:
        evidence = self.evidence
        needs_private = evidence.revealed and source not in self.checkpoints
        return [
            name
            for pk, name, public in evidence.baselines
            if public is None or (needs_private and pk not in evidence.private)
        ]


def _decimals(stored: Mapping[str, Any]) -> Scores:
    return {source: Decimal(score) for source, score in stored.items()}
