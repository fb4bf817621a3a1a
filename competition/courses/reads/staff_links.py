"""The staff, and the single-use links that bring somebody onto it."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import QuerySet

from competition.access import AnySeat
from competition.models import Role, StaffInvitation

LIFETIME = timedelta(days=14)


@dataclass(frozen=True)
class StaffLink:
    id: int
    role: Role
    token: str
    created_at: datetime


@dataclass(frozen=True)
class Colleague:
    user_id: int
    username: str
    role: Role


def staff(seat: AnySeat) -> list[Colleague]:
    """Organizers first."""
    seat.require(Role.ORGANIZER)
    rows = seat.course.staff.order_by("-role", "pk").values_list("user", "user__username", "role")
    return [Colleague(user, username, Role(role)) for user, username, role in rows]


def unexpired(*, now: datetime) -> QuerySet[StaffInvitation]:
    return StaffInvitation.objects.filter(created_at__gt=now - LIFETIME).order_by("pk")


def still_open(seat: AnySeat, *, now: datetime) -> list[StaffLink]:
    seat.require(Role.ORGANIZER)
    rows = unexpired(now=now).filter(course=seat.course)
    return [StaffLink(row.pk, Role(row.role), row.token, row.created_at) for row in rows]
