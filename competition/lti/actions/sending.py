"""Recording which points a platform should have. `jobs.sync` sends them."""

from collections.abc import Collection, Mapping
from datetime import datetime

from django.db import transaction
from django.utils import timezone

from competition.access import CourseSeat, Seat
from competition.core.actions import audit
from competition.errors import Conflict, NotFound
from competition.lti.actions.protocol import calls
from competition.lti.reads import columns
from competition.lti.reads.columns import Column, ColumnPoints
from competition.lti.rules import results
from competition.lti.rules.results import Result
from competition.models import Competition, Role
from competition.models.lti import CourseLink, Delivery, LineItem, LinkedStudent
from scoring.tables.messages import counted

State = Delivery.State
NOT_GRADED = "This student is no longer graded here. What the platform has stays."
UNKNOWN = "The platform has not listed this student. Fetch the roster."
UNSENT = {"sent_points": None, "sent_possible": None, "sent_at": None, "may_replace": False}
COMPARED = (
    "state",
    "problem",
    "sent_points",
    "sent_possible",
    "found_points",
    "found_possible",
    "may_replace",
)


def _check_now(link: CourseLink, *, now: datetime) -> None:
    link.line_items.update(due_at=now, busy_rounds=0)
    CourseLink.objects.filter(pk=link.pk).update(grades_due_at=now, paused_until=None)


def send_again(item: LineItem, *states: State) -> None:
    item.deliveries.filter(state__in=states).update(state=State.WAITING, tries=0, problem="")


@transaction.atomic
def start_sending(seat: Seat, checkpoint: int, *, now: datetime, deleted: bool = False) -> None:
    """Send a column, and from now on every change to it. Called again, it retries failures.

    With `deleted` the organizer confirms having deleted the outdated checkpoint columns there.
    """
    seat.require(Role.ORGANIZER)
    link = columns.link_of(seat)
    offered = columns.without_points(seat.competition)
    column = next((one for one in offered if one.checkpoint == checkpoint), None)
    if column is None:
        raise NotFound("The scheme for points has no such column.")
    if column.provisional:
        raise Conflict(f"These points are provisional, so they are not sent. {column.provisional}")
    if columns.is_outdated(seat.competition, offered):
        if not deleted:
            raise Conflict(columns.OUTDATED)
        seat.competition.line_items.exclude(checkpoint=0).delete()
    item, _ = link.line_items.get_or_create(competition=seat.competition, checkpoint=checkpoint)
    if item.gone:
        switch_column(item, "")
    LineItem.objects.filter(pk=item.pk).update(released=True, problem="")
    send_again(item, State.FAILED, State.DIFFERS)
    _check_now(link, now=now)
    audit.record(seat, f"Sent “{column.title}” to the platform.")


def _being_sent(seat: Seat, checkpoint: int) -> LineItem:
    seat.require(Role.ORGANIZER)
    item = seat.competition.line_items.filter(checkpoint=checkpoint).first()
    if not (columns.is_sent(columns.link_of(seat), seat.competition, checkpoint) and item):
        raise Conflict("These points are not being sent. Send them first.")
    return item


@transaction.atomic
def replace_edits(
    seat: Seat, checkpoint: int, *, entry_id: int | None, shown: str, now: datetime
) -> None:
    """Overwrite one student's grade on the platform, or with None all that were edited there.

    `shown` is the `columns.version_of_edits` that the organizer has seen.
    """
    item = _being_sent(seat, checkpoint)
    edited = item.deliveries.select_for_update().filter(state=State.EDITED)
    if shown != columns.version_of_edits(edited):
        raise Conflict("These grades have changed since you opened the page. Look at them again.")
    chosen = edited if entry_id is None else edited.filter(entry=entry_id)
    if count := chosen.update(state=State.WAITING, may_replace=True, tries=0, problem=""):
        _check_now(columns.link_of(seat), now=now)
        audit.record(seat, f"Chose to replace {counted(count, 'grade')} on the platform.")


@transaction.atomic
def set_maximum(seat: Seat, checkpoint: int, *, now: datetime) -> None:
    """Have the column's maximum set to the points possible, even if it was edited there."""
    LineItem.objects.filter(pk=_being_sent(seat, checkpoint).pk).update(may_rescale=True)
    _check_now(columns.link_of(seat), now=now)
    audit.record(seat, "Chose to set the maximum of a column on the platform.")


@transaction.atomic
def stop_sending(seat: Seat, checkpoint: int) -> None:
    seat.require(Role.ORGANIZER)
    released = seat.competition.line_items.filter(checkpoint=checkpoint, released=True)
    stopped = released.update(released=False)
    if columns.is_sent(columns.link_of(seat), seat.competition, checkpoint):
        raise Conflict(
            "These points are still sent: the course now sends all points automatically, or "
            "they go with the competition's own column. Stop that first."
        )
    if stopped:
        audit.record(seat, "Stopped sending points to the platform.")


@transaction.atomic
def set_automatic(seat: CourseSeat, *, on: bool, now: datetime) -> None:
    seat.require(Role.ORGANIZER)
    link = columns.link_of(seat)
    CourseLink.objects.filter(pk=link.pk).update(sends_automatically=on)
    _check_now(link, now=now)
    how = "as soon as they are final" if on else "when an organizer says so"
    audit.record_in_course(seat, f"Points go to the platform {how}.")


def remember_assignment_column(link: CourseLink, competition: Competition, url: str) -> None:
    """Store the address of an assignment's own column, which a launch has given.

    If the points already have a column, they stay in it, and this one is listed as its twin.
    """
    item, _ = link.line_items.get_or_create(competition=competition, checkpoint=0)
    if calls.origin(url) and url != item.url and url not in item.twins:
        twins = item.twins | {url: {"label": "", "grades": 0}}
        LineItem.objects.filter(pk=item.pk).update(**{"twins": twins} if item.url else {"url": url})
        _check_now(link, now=timezone.now())


@transaction.atomic
def switch_column(item: LineItem, url: str) -> None:
    """Use another column from now on, in which Shakeup has sent nothing yet."""
    item.url, item.gone, item.maximum, item.graded_before_rescale = url, False, None, None
    item.save(update_fields=["url", "gone", "maximum", "graded_before_rescale"])
    item.deliveries.update(**UNSENT)
    send_again(item, *set(State) - {State.HELD})


@transaction.atomic
def mark_column_deleted(item: LineItem) -> None:
    """Record that the column, with its grades, was deleted on the platform."""
    if LineItem.objects.filter(pk=item.pk, url=item.url).update(gone=True):
        item.deliveries.update(found_points=None, found_possible=None)
        send_again(item, *set(State) - {State.HELD})


def save_sent_checkpoints(link: CourseLink) -> None:
    """Unlinking deletes the line items, so keep a note of the checkpoints that were sent.

    Their columns stay on the platform, and a later link must know of them.
    """
    sent = list(link.line_items.exclude(checkpoint_at=None))
    link.line_items.all().delete()
    for one in sent:
        one.competition.line_items.create(
            checkpoint=one.checkpoint, checkpoint_at=one.checkpoint_at
        )


def adopt_sent_checkpoints(link: CourseLink) -> None:
    LineItem.objects.filter(competition__course=link.course_id).update(link=link)


@transaction.atomic
def update_deliveries(item: LineItem, column: Column) -> bool:
    """Store the column's final points in its deliveries. Return whether any has changed."""
    LineItem.objects.filter(pk=item.pk).update(checkpoint_at=column.checkpoint_at)
    subjects = dict(LinkedStudent.objects.filter(link=item.link_id).values_list("entry", "subject"))
    rows = {row.entry_id: row for row in item.deliveries.select_for_update()}
    changed = []
    for entry in sorted(column.shares.keys() | rows.keys()):
        row = rows.get(entry) or Delivery(line_item=item, entry_id=entry)
        subject, share = (
            subjects.get(entry, ""),
            column.shares.get(entry, ColumnPoints(None, NOT_GRADED)),
        )
        hold = share.hold or ("" if subject else UNKNOWN)
        if _set_wanted_points(row, subject, share.points, column, hold):
            changed.append(row)
    item.deliveries.filter(pk__in=[row.pk for row in changed if row.pk]).delete()
    Delivery.objects.bulk_create(changed)
    item.deliveries.filter(entry__in=rows.keys() - column.shares.keys(), sent_points=None).delete()
    return bool(changed)


def _set_wanted_points(
    row: Delivery, subject: str, points: float | None, column: Column, hold: str
) -> bool:
    """Set the points that the platform should have. Return whether the row has changed."""
    held = row.problem if row.state == State.HELD else ""
    if (row.subject, row.points, row.possible, held) == (subject, points, column.possible, hold):
        return False
    if subject != row.subject:
        for field, empty in UNSENT.items():
            setattr(row, field, empty)
    row.subject, row.points, row.possible, row.problem = subject, points, column.possible, hold
    unsent = State.UNCHECKED if results.is_last_sent(row) else State.WAITING
    row.state, row.tries, row.may_replace = State.HELD if hold else unsent, 0, False
    return True


@transaction.atomic
def record_platform_grades(
    item: LineItem, found: Mapping[str, Result] | None, *, new: Collection[int]
) -> None:
    """Update the deliveries from the platform's grades, which are None if it shows none.

    `new` holds the ids of the deliveries that were just sent.
    """
    LineItem.objects.filter(pk=item.pk).update(shows_results=found is not None)
    for row in item.deliveries.select_for_update():
        before = [getattr(row, field) for field in COMPARED]
        if found is None:
            results.update_state_without_results(row)
        else:
            results.update_state(
                row, found.get(row.subject), maximum=item.maximum, new=row.pk in new
            )
        if before != [getattr(row, field) for field in COMPARED]:
            row.save(update_fields=COMPARED)
