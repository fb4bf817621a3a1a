"""Naming, merging and leaving teams. History stays, and attempts are never handed out anew."""

from datetime import datetime

from django.db import transaction

from competition.access import Seat
from competition.core.actions import ledger, locks
from competition.core.rules import attempts, facts, membership, merging, schedule, team_names
from competition.core.rules.placement import Placement
from competition.errors import Conflict, Forbidden, NotFound, Refused
from competition.models import (
    Competition,
    Move,
    Participant,
    Role,
    Team,
    TeamInvitation,
    change_causes,
)


def _ids_named(competition: Competition, name: str) -> list[int]:
    return team_names.matches(name, competition.teams.values_list("pk", "name"))


def _free_name(competition: Competition, name: str, *, own: Team | None = None) -> str:
    name = team_names.tidy(name)
    if not 0 < len(name) <= team_names.MAX_LENGTH:
        raise Refused(
            f"A team name has 1 to {team_names.MAX_LENGTH} characters.", field="team_name"
        )
    if own and own.name == name:
        return name
    if set(_ids_named(competition, name)) - {own.pk if own else None}:
        raise Conflict(f"Another team is called “{name}”.", field="team_name")
    return name


def _default_name(competition: Competition) -> str:
    taken = set(map(team_names.folded, competition.teams.values_list("name", flat=True)))
    return next(team_names.default_names(taken, start=len(taken)))


def create(competition: Competition, name: str = "") -> Team:
    """A team of a locked competition, which is retired until a move puts somebody in it."""
    name = _free_name(competition, name.strip() or _default_name(competition))
    return Team.every.create(competition=competition, name=name, retired=True)


def for_roster(competition: Competition, roster_name: str) -> Team:
    """The team with this roster name, created if need be. The competition is locked."""
    listed = Team.every.filter(competition=competition).exclude(roster_name="")
    found = team_names.matches(roster_name, listed.values_list("pk", "roster_name"))
    if team := listed.filter(pk__in=found).order_by("retired", "pk").first():
        return team
    return Team.every.create(competition=competition, roster_name=roster_name, retired=True)


def reset_name(competition: Competition, team: Team) -> None:
    """Give a team of a locked competition a name that says nothing of who is in it."""
    team.name = _default_name(competition)
    team.save(update_fields=["name"])


def set_name(competition: Competition, team: Team, name: str) -> None:
    """Rename a team of a locked competition."""
    if team.is_staff:
        raise Conflict("The staff's team keeps its name.")
    if membership.is_named_by_roster(competition, team):
        raise Conflict("The roster sets this team's name.", field="team_name")
    team.name = _free_name(competition, name, own=team)
    team.save(update_fields=["name"])


@transaction.atomic
def rename(seat: Seat, name: str) -> Team:
    seat.require(Role.PARTICIPANT)
    competition = locks.competition(seat.competition.pk)
    if schedule.is_revealed(competition):
        raise Forbidden("Team names are final after the reveal.")
    team = locks.team(seat.team.pk)
    set_name(competition, team, name)
    return team


def _require_changeable(competition: Competition, team: Team, *, now: datetime) -> None:
    if reason := membership.why_team_is_fixed(competition, team, now=now):
        raise Forbidden(reason)


def _require_mergeable(seat: Seat, other: Team, *, now: datetime) -> None:
    competition, both = seat.competition, (seat.team, other)
    _require_changeable(competition, seat.team, now=now)
    if Participant.objects.filter(team__in=both, active=True).count() > competition.max_team_size:
        raise Conflict(f"The largest team allowed here is {competition.max_team_size}.")
    deserted = not other.participants.filter(active=True).exists()
    if deserted or membership.why_team_is_fixed(competition, other, now=now):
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
    others = [pk for pk in _ids_named(seat.competition, team_name) if pk != seat.team.pk]
    guest = seat.competition.teams.filter(pk__in=others[:1]).first()
    if guest is None or guest.is_staff:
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
    return _merge(seat.competition, host=host, guest=seat.team, now=now)


def decline(seat: Seat, invitation_id: int) -> None:
    """Turn down an invitation, or take back one's own."""
    seat.require(Role.PARTICIPANT)
    ours = seat.team.invitations_received.all() | seat.team.invitations_sent.all()
    deleted, _ = ours.filter(pk=invitation_id).delete()
    if not deleted:
        raise NotFound("That invitation is no longer open.")


@transaction.atomic
def leave(seat: Seat, *, now: datetime) -> Team:
    """Leave for a new team of one. The old team keeps the submissions."""
    seat = _lock_for_change(seat)
    _require_changeable(seat.competition, seat.team, now=now)
    place = seat.team.participants.get(user=seat.user)
    if not has_teammates(place):
        raise Conflict("You are the only member of your team.")
    cause = change_causes.by_student("A student left a team.")
    with ledger.writing(seat.competition, cause, teams=[seat.team.pk], now=now) as write:
        team = create(seat.competition)
        write.move([place.pk], Move.Kind.LEFT, team.pk)
    return Team.objects.get(pk=team.pk)


def has_teammates(place: Participant) -> bool:
    return Participant.objects.filter(team=place.team_id, active=True).exclude(pk=place.pk).exists()


def _merge(competition: Competition, *, host: Team, guest: Team, now: datetime) -> Team:
    """Make two teams one, under the host's name and with both histories."""
    both, cause = [host.pk, guest.pk], change_causes.by_student("Two teams merged.")
    with ledger.writing(competition, cause, teams=both, now=now) as write:
        unselected = merging.effect(competition, host, guest, now=now).unselected
        competition.submissions.filter(pk__in=unselected).update(selected=False)
        if host.roster_name:  # A roster may need its team again, so the merge makes a new one.
            host = Team.every.create(competition=competition, name=host.name, retired=True)
        # Unlike the derived column, this also has those who are on the staff for now.
        members = Placement(facts.load(competition, write.teams)).members
        write.move(sorted(members[both[0]] | members[both[1]]), Move.Kind.MERGED, host.pk)
    return Team.objects.get(pk=host.pk)
