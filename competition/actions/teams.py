"""Naming, merging and leaving teams. History stays, and attempts are never handed out anew."""

import unicodedata
from datetime import datetime
from itertools import count

from django.db import transaction

from competition.access import Seat
from competition.errors import Conflict, Forbidden, NotFound, Refused
from competition.models import Competition, Membership, Role, Team, TeamInvitation
from competition.rules import attempts, locks, schedule, standings

NAME_LENGTH = 60


def _tidy(name: str) -> str:
    """One spelling for names that look the same."""
    words = unicodedata.normalize("NFC", name).split()
    return " ".join(filter(None, ("".join(filter(str.isprintable, word)) for word in words)))


def _named(competition: Competition, name: str) -> Team | None:
    return competition.teams.filter(name__iexact=_tidy(name)).first()


def _free_name(competition: Competition, name: str, *, own: Team | None = None) -> str:
    name = _tidy(name)
    if not 0 < len(name) <= NAME_LENGTH:
        raise Refused(f"A team name has 1 to {NAME_LENGTH} characters.", field="team_name")
    if _named(competition, name) not in (None, own):
        raise Conflict(f"Another team is called “{name}”.", field="team_name")
    return name


def create(competition: Competition, name: str = "") -> Team:
    """A new team in a locked competition. Its default name says nothing of who is in it."""
    if not name.strip():
        numbered = (f"Team {number}" for number in count(competition.teams.count()))
        name = next(name for name in numbered if not _named(competition, name))
    return Team.objects.create(competition=competition, name=_free_name(competition, name))


def for_roster(competition: Competition, roster_name: str) -> Team:
    """The team that the roster calls so, in a locked competition."""
    team = competition.teams.filter(roster_name__iexact=roster_name).first()
    if team is None:
        name = _tidy(roster_name)[:NAME_LENGTH]
        team = create(competition, "" if _named(competition, name) else name)
        team.roster_name = roster_name
        team.save(update_fields=["roster_name"])
    return team


def set_name(competition: Competition, team: Team, name: str) -> None:
    """Rename a team of a locked competition."""
    if team.is_staff:
        raise Conflict("The staff's team keeps its name.")
    team.name = _free_name(competition, name, own=team)
    team.save(update_fields=["name"])


@transaction.atomic
def rename(seat: Seat, name: str) -> Team:
    seat.require(Role.PARTICIPANT)
    competition = locks.competition(seat.competition.pk)
    if competition.revealed_at:
        raise Forbidden("Team names are final after the reveal.")
    team = locks.team(seat.team.pk)
    set_name(competition, team, name)
    return team


def _final_from(competition: Competition) -> datetime:
    return min(competition.closes_at, competition.team_deadline or competition.closes_at)


def merge_buys_nothing(competition: Competition, *both: Team, now: datetime) -> bool:
    """Whether students may bring about this merge themselves, where the roster asks for it."""
    if not all(team.submissions.filter(late=False).exists() for team in both):
        return True
    in_time = now < _final_from(competition)
    return in_time and not attempts.excess_if_merged(competition, *both, now=now)


def why_fixed(competition: Competition, team: Team, *, now: datetime) -> str | None:
    """Why this team cannot merge or split now, or None if it can."""
    until = _final_from(competition)
    if team.is_staff:
        return "Staff are not part of any competing team."
    if competition.teams_fixed:
        return "Your instructor sets the teams in this competition."
    if now >= until:
        return f"Teams have been final since {schedule.written(competition, until)}."
    if team.disqualified:
        return "Your team is disqualified."
    return None


def _require_changeable(competition: Competition, team: Team, *, now: datetime) -> None:
    if reason := why_fixed(competition, team, now=now):
        raise Forbidden(reason)


def _require_mergeable(seat: Seat, other: Team, *, now: datetime) -> None:
    competition, both = seat.competition, (seat.team, other)
    _require_changeable(competition, seat.team, now=now)
    if Membership.objects.filter(team__in=both, active=True).count() > competition.max_team_size:
        raise Conflict(f"The largest team allowed here is {competition.max_team_size}.")
    if why_fixed(competition, other, now=now):
        raise Conflict("That team is not open to a merge.")
    if excess := attempts.excess_if_merged(competition, *both, now=now):
        raise Conflict(
            f"Together you have made more submissions than one team could have: {excess} too many. "
            f"Each new day allows {competition.daily_limit} more: hold back, then merge."
        )


def _lock_for_change(seat: Seat) -> Seat:
    seat.require(Role.PARTICIPANT)
    locks.competition(seat.competition.pk)
    return locks.own_team(seat)


@transaction.atomic
def invite(seat: Seat, team_name: str, *, now: datetime) -> TeamInvitation:
    seat = _lock_for_change(seat)
    guest = _named(seat.competition, team_name)
    if guest is None or guest.is_staff or guest == seat.team:
        raise Refused("No other team has that name.", field="team_name")
    _require_mergeable(seat, guest, now=now)
    invitation, _ = TeamInvitation.objects.get_or_create(host=seat.team, guest=guest)
    return invitation


@transaction.atomic
def accept(seat: Seat, invitation_id: int, *, now: datetime) -> Team:
    """Merge the seat's team into the one that invited it."""
    seat = _lock_for_change(seat)
    invitation = seat.team.invitations_received.filter(pk=invitation_id).first()
    if invitation is None:
        raise NotFound("That invitation is no longer open.")
    host = locks.team(invitation.host_id)
    _require_mergeable(seat, host, now=now)
    merge(seat.competition, host=host, guest=seat.team, now=now)
    return host


def decline(seat: Seat, invitation_id: int) -> None:
    """Turn down an invitation, or take back one's own."""
    seat.require(Role.PARTICIPANT)
    ours = seat.team.invitations_received.all() | seat.team.invitations_sent.all()
    deleted, _ = ours.filter(pk=invitation_id).delete()
    if not deleted:
        raise NotFound("That invitation is no longer open.")


@transaction.atomic
def leave(seat: Seat, *, now: datetime) -> Team:
    """Go on alone. The team keeps its submissions."""
    seat = _lock_for_change(seat)
    _require_changeable(seat.competition, seat.team, now=now)
    place = seat.team.memberships.get(user=seat.user)
    if not has_teammates(place):
        raise Conflict("You are the only member of your team.")
    team = create(seat.competition)
    team.merged_on = seat.team.merged_on
    team.save(update_fields=["merged_on"])
    move(seat.competition, place, to=team)
    return team


def has_teammates(place: Membership) -> bool:
    return Membership.objects.filter(team=place.team_id, active=True).exclude(pk=place.pk).exists()


def move(competition: Competition, place: Membership, *, to: Team) -> None:
    """Move one person between locked teams. The attempts that they saw spent go with them."""
    left = place.team
    to.carried.add(*left.submissions.all(), *left.carried.all())
    place.team = to
    place.save(update_fields=["team"])
    for team in (left, to):
        standings.team_changed(competition, team.pk)


def merge(competition: Competition, *, host: Team, guest: Team, now: datetime) -> None:
    """Make two locked teams one, under the host's name and with both histories."""
    moved = guest.submissions.update(team=host)
    guest.memberships.update(team=host)
    host.carried.add(*guest.carried.all())
    host.merged_on = schedule.day(competition, now)
    host.granted += guest.granted
    host.disqualified |= guest.disqualified
    extensions = filter(None, [host.extended_until, guest.extended_until])
    host.extended_until = max(extensions, default=None)
    host.save()
    guest.delete()
    selected = host.submissions.filter(selected=True)
    if selected.count() > competition.max_finals:
        selected.update(selected=False)
    standings.team_changed(competition, host.pk)
    if moved:
        standings.replay_ladder(competition, host.pk)
