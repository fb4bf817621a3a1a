"""Entering marks, from a page or from a sheet, in a few statements however many there are."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.core.files.base import File
from django.db import transaction
from django.utils import timezone

from competition.access import Seat
from competition.actions import audit, class_lists, inputs, locks
from competition.course import mark_sheet, marking, schemes
from competition.course.grading.changes import keys
from competition.course.marking import Change, Given
from competition.errors import Conflict, NotFound, Refused
from competition.models import AuditEvent, Mark, PointsChange, Role
from competition.rules import points as final_points
from competition.rules import schedule
from scoring.tables.messages import some


def read_sheet(
    seat: Seat, file: "File[Any]", *, encoding: str = "", now: datetime
) -> mark_sheet.Reading:
    """What a filled-in sheet would change. Nothing is stored."""
    work = marking.read(seat, now=now)
    sheet = class_lists.scan(file, expected=mark_sheet.headings(work), encoding=encoding)
    with inputs.refusing("file"):
        return mark_sheet.read(work, sheet)


def require_no_surprise(reading: mark_sheet.Reading, *, overwrite: bool) -> None:
    """For a sheet that is entered with no preview, where nobody would see these."""
    unseen = [change.team for change in reading.changes if change.unseen]
    if unseen and not overwrite:
        raise Conflict(
            f"Marks have changed since this sheet was downloaded, for {some(unseen)}.",
            field="overwrite",
            for_scripts="See them with `dry_run`, and send `overwrite` to replace them.",
        )
    if reading.doubts and not all(change.new.comment.isascii() for change in reading.changes):
        raise Refused(f"{' '.join(reading.doubts)} If it is right, name cp1252.", field="encoding")


@transaction.atomic
def enter(seat: Seat, changes: Sequence[Change]) -> int:
    """Make all of the changes or none. Return how many were news."""
    seat.require(Role.ASSISTANT)
    ledger = _Ledger(locks.own_competition(seat), [change.team_id for change in changes])
    for change in changes:
        try:
            ledger.enter(change)
        except Refused as refusal:
            told = f"No mark is saved. “{change.team}”, {change.part}: {refusal.detail}"
            raise type(refusal)(told, field=refusal.field) from None
    ledger.save()
    return len(ledger.events)


@transaction.atomic
def remove_brought(seat: Seat, user_id: int, *, part: str) -> None:
    """Take from one student the mark of their former team, which keeps it."""
    seat.require(Role.ASSISTANT)
    seat = locks.own_competition(seat)
    competition = seat.competition
    place = competition.memberships.filter(user=user_id).first()
    if not (place and place.team_id):
        raise NotFound("There is no such student.")
    marks = marking.brought(competition, part, team_id=place.team_id, user_id=user_id)
    if not marks:
        raise Conflict("This student no longer goes by the mark of a former team.")
    if marks[-1].marked_by_id != seat.user.pk:
        final_points.require_may_change(seat, "change a mark that somebody else gave")
    for mark in marks:  # All of them, or an earlier one would take its place.
        mark.members.remove(user_id)
    Mark.objects.bulk_update(marks, ["members"])
    told = f"the mark for “{part}” from {Given(marks[-1].points).written} to none"
    audit.record(seat, f"For {place.user.username}, who had it from a former team, changed {told}.")
    if schedule.is_revealed(competition):
        whom = keys(user_id=user_id)
        competition.points_changes.create(actor=seat.user, text=f"Changed {told}.", students=whom)


class _Ledger:
    """The marks of a locked competition. Those of these teams are changed in memory, then saved."""

    def __init__(self, seat: Seat, team_ids: Sequence[int]) -> None:
        self.seat, competition = seat, seat.competition
        self.most = {part.name: part.points for part in schemes.marked_parts(competition)}
        self.teams = competition.teams.in_bulk(team_ids)
        self.members = defaultdict(set)
        places = competition.memberships.filter(team__in=team_ids)
        for team, user in places.values_list("team", "user"):
            self.members[team].add(user)
        stored = competition.marks.order_by("marked_at", "pk")
        self.marks = {(mark.team_id, mark.part): mark for mark in stored}
        self.last_given = {(user, mark.part): mark for mark in stored for user in mark.members}
        self.changed: set[tuple[int, str]] = set()
        self.replaced: list[int] = []
        self.events: list[AuditEvent] = []
        self.notes: list[PointsChange] = []

    def enter(self, change: Change) -> None:
        self._require_possible(change)
        key, new = (change.team_id, change.part), change.new
        mark = self.marks.get(key)
        old = Given(mark.points, mark.comment) if mark else Given()
        if old == new:
            return
        if change.old not in (None, old):
            raise Conflict("Somebody has changed this mark meanwhile.")
        members = self.members[change.team_id]
        # In a team without a mark, each student goes by the last that they were given.
        standing = [mark] if mark else [self.last_given.get((u, change.part)) for u in members]
        replaced = [one for one in standing if one and one.points != new.points]
        if any(one.marked_by_id != self.seat.user.pk for one in replaced):
            final_points.require_may_change(self.seat, "change a mark that somebody else gave")
        mark = mark or Mark(competition=self.seat.competition, team_id=key[0], part=change.part)
        # Whoever has left since the team was marked goes by this mark until they get another.
        stay = [
            user for user in mark.members if self.last_given.get((user, mark.part), mark) is mark
        ]
        mark.members = sorted(members.union(stay))
        self._log(change, old, mark.members)
        self.changed.add(key)
        self.replaced.append(mark.pk)
        if new.points is None:
            del self.marks[key]
            return
        if old.points != new.points:
            mark.marked_by, mark.marked_at = self.seat.user, timezone.now()
            self.last_given |= {(user, mark.part): mark for user in mark.members}
        mark.points, mark.comment = new.points, new.comment
        self.marks[key] = mark

    def _require_possible(self, change: Change) -> None:
        if change.team_id not in self.teams:
            raise NotFound("There is no such team.")
        if self.teams[change.team_id].is_staff:
            raise Conflict("That is the staff's team, which does not compete.")
        if change.part not in self.most:
            raise Refused(f"The scheme has no marked part called “{change.part}”.", field="part")
        if change.new.points is not None:
            marking.require_points(change.new.points, most=self.most[change.part])
        marking.require_comment_fits(change.new)

    def _log(self, change: Change, old: Given, members: Sequence[int]) -> None:
        by = {"competition": self.seat.competition, "actor": self.seat.user}
        was, now = old.written or "none", change.new.written or "none"
        told = f"the mark for “{change.part}” from {was} to {now}"
        if was == now:
            told = f"the comment on “{change.part}”"
        elif schedule.is_revealed(self.seat.competition):
            whom = [key for user in members for key in keys(user_id=user)]
            self.notes.append(PointsChange(text=f"Changed {told}.", students=whom, **by))
        team = self.teams[change.team_id]
        self.events.append(AuditEvent(text=f"For “{team.name}”, changed {told}.", **by))

    def save(self) -> None:
        Mark.objects.filter(pk__in=self.replaced).delete()
        Mark.objects.bulk_create(mark for key, mark in self.marks.items() if key in self.changed)
        AuditEvent.objects.bulk_create(self.events)
        PointsChange.objects.bulk_create(self.notes)
