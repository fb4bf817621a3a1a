"""Zips of submissions, written while they are sent. Scores come sealed, from `history`."""

import json
import zipfile
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import PureWindowsPath
from typing import Any

from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialAccount
from django.core.serializers.json import DjangoJSONEncoder
from django.utils.text import slugify
from zipstream import ZipStream

from competition import access
from competition.access import Seat
from competition.core.reads import history
from competition.core.reads.history import Entry
from competition.core.rules import roster
from competition.grading.reads.own import points_of
from competition.infra import files, outages, sheets
from competition.models import Competition, Course, HandIn, Phase, Role, Submission, User

BATCH = 10_000
# What is the author's own. The rest of a submission says what its team has done since.
OWN = (
    *("id", "received_at", "file_name", "description", "baseline", "status", "late", "withdrawn"),
    *("validation_score", "public_score", "private_score"),
)
FOR_STAFF = ("team", "author", *OWN, "selected", "counts")

OnLost = Callable[[files.Lost], None]


@dataclass(frozen=True)
class Archive:
    name: str
    # Called with what to do about each file that turns out to be lost.
    chunks: Callable[[OnLost], Iterator[bytes]]


class Zip:
    """Each file is checked before its first byte is sent, so that none can cut the zip short."""

    def __init__(self, on_lost: OnLost) -> None:
        self.on_lost = on_lost
        self.stream = ZipStream(compress_type=zipfile.ZIP_DEFLATED, compress_level=1)
        self.lacking: list[str] = []

    def send(self, submission: Submission, *, folder: str) -> Generator[bytes, None, str | None]:
        """Send the file under a name that unpacks anywhere. Return that, or None if it is lost."""
        if submission.erased:
            return None
        parts = PureWindowsPath(submission.file_name).name[-60:].split(".")
        name = f"{folder}/{submission.pk}-{'.'.join(filter(None, map(slugify, parts)))}"
        return (yield from self.send_as(submission, name))

    def send_as(self, stored: Submission | HandIn, name: str) -> Generator[bytes, None, str | None]:
        try:
            file = files.opened(files.store(), stored.path, digest=stored.sha256)
        except files.Lost as lost:
            self.on_lost(lost)
            self.lacking.append(f"{name}: the server's copy is {lost.state}.")
            return None
        except outages.KINDS:
            self.lacking.append(f"{name}: the server could not reach it. Download the zip again.")
            return None
        with file:
            self.stream.add(file.chunks(), name, size=stored.size)
            yield from self.stream.all_files()
        return name

    def end(self, name: str, content: bytes) -> Iterator[bytes]:
        self.stream.add(content, name)
        if self.lacking:
            text = "\n".join(["This zip lacks these files.", *self.lacking, ""])
            self.stream.add(text.encode(), "MISSING.txt")
        yield from self.stream.finalize()


def _described(
    competition: Competition, submissions: Sequence[Submission]
) -> Iterator[tuple[Submission, Entry]]:
    for start in range(0, len(submissions), BATCH):
        batch = submissions[start : start + BATCH]
        entries = {entry.id: entry for entry in history.entries(competition, batch)}
        for submission in batch:
            yield submission, entries.get(submission.pk) or history.entry(competition, submission)


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value.isoformat(timespec="seconds") if hasattr(value, "isoformat") else value


def of_competition(seat: Seat) -> Archive:
    """Every file as it was sent, in a folder for each team, and `manifest.csv`."""
    seat.require(Role.ASSISTANT)
    competition = seat.competition
    known = competition.roster.values_list("pk", "name", "student_id", "email")
    listed = {pk: who for pk, *who in known}
    authors: dict[int | None, list[str]] = {
        place: listed[entry] for place, entry in roster.lines(competition).items()
    }
    described = list(_described(competition, list(history.visible(seat).reverse())))

    def chunks(on_lost: OnLost) -> Iterator[bytes]:
        packed = Zip(on_lost)
        rows: list[list[Any]] = [["path", *FOR_STAFF, "name", "student_id", "email", "sha256"]]
        for submission, entry in described:
            folder = f"team-{entry.team_id}-{slugify(entry.team)}".rstrip("-")
            path = yield from packed.send(submission, folder=folder)
            cells = [_cell(getattr(entry, field)) for field in FOR_STAFF]
            author = authors.get(submission.sender_id, [""] * 3)
            rows.append([path, *cells, *author, submission.sha256])
        manifest = sheets.as_csv("manifest.csv", rows)
        yield from packed.end(manifest.name, manifest.content)

    return Archive(f"{competition.slug}-submissions.zip", chunks)


def of_account(user: User) -> Archive:
    """What the server holds about a person, without secrets, and the files that they sent."""
    described: list[tuple[Submission, Entry]] = []
    theirs = Competition.objects.filter(pk__in=user.submissions.values("competition")).exclude(
        phase=Phase.DELETED
    )
    for competition in theirs.select_related("revision").order_by("pk"):
        own = list(user.submissions.filter(competition=competition).order_by("pk"))
        described += _described(competition, own)
    person = _person(user)
    handed_in = list(
        user.hand_ins.filter(by_staff=False)
        .exclude(competition__phase=Phase.DELETED)
        .select_related("competition")
        .order_by("pk")
    )

    def chunks(on_lost: OnLost) -> Iterator[bytes]:
        packed, sent = Zip(on_lost), []
        for submission, entry in described:
            path = yield from packed.send(submission, folder=f"submissions/{entry.competition}")
            fields = {field: getattr(entry, field) for field in (*OWN, "problems")}
            sent.append({"competition": entry.competition, "path": path, **fields})
        receipts = []
        for file in handed_in:
            slug = file.competition.slug
            path = yield from packed.send_as(file, f"hand-ins/{slug}/{file.pk}-{file.name}")
            fields = {field: getattr(file, field) for field in ("name", "received_at", "sha256")}
            receipts.append({"competition": slug, "path": path, **fields})
        record = {**person, "submissions": sent, "hand_ins": receipts}
        text = json.dumps(record, cls=DjangoJSONEncoder, ensure_ascii=False, indent=2)
        yield from packed.end("account.json", text.encode())

    return Archive("shakeup-account.zip", chunks)


def _whose_roster(course: Course) -> dict[str, str]:
    if course.hidden:
        return {"competition": course.competitions.get().slug}
    return {"course": course.slug}


def _points(user: User) -> Iterator[dict[str, Any]]:
    """With marks, comments and overrides, wherever the student is shown them."""
    for seat in access.seats(user):
        if (own := points_of(seat)).shown:
            yield {
                "competition": seat.competition.slug,
                "points": own.points,
                "provisional": own.provisional,
                "explanation": [asdict(line) for line in own.explanation],
            }


def _person(user: User) -> dict[str, Any]:
    account = ("username", "email", "first_name", "last_name", "date_joined", "last_login")
    listed = (
        "name",
        "email",
        "student_id",
        "canvas_id",
        "login",
        "section",
        "team_name",
        "dropped",
    )
    return {
        "account": {field: getattr(user, field) for field in (*account, "is_organizer")},
        "addresses": [address.email for address in EmailAddress.objects.filter(user=user)],
        "platforms": list(user.platform_identities.values("issuer", "subject")),
        "campus": [campus.extra_data for campus in SocialAccount.objects.filter(user=user)],
        "tokens": list(user.tokens.order_by("pk").values("name", "created_at")),
        "competitions": [
            {
                "competition": place.competition.slug,
                "role": Role(place.role).label.lower(),
                "team": place.team.name,
                "joined_at": place.joined_at,
                "active": place.active,
            }
            for place in user.participants.select_related("competition", "team").order_by("pk")
        ],
        "points": list(_points(user)),
        "courses": [
            {"course": seat.course.slug, "role": seat.role.label.lower()}
            for seat in access.course_seats(user)
        ],
        "rosters": [
            {**_whose_roster(entry.course), **{f: getattr(entry, f) for f in listed}}
            for entry in user.roster_entries.select_related("course").order_by("pk")
        ],
    }
