"""The competitions that a user has yet to join, or was dropped from, by a course's roster."""

from django.db.models import Q, QuerySet

from competition.models import Competition, Phase, Role, User


def may_concern(user: User, slug: str) -> bool:
    """Whether the competition is public or the user has any tie to it. One cheap query."""
    placed = Q(pk__in=user.participants.values("competition"))
    listed = Q(course__in=user.roster_entries.values("course"))
    return Competition.objects.filter(Q(is_public=True) | placed | listed, slug=slug).exists()


def not_yet_joined(user: User) -> QuerySet[Competition]:
    """The competitions whose roster has the user, who has yet to accept their rules."""
    listed = user.roster_entries.filter(dropped=False).values("course")
    launched = Competition.objects.filter(course__in=listed, phase=Phase.LAUNCHED)
    return launched.exclude(participants__user=user).order_by("pk")


def dropped_from(user: User) -> QuerySet[Competition]:
    """The competitions from whose roster the user was dropped."""
    lost = user.participants.filter(active=False, role=Role.PARTICIPANT).values("competition")
    kept = user.participants.filter(active=True).values("competition")
    struck = user.roster_entries.filter(dropped=True).values("course")
    dropped = Competition.objects.filter(
        Q(pk__in=lost) | Q(course__in=struck), phase=Phase.LAUNCHED
    )
    return dropped.exclude(pk__in=kept).order_by("pk")
