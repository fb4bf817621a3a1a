"""What teams have handed in, and what is missing."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet

from competition.access import Seat
from competition.core.rules import file_versions
from competition.core.rules.sorting import alphabetical
from competition.errors import NotFound
from competition.hand_ins import rules
from competition.models import Competition, HandIn, Role, Team, fields


@dataclass(frozen=True)
class Receipt:
    id: int
    name: str
    size: int
    sha256: str
    received_at: datetime
    # Empty once the account is deleted.
    author: str
    by_staff: bool
    lost: bool


@dataclass(frozen=True)
class HandInStatus:
    """One team's deadline, its handed-in files, and the missing ones."""

    team_id: int
    team: str
    deadline: datetime
    why_closed: str | None
    asked: list[str]
    missing: list[str]
    # The versions that count, in the order asked.
    files: list[Receipt]
    # The last version of each file that is no longer asked for.
    unasked: list[Receipt]
    # Replaced versions, the newest first.
    earlier: list[Receipt]

    @property
    def is_open(self) -> bool:
        return self.why_closed is None

    @property
    def has_lost(self) -> bool:
        return any(file.lost for file in self.files)


def _receipts_by_team(competition: Competition, rows: QuerySet[HandIn]) -> dict[int, list[Receipt]]:
    lost = set(competition.lost_files.values_list("path", flat=True))
    by_team = defaultdict(list)
    for row in rows.select_related("author").order_by("-received_at", "-pk"):
        receipt = Receipt(
            id=row.pk,
            name=row.name,
            size=row.size,
            sha256=row.sha256,
            received_at=row.received_at,
            author=row.author.username if row.author else "",
            by_staff=row.by_staff,
            lost=row.path in lost,
        )
        by_team[row.team_id].append(receipt)
    return by_team


def _status(
    competition: Competition, team: Team, sent: Sequence[Receipt], *, now: datetime
) -> HandInStatus:
    asked = {fields.folded_file_name(name): name for name in rules.asked_names(competition)}
    latest = file_versions.latest_by_name(sent)
    return HandInStatus(
        team_id=team.pk,
        team=team.name,
        deadline=rules.deadline(competition, team),
        why_closed=rules.why_closed(competition, team, now=now),
        asked=list(asked.values()),
        missing=[name for key, name in asked.items() if key not in latest],
        files=[latest[key] for key in asked if key in latest],
        unasked=[receipt for key, receipt in latest.items() if key not in asked],
        earlier=[receipt for receipt in sent if receipt not in latest.values()],
    )


def team_status(competition: Competition, team: Team, *, now: datetime) -> HandInStatus:
    return _status(
        competition, team, _receipts_by_team(competition, team.hand_ins.all())[team.pk], now=now
    )


def own_status(seat: Seat, *, now: datetime) -> HandInStatus | None:
    """The status of the viewer's team. None unless they take part and files are asked for."""
    if seat.role != Role.PARTICIPANT or not rules.asked_names(seat.competition):
        return None
    return team_status(seat.competition, seat.team, now=now)


def class_statuses(seat: Seat, *, now: datetime) -> list[HandInStatus]:
    """The status of each team that has students or files, sorted by name."""
    seat.require(Role.ASSISTANT)
    competition = seat.competition
    sent = _receipts_by_team(competition, competition.hand_ins.all())
    # A deleted account that no roster keeps has no grade, so nothing is asked of it.
    students = competition.participants.filter(active=True).exclude(user=None, entry=None)
    live = set(students.values_list("team", flat=True))
    teams = [t for t in competition.teams.filter(is_staff=False) if t.pk in live or t.pk in sent]
    teams.sort(key=lambda team: (alphabetical(team.name), team.pk))
    return [_status(competition, team, sent[team.pk], now=now) for team in teams]


def count_overdue(seat: Seat, *, now: datetime) -> int:
    """How many competing teams have let their deadline pass with a file missing."""
    competition = seat.competition
    if not rules.asked_names(competition) or now < (
        competition.hand_in_until or competition.closes_at
    ):
        return 0
    competing = competition.participants.filter(active=True, team__disqualified=False)
    teams = set(competing.values_list("team", flat=True))
    lacking = [one for one in class_statuses(seat, now=now) if one.missing and one.team_id in teams]
    return sum(one.deadline <= now for one in lacking)


def visible_file(seat: Seat, hand_in_id: int) -> HandIn:
    """The file with this id, which only its team and the staff may see."""
    seat.require(Role.PARTICIPANT)
    visible = seat.competition.hand_ins if seat.is_staff else seat.team.hand_ins
    if found := visible.filter(pk=hand_in_id).first():
        return found
    raise NotFound("There is no such file.")
