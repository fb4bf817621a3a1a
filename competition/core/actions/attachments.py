"""Files that an organizer attaches: extra downloads, and the released files of a ready split."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from django.conf import settings
from django.core.files.base import File
from django.db import transaction

from competition.access import Seat
from competition.core.actions import audit, data_files, inputs, lifecycle, locks
from competition.core.rules import downloads
from competition.errors import Conflict, NotFound, Refused
from competition.infra import dispatch, files
from competition.models import Competition, DataFile, Job, Phase, Role, Split
from scoring.splitting import RELEASED
from scoring.tasks import lines

# File systems allow 255, and a client adds a suffix while it downloads.
LONGEST_NAME_BYTES = 240


def _safe_name(file: "File[Any]") -> str:
    """The file's name, reduced to characters that need no quoting in a shell or file system."""
    given = unicodedata.normalize("NFKC", file.name or "")
    kept = "".join(c for c in given if unicodedata.category(c)[0] in "LMN" or c in " ._-")
    stem, *suffixes = (re.sub(r"[ -]+", "-", part).strip("-_") for part in kept.split("."))
    name = ".".join(filter(None, [stem or "file", *suffixes]))
    return name[-100:].encode()[-LONGEST_NAME_BYTES:].decode(errors="ignore").lstrip(".-")


def store(competition: Competition, split: Split, new: Sequence["File[Any]"]) -> list[DataFile]:
    """Store the files, and return their rows for the caller to save. A worker releases them."""
    ours = {downloads.ARCHIVE, downloads.SOLUTION, downloads.NOTEBOOK}
    if not split.ready:
        ours.update(RELEASED, [lines.SAMPLE] if split.plan.get("lines") else [])
    names = [_safe_name(file) for file in new]
    # Windows and macOS would unpack two names that differ only in case as one file.
    folded = [name.casefold() for name in names]
    for name, file in zip(names, new, strict=True):
        inputs.require_size(file, limit=settings.MAX_TABLE_BYTES, field="files")
        if files.sha256(file) == split.source_sha256:
            raise Refused(
                f"{name} is the file with the hidden labels. Nothing was attached.", field="files"
            )
        if name.casefold() in ours or folded.count(name.casefold()) > 1:
            raise Refused(f"The name {name} is taken. Rename the file.", field="files")
    rows = []
    for name, file in zip(names, new, strict=True):
        path = files.store().save(files.new_path(competition, "attached"), file)
        rows.append(DataFile(name=name, kind=DataFile.Kind.ATTACHED, path=path, size=file.size))
    return rows


def attach(seat: Seat, new: Sequence["File[Any]"]) -> list[DataFile]:
    seat.require(Role.ORGANIZER)
    rows = store(seat.competition, seat.competition.split, new)
    try:
        _add(seat, rows)
    except Refused:
        dispatch.purge(*(row.path for row in rows))
        raise
    return rows


@transaction.atomic
def _add(seat: Seat, rows: list[DataFile]) -> None:
    seat = locks.own_competition(seat)
    for row in rows:
        if same := downloads.find_by_name(seat.competition.files.all(), row.name):
            raise Conflict(f"There is a file named {same.name}. Remove it first.", field="files")
        row.competition = seat.competition
        row.save()
        audit.record(seat, f"Attached {row.name}.")
    _check_again(seat.competition)


@transaction.atomic
def detach(seat: Seat, name: str) -> None:
    seat.require(Role.ORGANIZER)
    seat = locks.own_competition(seat)
    file = _find(seat, name)
    if downloads.must_stay(file):
        raise Conflict(
            f"{name} holds the test data, without which nobody can take part. "
            "Attach a correction under another name, and announce it."
        )
    if file.status == DataFile.Status.RELEASED:
        data_files.withdraw_archive(seat.competition)
    data_files.withdraw(DataFile.objects.filter(pk=file.pk))
    audit.record(seat, f"Removed {name}.")
    _check_again(seat.competition)


@transaction.atomic
def release(seat: Seat, name: str, *, reason: str, reviewed: str | None = None) -> DataFile:
    """Release a held file. `reviewed` is the `version` that the organizer has looked at."""
    seat.require(Role.ORGANIZER)
    reason = inputs.required(reason, field="reason", message="Give a reason, for the audit log.")
    seat = locks.own_competition(seat)
    file = _find(seat, name)
    if reviewed not in (None, file.version):
        raise Conflict(f"{name} or the split has changed since you saw it. Look at it again.")
    if seat.competition.phase not in (Phase.DRAFT, Phase.LAUNCHED):
        raise Conflict(f"{name} is checked again with the next split. Release it after that.")
    if file.status == DataFile.Status.RELEASED:
        return file
    if file.status != DataFile.Status.HELD:
        raise Conflict(downloads.why_withheld(file))
    text = f"Released {name}, which was held: {' '.join(file.problems)}"
    audit.record(seat, text, reason=reason)
    file.status = DataFile.Status.RELEASED  # Its problems stay, to show what was approved.
    file.save(update_fields=["status"])
    dispatch.start(Job.Kind.PACK, seat.competition)
    return file


def _find(seat: Seat, name: str) -> DataFile:
    if file := downloads.attached(seat.competition).filter(name=name).first():
        return file
    raise NotFound("There is no such attached file.")


def _check_again(competition: Competition) -> None:
    if competition.split.ready and competition.phase != Phase.LAUNCHED:
        # The folds and the leak check depend on these files.
        lifecycle.prepare_again(competition, same_plan=True)
    else:
        dispatch.start(Job.Kind.GATE, competition)
