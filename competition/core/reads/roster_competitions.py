"""The competitions that concern somebody who has no place in them."""

from django.db.models import Q, QuerySet

from competition.models import Competition, Phase, Role, User


def may_concern(user: User, slug: str) -> bool:
    """One cheap question that spares a stranger all the others."""
    placed = Q(pk__in=user.participants.values("competition"))
    listed = Q(course__in=user.roster_entries.values("course"))
    return Competition.objects.filter(Q(is_public=True) | placed | listed, slug=slug).exists()


def not_yet_joined(user: User) -> QuerySet[Competition]:
    """Those whose roster has the user, who has yet to accept their rules."""
    listed = user.roster_entries.filter(dropped=False).values("course")
    launched = Competition.objects.filter(course__in=listed, phase=Phase.LAUNCHED)
    return launched.exclude(participants__user=user).order_by("pk")


def dropped_from(user: User) -> QuerySet[Competition]:
    """Those whose roster had the user, and has them no longer."""
    lost = user.participants.filter(active=False, role=Role.PARTICIPANT).values("competition")
    kept = user.participants.filter(active=True).values("competition")
    struck = user.roster_entries.filter(dropped=True).values("course")
    dropped = Competition.objects.filter(
        Q(pk__in=lost) | Q(course__in=struck), phase=Phase.LAUNCHED
    )
    return dropped.exclude(pk__in=kept).order_by("pk")
