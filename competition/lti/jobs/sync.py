"""Reading a linked course's members, and keeping its columns and their points up to date.

The `Delivery` rows record what is left to send, so a round may stop anywhere. The sweeper starts
the next one.
"""

import time
from collections.abc import Iterator
from datetime import datetime, timedelta

from django.utils import timezone

from competition.core.jobs import leases
from competition.core.rules import schedule
from competition.errors import Refused
from competition.lti.actions import rosters, sending
from competition.lti.actions.protocol.calls import Busy, Failed
from competition.lti.actions.protocol.services import ColumnDeleted, Services
from competition.lti.actions.schedule import PROVISIONAL_EVERY
from competition.lti.jobs.column_update import ColumnUpdate, description_changes
from competition.lti.reads import columns
from competition.lti.reads.columns import Column
from competition.models import Job, payloads
from competition.models.lti import CourseLink, Delivery, LineItem

# How often a finished column is read back, to notice edits on the platform.
FINAL_EVERY = timedelta(hours=1)
LONGEST_PAUSE = timedelta(minutes=15)
# After this long other jobs have their turn, and the points are read afresh.
ROUND_SECONDS = 20


def read_members(job: Job) -> None:
    payload = payloads.LinkedCourse.model_validate(job.payload)
    row = CourseLink.objects.filter(pk=payload.link)
    if link := row.first():
        try:
            found = Services(link.platform).members(link.members_url)
            rosters.receive_members(link, found, preview=payload.preview, now=timezone.now())
        except Refused as refusal:
            row.update(roster_problem=refusal.detail)
            if isinstance(refusal, Busy):
                row.update(roster_due_at=timezone.now() + LONGEST_PAUSE)
    leases.finish(job)


def send_grades(job: Job) -> None:
    row = CourseLink.objects.filter(pk=payloads.LinkedCourse.model_validate(job.payload).link)
    if link := row.first():
        due_at = _send_round(job, link)
        # If the time was changed meanwhile, somebody has asked for another round.
        row.filter(grades_due_at=link.grades_due_at).update(grades_due_at=due_at)
    leases.finish(job)


def _send_round(job: Job, link: CourseLink) -> datetime:
    """Update the due columns, and return when the next round is due.

    Each column has its own due time, so none holds up another.
    """
    now, services = timezone.now(), Services(link.platform)
    times, due = [now + FINAL_EVERY], []
    for item, column in _columns(link):
        on = columns.is_sent(link, column.competition, column.checkpoint)
        sends = on and not column.provisional
        if on and (column.provisional or not schedule.is_revealed(column.competition)):
            times.append(now + PROVISIONAL_EVERY)
        changed = sends and sending.update_deliveries(item, column)
        has_work = _has_work(item, column, sends=sends)
        if not (sends or has_work):
            continue
        if changed or item.due_at <= now or (has_work and not item.problem):
            due.append((ColumnUpdate(job, services, item, column), sends))
        else:
            times.append(item.due_at)
    deadline = time.monotonic() + ROUND_SECONDS
    for update, sends in sorted(due, key=lambda pair: pair[0].item.due_at):
        if time.monotonic() > deadline or (link.paused_until and link.paused_until > now):
            LineItem.objects.filter(pk=update.item.pk, due_at__gt=now).update(due_at=now)
            times.append(now)
        else:
            times.append(_update(link, update, sends=sends))
    return min(times)


def _columns(link: CourseLink) -> Iterator[tuple[LineItem, Column]]:
    for competition in columns.launched_competitions(link):
        items = competition.line_items
        sends = link.sends_automatically or items.filter(released=True).exists()
        found = (columns.with_points if sends else columns.without_points)(competition)
        if not columns.is_outdated(competition, found):
            for column in found:
                yield items.get_or_create(link=link, checkpoint=column.checkpoint)[0], column


def _has_work(item: LineItem, column: Column, *, sends: bool) -> bool:
    if item.url and (item.graded_before_rescale is not None or description_changes(item, column)):
        return True
    return sends and item.deliveries.filter(state=Delivery.State.WAITING).exists()


def _update(link: CourseLink, update: ColumnUpdate, *, sends: bool) -> datetime:
    """Update one column, store any problem, and return when the column is due again."""
    item, problem, busy_rounds = update.item, "", 0
    row = LineItem.objects.filter(pk=item.pk)
    try:
        if sends:
            update.send(link.line_items_url)
        else:
            update.describe()
        pause = timedelta() if update.unfinished else FINAL_EVERY
    except Busy as error:
        problem, busy_rounds = error.detail, 0 if update.sent else item.busy_rounds + 1
        pause = min(timedelta(seconds=2 ** min(busy_rounds, 20)), LONGEST_PAUSE)
        if error.pause:
            link.paused_until = timezone.now() + timedelta(seconds=min(error.pause, 24 * 3600))
            CourseLink.objects.filter(pk=link.pk).update(paused_until=link.paused_until)
    except Failed as error:
        problem, pause = error.detail, FINAL_EVERY
        if isinstance(error, ColumnDeleted):
            sending.mark_column_deleted(item)
    row.update(problem=problem, busy_rounds=busy_rounds)
    due_at = timezone.now() + pause
    row.filter(due_at=item.due_at).update(due_at=due_at)
    return due_at
