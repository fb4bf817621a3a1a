"""The staff's list of teams and their members."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, OuterRef, Prefetch, Q, QuerySet
from django.db.models.functions import Coalesce

from competition import access, models
from competition.access import Seat
from competition.core.reads.listing import Listing
from competition.core.rules.sorting import alphabetical
from competition.models import Participant, Role

DELETED = "a deleted account"


@dataclass(frozen=True)
class Member:
    # None and empty once the account is deleted.
    user_id: int | None
    username: str
    # The name on the roster, or else the username.
    name: str
    role: Role
    active: bool


@dataclass(frozen=True)
class TeamSummary:
    id: int
    name: str
    members: list[Member]
    submissions: int
    granted: int
    extended_until: datetime | None
    disqualified: bool
    is_staff: bool


def _participants(seat: Seat) -> QuerySet[Participant]:
    entry = seat.competition.course.roster.filter(user=OuterRef("user"))
    places = seat.competition.participants.select_related("user").order_by("pk")
    return places.annotate(roster_name=Coalesce(entry.values("name"), "entry__name"))


def _member(place: Participant) -> Member:
    username = place.user.username if place.user else ""
    name = place.roster_name or username or DELETED  # type: ignore[attr-defined]
    return Member(place.user_id, username, name, Role(place.role), place.active)


def _listing(
    seat: Seat, found: QuerySet[models.Team], order: list[int] | None = None
) -> Listing[TeamSummary]:
    seat.require(Role.ASSISTANT)
    members = Prefetch("participants", _participants(seat))
    return Listing(
        found.annotate(submitted=Count("submissions")).prefetch_related(members),
        lambda row: TeamSummary(
            id=row.pk,
            name=row.name,
            members=[_member(place) for place in row.participants.all()],
            submissions=row.submitted,
            granted=row.granted,
            extended_until=row.extended_until,
            disqualified=row.disqualified,
            is_staff=row.is_staff,
        ),
        order,
    )


def teams(seat: Seat, *, search: str = "", by_name: bool = False) -> Listing[TeamSummary]:
    """The competing teams, oldest first by default. `search` matches a team's or member's name."""
    found = seat.competition.teams.filter(is_staff=False)
    if search:
        named = Q(user__username__icontains=search) | Q(roster_name__icontains=search)
        theirs = _participants(seat).filter(named).values("team")
        found = found.filter(Q(name__icontains=search) | Q(pk__in=theirs))
    if not by_name:
        return _listing(seat, found.order_by("pk"))
    names = dict(found.values_list("pk", "name"))
    return _listing(seat, found, sorted(names, key=lambda pk: alphabetical(names[pk])))


def team(seat: Seat, team_id: int) -> TeamSummary:
    (found,) = _listing(seat, seat.competition.teams.filter(pk=access.team(seat, team_id).pk))
    return found
