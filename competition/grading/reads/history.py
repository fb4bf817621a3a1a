"""The history of final points: what has changed them, who did it, and when."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from django.db.models import QuerySet

from competition.grading.rules import wording
from competition.models import Competition, PointsChange, compiled


@dataclass(frozen=True)
class HistoryEntry:
    at: datetime
    by: str
    cause: str
    # The keys of the students whom it concerns. Empty for everybody.
    students: list[str]
    # Both None if the students' numbers differ, or a version up to 0.2.0 recorded the change.
    before: float | None
    after: float | None

    @property
    def text(self) -> str:
        if self.before == self.after:
            return self.cause
        before, after = (
            "none" if points is None else wording.number(points)
            for points in (self.before, self.after)
        )
        return f"{self.cause} The points went from {before} to {after}."


@compiled.rows
def _changes(competition_id: int, *keys: str) -> QuerySet[PointsChange, tuple[Any, ...]]:
    rows = PointsChange.objects.filter(competition=competition_id).order_by("-created_at", "-pk")
    return (rows.filter(student__in=keys) if keys else rows).values_list(
        "created_at", "actor__username", "unnamed", "text", "student", "before", "after"
    )


def final_points_changes(
    competition: Competition, student: Collection[str] | None = None
) -> list[HistoryEntry]:
    """The latest first, with one entry for each cause. `student` is one student's keys."""
    keys = [] if student is None else ["", *student]
    found: dict[tuple[datetime, str, str], HistoryEntry] = {}
    for at, actor, unnamed, cause, key, *points in _changes(competition.pk, *keys):
        change = HistoryEntry(at, actor or unnamed, cause, [key] if key else [], *points)
        first = found.setdefault((at, change.by, cause), change)
        if first is not change:
            first.students.extend(change.students)
            if [first.before, first.after] != points:
                found[at, change.by, cause] = replace(first, before=None, after=None)
    return list(found.values())
