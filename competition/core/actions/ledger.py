"""The ledger: the only way to add the facts from which teams, boards and points are derived.

`writing` locks the competition, increments its edition, lets the caller add moves and decisions,
and then rebuilds the derived columns. Only uploads and scoring bypass it: they add a file or a
score to one locked team.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime

from django.db import transaction
from django.utils import timezone

from competition.core import hooks
from competition.core.actions import derived_columns, locks
from competition.core.rules import facts
from competition.core.rules.regrouping import RegroupingPlan
from competition.infra import stale_points
from competition.models import Competition, Course, Decision, Move, Team
from competition.models.change_causes import ChangeCause

# For `teams`: nobody changes team, and no deadline moves.
NO_TEAM = ()


class Writing:
    """One open write, through which the caller adds moves and decisions."""

    def __init__(
        self, competition: Competition, cause: ChangeCause, teams: set[int] | None, now: datetime
    ) -> None:
        self.competition, self.cause, self.teams, self.now = competition, cause, teams, now
        self.has_moved = False
        # Known once the write has ended.
        self.ranks_changed = False

    def move(self, participants: Iterable[int], kind: Move.Kind, team: int | None = None) -> None:
        self._store((participant, kind, team) for participant in participants)

    def regroup(self, plan: RegroupingPlan) -> None:
        new = {
            pk: Team(competition=self.competition, roster_name=name, retired=True)
            for pk, name in plan.names.items()
            if pk < 0
        }
        Team.every.bulk_create(new.values())
        self.has_moved |= derived_columns.retire_respelled_teams(
            self.competition, {pk: n for pk, n in plan.names.items() if pk > 0}
        )
        ids: dict[int | None, int] = {pk: team.pk for pk, team in new.items()}
        self._store((one.participant, one.kind, ids.get(one.team, one.team)) for one in plan.moves)

    def _store(self, moves: Iterable[tuple[int, str, int | None]]) -> None:
        rows = Move.objects.bulk_create(
            Move(participant_id=participant, kind=kind, team_id=team, **self._stamp)
            for participant, kind, team in moves
        )
        self.has_moved |= bool(rows)
        if self.teams is not None:
            self.teams.update(row.team_id for row in rows if row.team_id)

    def decide(self, decisions: Iterable[Decision]) -> None:
        """Store decisions. The competition, edition, time and actor are filled in here."""
        rows = list(decisions)
        for row in rows:
            for name, value in {**self._stamp, "actor_id": self.cause.actor_id}.items():
                setattr(row, name, value)
        Decision.objects.bulk_create(rows)

    @property
    def _stamp(self) -> dict[str, object]:
        competition = self.competition
        return {"competition": competition, "edition": competition.edition, "at": self.now}


@contextmanager
def writing(
    competition: Competition,
    cause: ChangeCause,
    *,
    teams: Collection[int] | None = None,
    now: datetime | None = None,
    for_roster: bool = False,
) -> Iterator[Writing]:
    """Open a write. `teams` are those whose students, files or deadline may change; None means all.

    Set `for_roster` for a change of the roster. If that moves nobody, the rebuild is skipped and a
    worker updates the points.
    """
    with transaction.atomic(), ExitStack() as around:
        # Lock every team: an upload that held one would wait for the `PointsEdition`, which we
        # hold.
        stored = locks.competition_and_teams(competition.pk)
        linked = None if teams is None else facts.linked_teams(teams)
        shared = hooks.Write(stored, cause)
        for subject in hooks.subjects():
            around.enter_context(subject.around_write(shared))
        competition.edition = stored.edition + 1
        competition.save(update_fields=["edition"])
        write = Writing(competition, cause, linked, now or timezone.now())
        yield write
        stored.refresh_from_db()
        shared.is_idle = for_roster and not write.has_moved
        if write.teams != set() and not shared.is_idle:
            write.ranks_changed = derived_columns.rebuild(stored, write.teams)
        stale_points.points_may_change(stored)


@contextmanager
def writing_in_course(
    course: Course,
    cause: ChangeCause,
    *,
    only: Collection[int] | None = None,
    now: datetime | None = None,
) -> Iterator[dict[int, Writing]]:
    """Open a write in each competition of a locked course, or `only` in some. Keyed by id."""
    with ExitStack() as stack:
        yield {
            one.pk: stack.enter_context(writing(one, cause, now=now, for_roster=True))
            for one in locks.competitions_of(course)
            if only is None or one.pk in only
        }
