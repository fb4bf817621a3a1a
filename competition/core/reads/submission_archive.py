"""The zip of all submissions. Its scores come from `submission_history`, which keeps the seal."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import PureWindowsPath
from typing import Any

from django.utils.text import slugify

from competition.access import Seat
from competition.core.reads import submission_history
from competition.core.reads.submission_history import SubmissionEntry
from competition.core.rules import roster
from competition.infra import sheets
from competition.infra.archives import Archive, Member, OnLost, Zip
from competition.models import Competition, Role, Submission

BATCH = 10_000
# The fields for an author's own export. The others show what the team has done since.
AUTHORS_FIELDS = (
    *("id", "received_at", "file_name", "description", "baseline", "status", "late", "withdrawn"),
    *("validation_score", "public_score", "private_score"),
)
MANIFEST_FIELDS = ("team", "author", *AUTHORS_FIELDS, "selected", "counts")
FILE_FIELDS = ("competition", "sender", "file_name", "erased", "path", "size", "sha256")


def zip_member(submission: Submission, *, folder: str) -> Member | None:
    """The submission under a name that unpacks on any system. None if its file is erased."""
    if submission.erased:
        return None
    return Member(submission, f"{folder}/{submission.pk}-{_portable(submission.file_name)}")


@lru_cache(maxsize=1024)
def _portable(file_name: str) -> str:
    parts = PureWindowsPath(file_name).name[-60:].split(".")
    return ".".join(filter(None, map(slugify, parts)))


def with_entries(
    competition: Competition, submissions: Sequence[Submission]
) -> Iterator[tuple[Submission, SubmissionEntry]]:
    for start in range(0, len(submissions), BATCH):
        batch = submissions[start : start + BATCH]
        entries = {entry.id: entry for entry in submission_history.entries(competition, batch)}
        for submission in batch:
            yield (
                submission,
                entries.get(submission.pk) or submission_history.entry(competition, submission),
            )


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value.isoformat(timespec="seconds") if hasattr(value, "isoformat") else value


def build(seat: Seat) -> Archive:
    """Every file as it was sent, in a folder for each team, and `manifest.csv`."""
    seat.require(Role.ASSISTANT)
    competition = seat.competition
    known = competition.course.roster.values_list("pk", "name", "student_id", "email")
    listed = {pk: who for pk, *who in known}
    authors: dict[int | None, list[str]] = {
        place: listed[entry] for place, entry in roster.entries_by_participant(competition).items()
    }
    sent = submission_history.visible(seat).reverse().only(*FILE_FIELDS)
    described = list(with_entries(competition, list(sent)))
    teams = {entry.team_id: entry.team for _, entry in described}
    folders = {pk: f"team-{pk}-{slugify(name)}".rstrip("-") for pk, name in teams.items()}

    def chunks(on_lost: OnLost) -> Iterator[bytes]:
        packed = Zip(on_lost)
        rows: list[list[Any]] = [
            ["path", *MANIFEST_FIELDS, "name", "student_id", "email", "sha256"]
        ]
        for submission, entry in described:
            file = zip_member(submission, folder=folders[entry.team_id])
            path = (yield from packed.send(file.stored, file.name)) if file else None
            cells = [_cell(getattr(entry, field)) for field in MANIFEST_FIELDS]
            author = authors.get(submission.sender_id, [""] * 3)
            rows.append([path, *cells, *author, submission.sha256])
        manifest = sheets.as_csv("manifest.csv", rows)
        yield from packed.end(manifest.name, manifest.content)

    return Archive(f"{competition.slug}-submissions.zip", chunks)
