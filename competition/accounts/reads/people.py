"""Accounts and competitions as the administrator sees them, and one's own tokens."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet

from competition import access
from competition.access import Viewer
from competition.core.reads.listing import Listing
from competition.core.rules.sorting import alphabetical
from competition.models import Competition, Phase, Role, User


@dataclass(frozen=True)
class Person:
    id: int
    username: str
    is_organizer: bool
    is_superuser: bool


@dataclass(frozen=True)
class HostedCompetition:
    competition: Competition
    is_organized_by_viewer: bool


@dataclass(frozen=True)
class Token:
    id: int
    name: str
    created_at: datetime


def everybody(viewer: Viewer, *, search: str = "", by_role: bool = False) -> Listing[Person]:
    """Oldest first. `search` is part of a username."""
    access.administrator(viewer)
    found = User.objects.filter(is_active=True, username__icontains=search)
    return Listing(
        found.order_by("pk"),
        lambda user: Person(user.pk, user.username, user.is_organizer, user.is_superuser),
        _by_role_and_name(found) if by_role else None,
    )


def _by_role_and_name(users: QuerySet[User]) -> list[int]:
    rows = users.values_list("pk", "is_superuser", "is_organizer", "username")
    keys = {
        pk: (not admin, not organizer, alphabetical(name)) for pk, admin, organizer, name in rows
    }
    return sorted(keys, key=keys.__getitem__)


def all_competitions(viewer: Viewer) -> Listing[HostedCompetition]:
    """The latest deadline first."""
    own = access.places_of(access.administrator(viewer)).filter(role=Role.ORGANIZER)
    organized = set(own.values_list("competition", flat=True))
    found = Competition.objects.exclude(phase=Phase.DELETED).order_by("-closes_at", "pk")
    return Listing(
        found, lambda competition: HostedCompetition(competition, competition.pk in organized)
    )


def tokens(user: User) -> list[Token]:
    """Newest first."""
    return [Token(row.pk, row.name, row.created_at) for row in user.tokens.order_by("-pk")]
