"""Marking a competition's points as stale, so that they are recomputed and sent again by LTI."""

from datetime import datetime

from django.db.models import Case, F, When
from django.utils import timezone

from competition.models import Competition, PointsEdition, compiled


@compiled.update
def _count_change(competition_id: int, now: datetime) -> compiled.Change:
    first = When(changes=F("recorded"), then=now)
    return PointsEdition.objects.filter(competition=competition_id), {
        "changes": F("changes") + 1,
        "true_until": Case(first, default=F("true_until")),
    }


def points_may_change(competition: Competition) -> None:
    """Mark the points as stale. Call it in the changing transaction, after its other locks.

    It ignores `competition.grading`: a scheme may have been saved since the caller read the row.
    """
    _count_change(competition.pk, timezone.now())
