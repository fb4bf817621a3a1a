"""Row locks, always taken in one order: the course, its competitions by id, each one's teams.

A team's lock guards its attempts, finals, evaluations and standing. The competition's
`PointsEdition` comes last: uploads and scores update it while they hold a team, so a transaction
that has updated it must not wait for a team. SQLite ignores these locks, because there a
transaction already excludes every other writer.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from django.db import connection, transaction
from django.db.models import QuerySet

from competition import access
from competition.access import Seat
from competition.errors import Conflict, NotFound
from competition.models import Competition, Course, Phase, Submission, Team, compiled


def course(course_id: int) -> Course:
    """Lock a course, which guards its roster, its staff and its set of competitions."""
    if locked := Course.objects.select_for_update(no_key=True).filter(pk=course_id).first():
        return locked
    raise NotFound("This has just been deleted or moved. Load the page again.")


def competitions_of(locked: Course) -> list[Competition]:
    existing = locked.competitions.exclude(phase=Phase.DELETED)
    return list(existing.select_for_update(no_key=True).order_by("pk"))


def competition(competition_id: int) -> Competition:
    """Lock a competition and return it as it is now."""
    # `no_key` lets rows that merely point here, such as new submissions, be committed meanwhile.
    locked = Competition.objects.select_for_update(no_key=True).filter(pk=competition_id).first()
    if locked is None or locked.phase == Phase.DELETED:
        raise NotFound("This competition has been deleted.")
    return locked


def teams(*team_ids: int) -> dict[int, Team]:
    """Lock those of the teams that still exist, and return them as they are now."""
    locked = Team.objects.select_for_update(no_key=True).filter(pk__in=team_ids).order_by("pk")
    return {team.pk: team for team in locked}


def _locking(rows: QuerySet[Team]) -> QuerySet[Team, int]:
    """A query that locks teams without reading them."""
    return rows.select_for_update(no_key=True).order_by("pk").values_list("pk", flat=True)


@compiled.rows
def _locking_one(team_id: int) -> QuerySet[Team, int]:
    return _locking(Team.every.filter(pk=team_id))


def _lock_team(team_id: int) -> None:
    if connection.features.has_select_for_update:
        _locking_one(team_id)


def team(team_id: int) -> Team:
    if locked := teams(team_id).get(team_id):
        return locked
    raise Conflict("That team has just changed. Try again.")


def competition_and_teams(competition_id: int) -> Competition:
    """Lock a competition and all its teams, so that no submission or score is in flight."""
    locked = competition(competition_id)
    if connection.features.has_select_for_update:
        list(_locking(Team.every.filter(competition=locked)))
    return locked


@compiled.rows
def _present_team(submission_id: int) -> QuerySet[Submission, int]:
    return Submission.objects.filter(pk=submission_id).values_list("team", flat=True)


@contextmanager
def team_of(submission: Submission) -> Iterator[int]:
    """A transaction that holds the submission's team, which a merge or a roster may change."""
    team_id = submission.team_id
    while True:
        with transaction.atomic():  # Never two teams at once: they might be out of order.
            _lock_team(team_id)
            present = next(iter(_present_team(submission.pk)), None)
            if present in (team_id, None):
                yield team_id
                return
        team_id = present or team_id


def own_team(seat: Seat) -> Seat:
    """Lock the seat's team, and return the seat as it is now."""
    _lock_team(seat.team.pk)
    fresh = access.seat(seat.user, seat.competition.slug)
    if fresh.team != seat.team:
        raise Conflict("Your team has just changed. Try again.")
    return fresh


def own_competition(seat: Seat) -> Seat:
    """Lock the seat's competition, and return the seat with it as it is now."""
    return replace(seat, competition=competition(seat.competition.pk))
