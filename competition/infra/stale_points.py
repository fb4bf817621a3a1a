"""Marking a competition's points as stale, so that they are recomputed and sent again by LTI."""

from django.db.models import Case, F, Value, When
from django.utils import timezone

from competition.models import Competition, PointsEdition


def points_may_change(competition: Competition) -> None:
    """Mark the points as stale. Call it in the changing transaction, after its other locks.

    It ignores `competition.grading`: a scheme may have been saved since the caller read the row.
    """
    first = When(changes=F("recorded"), then=Value(timezone.now()))
    PointsEdition.objects.filter(competition=competition.pk).update(
        changes=F("changes") + 1, true_until=Case(first, default=F("true_until"))
    )
