"""Bringing one column of a platform's gradebook up to date: read it, send, and read it again."""

import time
from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import Exists, F
from django.utils import timezone

from competition.core.jobs import leases
from competition.lti.actions import sending
from competition.lti.actions.protocol.calls import Busy, Failed
from competition.lti.actions.protocol.services import ColumnDeleted, NoAccess, Services, maximum_of
from competition.lti.reads.columns import Column
from competition.lti.rules import results
from competition.lti.rules.results import Result
from competition.models import Job
from competition.models.lti import Delivery, LineItem

State = Delivery.State
# After this long the column is read back, and other columns have their turn.
SENDING_SECONDS = 20
BUSY_IN_A_ROW = 3
# Moodle counts whole seconds, and refuses a score that is not later than the grade it has.
TICK = timedelta(seconds=1)
UNREADABLE = "Shakeup cannot read this column. Check its maximum and deadline on the platform."
HINTS = {
    400: " Moodle answers so for somebody who is not a student of the course.",
    500: " Moodle answers so while the column or the grade is locked. Shakeup keeps trying.",
}


def description_changes(item: LineItem, column: Column) -> dict[str, Any]:
    """The title or deadline, if changed since last sent. Other edits on the platform stay."""
    last_sent = _last_description(item, column)
    return {name: new for name, new in column.description.items() if new != last_sent.get(name)}


def _last_description(item: LineItem, column: Column) -> dict[str, Any]:
    if item.described.get("id") == item.url:
        return dict(item.described)
    # The instructor may have given an assignment another name while making it.
    return {"id": item.url, "label": None if column.checkpoint else column.title}


class ColumnUpdate:
    """One round of work on one column. Its methods raise Failed if the column cannot go on."""

    def __init__(self, job: Job, services: Services, item: LineItem, column: Column) -> None:
        self.job, self.services, self.item, self.column = job, services, item, column
        # The column and its grades as the platform shows them. None if it does not show them.
        self.shown: dict[str, Any] | None = None
        self.results: dict[str, Result] | None = None
        self.sent: set[int] = set()
        self.unfinished = False
        self.not_before = timezone.now()

    def describe(self) -> None:
        """Update the title and deadline of a column whose points are not being sent."""
        self._read_column()
        self._clear_made_up_zeros()
        self._send_description()

    def send(self, line_items_url: str) -> None:
        """Send the points. At `line_items_url` the platform lists the course's columns."""
        self.services.require_access()
        if not self._choose_column(line_items_url):
            return
        self._clear_made_up_zeros()
        self._compare()
        if self.item.may_rescale or (self.results is None and self._has_old_maximum()):
            self._set_maximum()
        self._send_waiting()
        # After the points, since Moodle would show those who wait for them a 0.
        if self._has_old_maximum() and not self.unfinished and self._has_no_edits():
            self._set_maximum()
            self._send_waiting()
        self._send_description()

    def _save(self, **fields: Any) -> None:
        for name, value in fields.items():
            setattr(self.item, name, value)
        LineItem.objects.filter(pk=self.item.pk).update(**fields)

    def _choose_column(self, line_items_url: str) -> bool:
        """Find or make the column for the points, and store its twins. False if there is none."""
        item, found = self.item, self._candidates(line_items_url)
        if item.url not in found or not item.deliveries.exclude(sent_points=None).exists():
            # Points that an earlier link has sent must not go to a second column.
            url = max(found, key=lambda url: len(found[url][1] or {}), default="")
            if not url and item.url:
                raise ColumnDeleted
            if not url and not item.deliveries.filter(state=State.WAITING).exists():
                return False
            if not url:
                url = self.services.make_line_item(line_items_url, self.column.line_item)
                found[url] = self.services.line_item(url), self.services.results(url)
            if url != item.url:
                sending.switch_column(item, url)
        self.shown, self.results = found.pop(item.url)
        twins = {
            url: {"label": str((shown or {}).get("label", ""))[:200], "grades": len(held or {})}
            for url, (shown, held) in found.items()
        }
        self._save(twins=twins, gone=False)
        self._note_maximum()
        return True

    def _candidates(
        self, line_items_url: str
    ) -> dict[str, tuple[dict[str, Any] | None, dict[str, Result] | None]]:
        """Every column of the platform that stands for these points, with its grades."""
        listed = self.services.line_item_urls(line_items_url, self.column.line_item["resourceId"])
        found = {}
        for url in filter(None, dict.fromkeys([self.item.url, *self.item.twins, *listed])):
            try:
                found[url] = self.services.line_item(url), self.services.results(url)
            except ColumnDeleted:
                continue
            except Failed as error:
                if url == self.item.url or isinstance(error, Busy):
                    raise
                found[url] = None, None
        if self.item.gone and found.get(self.item.url) == (None, None):
            del found[self.item.url]
        return found

    def _read_column(self) -> None:
        self.shown = self.services.line_item(self.item.url)
        self._note_maximum()

    @transaction.atomic
    def _note_maximum(self) -> None:
        maximum, described = maximum_of(self.shown), _last_description(self.item, self.column)
        if maximum is not None and results.same(maximum, self.column.possible):
            described["scoreMaximum"] = self.column.possible
            if self.item.maximum not in (None, maximum):  # Canvas keeps the scaled numbers.
                sending.send_again(self.item, State.SENT, State.UNCHECKED, State.DIFFERS)
        self._save(maximum=maximum, described=described)

    def _compare(self, new: Collection[int] = ()) -> None:
        with transaction.atomic():
            leases.require_held(self.job)
            sending.record_platform_grades(self.item, self.results, new=new)

    def _has_old_maximum(self) -> bool:
        has_points = self.item.deliveries.exclude(state=State.HELD).exists()
        last_sent = self.item.described.get("scoreMaximum")
        return bool(self.shown) and has_points and last_sent != self.column.possible

    def _has_no_edits(self) -> bool:
        """Whether all grades are Shakeup's. A new maximum would change the meaning of others."""
        rows = {row.subject: row for row in self.item.deliveries.all()}
        found = (self.results or {}).items()
        return all(who in rows and results.is_unedited(rows[who], result) for who, result in found)

    def _set_maximum(self) -> None:
        graded = None if self.results is None else list(self.results)
        self._save(graded_before_rescale=graded, may_rescale=False)
        try:
            self._change({"scoreMaximum": self.column.possible})
        except Busy:
            raise
        except Failed:
            self._save(graded_before_rescale=None)
            raise
        self._read_column()
        self._clear_made_up_zeros()
        self._compare()

    def _clear_made_up_zeros(self) -> None:
        """When a maximum changes, Moodle turns every empty grade into 0."""
        graded, url = self.item.graded_before_rescale, self.item.url
        if graded is None:
            return
        self.not_before = timezone.now() + TICK
        self.results = self.services.results(url) or {}
        for subject in sorted(self.results.keys() - set(graded)):
            if self.results[subject].points == 0:
                self._clear(subject)
                del self.results[subject]
        self.not_before += TICK
        self._save(graded_before_rescale=None)

    def _clear(self, subject: str) -> None:
        try:
            self.services.clear_score(self.item.url, subject=subject, now=self._timestamp(None))
        except Failed as error:
            if error.answer == 409:
                raise Busy(error.detail) from None
            if error.answer != 400:  # They are no student there, and so see no grade.
                raise

    def _change(self, fields: dict[str, Any]) -> None:
        """Change some fields. All are sent, because a platform erases those that are left out."""
        if self.shown is None:
            raise Failed(UNREADABLE)
        if self.shown | fields != self.shown:
            self.services.change_line_item(self.item.url, self.shown | fields)
            self.shown |= fields
        self._save(described=self.item.described | fields)

    def _send_description(self) -> None:
        if changed := description_changes(self.item, self.column):
            self._read_column()  # Or a stale maximum would be sent along.
            self._change(changed)

    def _send_waiting(self) -> None:
        waiting = self.item.deliveries.filter(state=State.WAITING).order_by("tries", "pk")
        deadline, in_a_row, busy, sent = time.monotonic() + SENDING_SECONDS, 0, None, set()
        for row in waiting:
            if in_a_row == BUSY_IN_A_ROW or time.monotonic() > deadline:
                self.unfinished = True
                break
            leases.require_held(self.job)
            try:
                if self._send_score(row):
                    sent.add(row.pk)
                    self.sent.add(row.pk)
                in_a_row = 0
            except Busy as error:
                if error.pause:
                    raise
                busy, in_a_row = error, in_a_row + 1
        if sent and self.results is not None:
            self.results = self.services.results(self.item.url)
            self._compare(sent)
        if busy:
            raise busy

    def _timestamp(self, last: datetime | None) -> datetime:
        return max(timezone.now(), self.not_before, last + TICK if last else self.not_before)

    def _send_score(self, row: Delivery) -> bool:
        """Return whether the platform took the score. Raises Busy if it may take it later."""
        points, now = row.points, self._timestamp(row.sent_at)
        assert points is not None
        # What a worker learns after it has lost the job is out of date.
        stored = Delivery.objects.filter(Exists(leases.held(self.job)), pk=row.pk)
        try:
            self.services.send_score(
                self.item.url, subject=row.subject, points=points, possible=row.possible, now=now
            )
        except Failed as error:
            later = isinstance(error, Busy) or (error.answer == 409 and row.tries < BUSY_IN_A_ROW)
            if isinstance(error, NoAccess) or not (later or error.answer):
                raise  # It is about the column, and not about this student.
            if error.answer == 404 and self.shown is None:
                raise ColumnDeleted from None
            problem = error.detail + HINTS.get(error.answer or 0, "")
            state = State.WAITING if later else State.FAILED
            stored.update(state=state, tries=F("tries") + 1, problem=problem)
            if later:
                raise Busy(problem, pause=error.pause if isinstance(error, Busy) else 0) from None
            return False
        sent = {"sent_points": points, "sent_possible": row.possible, "sent_at": now}
        stored.update(state=State.UNCHECKED, may_replace=False, problem="", **sent)
        return True
