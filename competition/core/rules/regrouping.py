"""Planning the moves that put students in a roster's teams. It makes no query."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime

from competition.core.rules import team_names
from competition.core.rules.facts import Facts, MoveFact
from competition.core.rules.placement import Placement
from competition.models import Move

Kind = Move.Kind
# For each participant, the roster's name for their team, "" for none, or None if they are dropped.
# Whoever is not mentioned stays as they are.
RosterTeams = Mapping[int, str | None]


@dataclass(frozen=True)
class RegroupingPlan:
    """The moves to make. A team that does not exist yet has a negative id."""

    moves: list[MoveFact] = field(default_factory=list)
    # The roster's name for each team in the plan. It is empty for a student's own team.
    names: dict[int, str] = field(default_factory=dict)

    def after(self, facts: Facts) -> Facts:
        listed = {team: name for team, name in self.names.items() if name}
        moves = [*facts.moves, *self.moves]
        return replace(facts, moves=moves, roster_teams=facts.roster_teams | listed)


def plan_moves(
    placed: Placement, wishes: RosterTeams, *, teams_fixed: bool, now: datetime
) -> RegroupingPlan:
    """Plan the moves. Without `teams_fixed`, students are only dropped and restored."""
    plan, edition = RegroupingPlan(), placed.facts.competition.edition + 1
    stored = reversed(placed.facts.roster_teams.items())
    by_name = {team_names.folded(name): team for team, name in stored}

    def move(student: int, kind: Move.Kind, team: int | None = None) -> None:
        plan.moves.append(MoveFact(student, kind, team, edition, now))

    def team_named(name: str) -> int:
        team = -len(plan.names) - 1
        if name:
            team = by_name.setdefault(team_names.folded(name), team)
        plan.names.setdefault(team, name)
        return team

    for student, name in sorted(wishes.items()):
        if student not in placed.team_of:  # They have been staff all along.
            continue
        if (name is None) != (student in placed.dropped):
            move(student, Kind.DROPPED if name is None else Kind.RESTORED)
        if name is None or not teams_fixed:
            continue
        listed = team_named(name) if team_names.tidy(name) else None
        own = placed.chosen.get(student)
        if not (listed or own):
            move(student, Kind.JOINED, own := team_named(""))
        if (placed.listed.get(student), placed.team_of[student]) != (listed, listed or own):
            move(student, Kind.LISTED, listed)
    return plan
