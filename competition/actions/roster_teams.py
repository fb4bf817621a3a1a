"""Putting students in the teams that the roster names, with their work wherever it can follow."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

from django.utils import timezone

from competition.actions import teams
from competition.errors import Refused
from competition.models import Competition, Membership, Role, Team
from competition.rules import locks


def align(
    competition: Competition,
    *,
    renamed: Collection[str] = (),
    only: int | None = None,
    by_student: bool = False,
) -> bool:
    """Align every team of a locked competition, or `only` one. Return whether anybody moved.

    A team that goes somewhere as a whole takes its submissions along. A student who goes alone
    leaves them with the team. `renamed` holds the roster's former names, case-folded, of the
    teams whose students all stay together, including those who have not joined yet.

    A student could time a merge to gain attempts, or to pick a score after the close. So
    `by_student` leaves such a merge to the organizer's next upload.
    """
    if not competition.teams_fixed:
        return False
    places = competition.memberships.filter(active=True, role=Role.PARTICIPANT)
    places = places if only is None else places.filter(team=only)
    listed = competition.roster.filter(user__in=places.values("user"))
    wanted = dict(listed.values_list("user", "team_name"))
    members: dict[Team, list[Membership]] = defaultdict(list)
    for place in places.select_related("team").order_by("pk"):
        members[place.team].append(place)
    whole, alone = {}, []
    for team, group in members.items():
        if team.disqualified and not team.roster_name:
            continue  # Joining would either disqualify their new teammates or lift the penalty.
        leaving = [place for place in group if _belongs_elsewhere(place, wanted)]
        name = _common_name(group, wanted)
        if leaving and name and (not team.roster_name or team.roster_name.casefold() in renamed):
            whole[team] = name
        else:
            alone += leaving
    if by_student:
        whole = {t: name for t, name in whole.items() if _buys_nothing(competition, t, name)}
    # First free all the names, since two teams may have swapped theirs.
    competition.teams.filter(pk__in=[team.pk for team in whole]).update(roster_name="")
    merged = [_carry_over(competition, team, name) for team, name in whole.items()]
    for place in alone:
        _move(competition, place, wanted[place.user_id])
    return any(merged) or bool(alone)


def _belongs_elsewhere(place: Membership, wanted: Mapping[int, str]) -> bool:
    name = wanted.get(place.user_id)
    return name is not None and name.casefold() != place.team.roster_name.casefold()


def _common_name(group: Sequence[Membership], wanted: Mapping[int, str]) -> str:
    names = [wanted.get(place.user_id, "") for place in group]
    return names[0] if len({name.casefold() for name in names}) == 1 else ""


def _buys_nothing(competition: Competition, team: Team, name: str) -> bool:
    hosts = competition.teams.filter(roster_name__iexact=name)
    return all(teams.merge_buys_nothing(competition, h, team, now=timezone.now()) for h in hosts)


def _carry_over(competition: Competition, team: Team, name: str) -> bool:
    """Make the team the one that the roster calls so. Return whether that took a merger."""
    if competition.teams.filter(roster_name__iexact=name).exists():
        host = teams.for_roster(competition, name)
        locked = locks.teams(host.pk, team.pk)
        teams.merge(competition, host=locked[host.pk], guest=locked[team.pk], now=timezone.now())
        return True
    competition.teams.filter(pk=team.pk).update(roster_name=name)
    if team.name == team.roster_name and not competition.revealed_at:
        with suppress(Refused):  # Taken or too long: it keeps the name that it has on the boards.
            teams.set_name(competition, team, name)
    return False


def _move(competition: Competition, place: Membership, name: str) -> None:
    if not name and not teams.has_teammates(place):
        competition.teams.filter(pk=place.team_id).update(roster_name="")
        return
    target = teams.for_roster(competition, name) if name else teams.create(competition)
    teams.move(competition, place, to=locks.teams(place.team_id, target.pk)[target.pk])
