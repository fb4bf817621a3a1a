"""Saying that a competition's points may have changed. Stored points and LTI follow it."""

from django.db.models import Case, F, Value, When
from django.utils import timezone

from competition.models import Competition, PointsEdition


def points_may_change(competition: Competition) -> None:
    """Call it in the transaction that makes the change, after its other locks.

    A scheme may have been saved since the caller read the competition, so its own is not asked.
    """
    first = When(changes=F("recorded"), then=Value(timezone.now()))
    PointsEdition.objects.filter(competition=competition.pk).update(
        changes=F("changes") + 1, true_until=Case(first, default=F("true_until"))
    )
