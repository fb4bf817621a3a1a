"""Storing each student's calculated points, and the history of changes to final points."""

from collections.abc import Mapping
from dataclasses import asdict
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from competition.core.actions import locks
from competition.core.reads.students import keys
from competition.core.rules import schedule
from competition.grading.reads import evidence, stored_points
from competition.grading.reads.stored_points import LINE_JSON, SUMMARY_JSON, StudentLine, Summary
from competition.grading.rules import schemes
from competition.grading.rules.evidence import Evidence
from competition.grading.rules.outcome import Outcome, StudentOutcome, outcome
from competition.infra import bulk, stale_points
from competition.models import (
    Competition,
    Decision,
    PointsChange,
    PointsEdition,
    StoredPoints,
    User,
)
from competition.models.change_causes import ChangeCause, by_server

SCORED = by_server("The scores were brought up to date.")


def can_be_final(competition: Competition, *, now: datetime) -> bool:
    scheme = schemes.stored(competition) if competition.revision_id else None
    return scheme is not None and (
        schedule.is_revealed(competition)
        or all(part.at and part.at <= now for part in scheme.parts)
    )


def remember_cause(competition: Competition, cause: ChangeCause) -> None:
    """After a write. The next `store_if_stale` attributes any change of points to this cause."""
    PointsEdition.objects.filter(competition=competition).update(cause=asdict(cause))


def store_on_commit(competition: Competition) -> None:
    """Grade the class once the locks are free. If that fails, a job or the next write does it."""

    def store() -> None:
        if Competition.objects.filter(pk=competition.pk).exists():
            store_if_stale(competition)

    transaction.on_commit(store, robust=True)


def store_if_stale(competition: Competition) -> None:
    """Recalculate stale points, and store them unless another write happened meanwhile."""
    now = timezone.now()
    edition = _edition_of(competition)
    if stored_points.is_fresh(edition, now=now):
        return
    competition = Competition.objects.select_related("revision").get(pk=competition.pk)
    known = evidence.load(competition, schemes.in_force(competition), now=now)
    book = outcome(known)
    changes = _row_changes(competition, book, edition.cause and ChangeCause(**edition.cause))
    summary = SUMMARY_JSON.dump_python(Summary.from_outcome(book), mode="json")
    with transaction.atomic():
        locked = locks.competition(competition.pk)
        is_first = PointsEdition.objects.filter(pk=edition.pk, read_at=edition.read_at).exists()
        if is_first and _version(locked) == _version(competition):
            StoredPoints.objects.filter(pk__in=changes.outdated).delete()
            StoredPoints.objects.bulk_create(changes.new)
            _store_history(changes.history)
            PointsEdition.objects.filter(pk=edition.pk).update(
                recorded=edition.changes,
                edition=competition.edition,
                cause=None,
                read_at=now,
                true_until=now,
                due_at=_due_at(known, now=now),
                students=len(book.grades),
                summary=summary,
            )


def _edition_of(competition: Competition) -> PointsEdition:
    if edition := stored_points.edition_of(competition):
        return edition
    with transaction.atomic():  # Wait for scores being saved: they found no row to mark stale.
        locked = locks.competition_and_teams(competition.pk)
        return PointsEdition.objects.get_or_create(competition=locked)[0]


def _version(competition: Competition) -> tuple[object, ...]:
    return competition.edition, competition.revision_id, competition.revealed_at


def _due_at(known: Evidence, *, now: datetime) -> datetime | None:
    """When the next checkpoint may be final."""
    first = min(known.ahead, default=None)
    return first and max(first + schedule.REVEAL_GRACE, now + timedelta(seconds=1))


class _RowChanges(NamedTuple):
    outdated: list[int]
    new: list[StoredPoints]
    history: list[PointsChange]


def _row_changes(competition: Competition, book: Outcome, cause: ChangeCause | None) -> _RowChanges:
    rows = {row.student: row for row in competition.stored_points.all()}
    now, changed, history, kept = timezone.now(), [], [], set()
    for grade in book.grades:
        # An account that was just matched to the roster keeps its last final points.
        own = [rows[key] for key in grade.student.known_as if key in rows]
        was = next((row for row in own if row.was_final), own[0] if own else StoredPoints(line={}))
        row = _next_row(was, grade, cause)
        if not (book.holds or grade.holds):
            history += _history_rows(competition, row, grade.points, now=now)
            row.was_final, row.final_points, row.causes = True, grade.points, []
        if _values(row) == _values(was):
            kept.add(row.student)
        else:
            row.competition = competition
            changed.append(row)
    return _RowChanges([rows[key].pk for key in rows.keys() - kept], changed, history)


def _values(row: StoredPoints) -> tuple[object, ...]:
    return row.student, row.line, row.was_final, row.final_points, row.causes


def _next_row(was: StoredPoints, grade: StudentOutcome, cause: ChangeCause | None) -> StoredPoints:
    """The student's new row. It gains the cause if that changed the points or first held them."""
    line = LINE_JSON.dump_python(StudentLine.from_outcome(grade), mode="json")
    causes = was.causes
    if cause and was.was_final and asdict(cause) not in causes:
        first_to_hold = not causes and line["holds"] != was.line["holds"]
        if first_to_hold or grade.points != was.line["points"]:
            causes = [*causes, asdict(cause)]
    return StoredPoints(
        student=grade.student.key,
        line=line,
        was_final=was.was_final,
        final_points=was.final_points,
        causes=causes,
    )


def _history_rows(
    competition: Competition, row: StoredPoints, points: float | None, *, now: datetime
) -> list[PointsChange]:
    if not row.was_final or row.final_points == points:
        return []
    shared = {"competition": competition, "student": row.student, "created_at": now}
    return [
        PointsChange(before=row.final_points, after=points, **shared, **cause)
        for cause in row.causes or [asdict(SCORED)]
    ]


def _store_history(history: list[PointsChange]) -> None:
    """Whoever caused a change may have deleted their account while it was held."""
    actors = User.objects.filter(pk__in={row.actor_id for row in history if row.actor_id})
    existing = set(actors.values_list("pk", flat=True))
    for row in history:
        row.actor_id = row.actor_id if row.actor_id in existing else None
    PointsChange.objects.bulk_create(history)


def rename_students(competition: Competition, new_keys: Mapping[str, str]) -> None:
    """Move stored points and their history to the students' new keys."""
    for model in (StoredPoints, PointsChange):
        rows = model.objects.filter(competition=competition, student__in=new_keys)
        renamed = [(new_keys[key], pk) for key, pk in rows.values_list("student", "pk")]
        bulk.update(model, ["student"], renamed)


def forget_account(user: User) -> None:
    """Before an account is deleted: move its history to its roster entries, or delete it."""
    history = PointsChange.objects.filter(student=keys(user_id=user.pk)[0])
    for entry_id, course_id in user.roster_entries.values_list("pk", "course"):
        history.filter(competition__course=course_id).update(student=keys(entry_id=entry_id)[0])
    history.delete()
    overrides = Decision.objects.filter(actor=user, kind=Decision.Kind.OVERRIDE)
    overridden = Competition.objects.filter(decisions__in=overrides).distinct()
    for competition in overridden.order_by("pk"):
        stale_points.points_may_change(competition)  # Its stored explanations name the account.
