"""What grading adds to the core's writes, copies, lists and accounts."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from competition import access
from competition.access import Seat
from competition.core.hooks import AttentionItem, Hooks, Write
from competition.core.reads.students import keys
from competition.grading.actions import points, schedule
from competition.grading.reads import attention, gradebook, hold_filter, own_points, settled
from competition.grading.rules import holds, schemes
from competition.models import Competition, Role, Submission, User


class GradingHooks(Hooks):
    def settings_of_copy(self, source: Competition, *, closes_at: datetime) -> dict[str, object]:
        return {"grading": schemes.for_copy(source, closes_at=closes_at), "show_points": False}

    @contextmanager
    def around_write(self, write: Write) -> Iterator[None]:
        """Final points are stored between any two writes, so that each change has its cause."""
        competition = write.competition
        has_history = points.can_be_final(competition, now=timezone.now())
        if has_history:
            points.store_if_stale(competition)
        yield
        if has_history or points.can_be_final(competition, now=timezone.now()):
            points.remember_cause(competition, write.cause)
            if not write.is_idle:
                points.store_on_commit(competition)

    def start_due_jobs(self, *, now: datetime) -> None:
        schedule.start_due(now=now)

    def attention(self, seat: Seat, *, now: datetime) -> Iterator[AttentionItem]:
        yield from attention.upgrade_matters(seat.competition)
        yield from attention.hold_matters(seat.competition, now=now)

    def submission_filter(
        self, seat: Seat, query: Mapping[str, Any]
    ) -> hold_filter.HoldFilter | None:
        return hold_filter.filter_from_query(query, seat)

    def export_account(self, user: User) -> dict[str, list[dict[str, Any]]]:
        """The student's points with their explanation, wherever the student can see them."""
        shown = [
            {
                "competition": seat.competition.slug,
                "points": theirs.points,
                "provisional": theirs.provisional,
                "explanation": [asdict(line) for line in theirs.explanation],
            }
            for seat in access.seats(user)
            if (theirs := own_points.points_of(seat)).shown
        ]
        return {"points": shown}

    def why_account_is_needed(self, user: User) -> str | None:
        [key] = keys(user_id=user.pk)
        for place in access.places_of(user).filter(role=Role.PARTICIPANT).order_by("pk"):
            competition = place.competition
            if not competition.grading or settled.book(competition, only=key, now=timezone.now()):
                continue
            grades = gradebook.for_competition(competition, only=key).grades
            theirs = (grade for grade in grades if grade.student.participant_id == place.pk)
            needing = [h for grade in theirs for h in grade.holds if h.code in holds.NEED_THE_WORK]
            if text := holds.sentence(needing):
                return (
                    f"The staff of “{competition.title}” still need your work for a grade. {text} "
                    "Until that is settled,"
                )
        return None

    def erase_account(self, user: User, *, submissions: QuerySet[Submission]) -> None:
        points.forget_account(user)
