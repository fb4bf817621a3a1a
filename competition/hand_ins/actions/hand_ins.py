"""Handing in code and reports. Once a call returns, its files survive any crash."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import datetime
from typing import Any

from django.conf import settings
from django.core.files.base import File
from django.db import transaction

from competition import access
from competition.access import Seat
from competition.core.actions import audit, inputs, locks
from competition.core.rules import file_versions
from competition.errors import Conflict, Forbidden, Refused
from competition.hand_ins import rules
from competition.infra import dispatch, files, stale_points
from competition.models import HandIn, Role, Team, fields

Uploads = Sequence["File[Any]"]
NOTHING_CHANGED = "Nothing was handed in, and any earlier version stays."


def hand_in(seat: Seat, sent: Uploads, *, now: datetime) -> list[HandIn]:
    """Store all of the files or none, and return the new ones. `now` is the time of receipt.

    A file that the team has handed in already keeps its receipt, even after the deadline.
    """
    seat.require(Role.PARTICIPANT)
    with _storing(seat, sent, now=now) as rows:
        seat = locks.own_team(seat)
        new = _without_repeats(seat.team, rows)
        if new and (reason := rules.why_closed(seat.competition, seat.team, now=now)):
            raise Forbidden(reason)
        _save_versions(seat, seat.team, new)
    _clear_repeats(seat.team, rows, sent)
    return new


def put_in(seat: Seat, team_id: int, sent: Uploads, *, now: datetime) -> list[HandIn]:
    """An organizer hands in for a team, whatever the deadline."""
    seat.require(Role.ORGANIZER)
    if access.team(seat, team_id).is_staff:
        raise Conflict("That is the staff's team, which does not compete.")
    with _storing(seat, sent, now=now) as rows:
        seat = locks.own_competition(seat)
        team = locks.team(team_id)
        new = _without_repeats(team, rows)
        _save_versions(seat, team, new)
        if new:
            audit.record(seat, f"For “{team.name}”, put in {', '.join(row.name for row in new)}.")
    _clear_repeats(team, rows, sent)
    return new


@contextmanager
def _storing(seat: Seat, sent: Uploads, *, now: datetime) -> Iterator[list[HandIn]]:
    """Store the files, and open the transaction for their rows."""
    try:
        rows = [_new_row(seat, file, now=now) for file in sent]
        if not rows:
            raise Refused("Choose a file.", field="files")
        if len({row.name for row in rows}) < len(rows):
            raise Refused("Two of the files have the same name.", field="files")
        with ExitStack() as stack:
            for row, file in zip(rows, sent, strict=True):
                stack.enter_context(files.kept_if_committed(files.store(), row.path, file))
            with transaction.atomic():
                yield rows
    except Refused as refusal:
        refusal.detail += f" {NOTHING_CHANGED}"
        refusal.args = (refusal.detail,)
        raise


def _new_row(seat: Seat, file: "File[Any]", *, now: datetime) -> HandIn:
    name = rules.asked_name(seat.competition, file.name or "")
    inputs.require_size(file, limit=settings.MAX_SUBMISSION_BYTES, field="files")
    if not file.size:
        raise Refused(f"{name} is empty.", field="files")
    return HandIn(
        competition=seat.competition,
        author=seat.user,
        by_staff=seat.is_staff,
        received_at=now,
        name=name,
        path=files.new_path(seat.competition, "hand-ins"),
        size=file.size,
        sha256=files.sha256(file),
    )


def _without_repeats(team: Team, rows: list[HandIn]) -> list[HandIn]:
    has = {
        key: row.sha256 for key, row in file_versions.latest_by_name(team.hand_ins.all()).items()
    }
    return [row for row in rows if has.get(fields.folded_file_name(row.name)) != row.sha256]


def _save_versions(seat: Seat, team: Team, rows: list[HandIn]) -> None:
    for row in rows:
        row.team = row.sent_in = team
        row.sender = None if seat.is_staff else seat.participant
        row.edition = seat.competition.edition
        row.save()
        own = team.hand_ins.filter(name=row.name, author=row.author_id, sent_in=team)
        for old in own.order_by("-received_at", "-pk")[rules.VERSIONS_KEPT :]:
            dispatch.purge(old.path)
            old.delete()
    if rows:  # The hold `second_account` asks who has work.
        stale_points.points_may_change(seat.competition)


def _clear_repeats(team: Team, rows: list[HandIn], sent: Uploads) -> None:
    """Delete the copies of repeated files. A repeat replaces the stored file if that is lost."""
    for row, file in zip(rows, sent, strict=True):
        if row.pk:
            continue
        files.store().delete(row.path)
        for first in team.hand_ins.filter(sha256=row.sha256):
            try:
                files.open_checked(files.store(), first.path, digest=first.sha256).close()
            except files.Lost:
                with transaction.atomic():
                    locks.competition(team.competition_id)  # Or a deletion could miss the file.
                    files.store().save(first.path, file)
            team.competition.lost_files.filter(path=first.path).delete()
