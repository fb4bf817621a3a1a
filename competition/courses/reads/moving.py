"""The preview of a move: matching a lone competition's people with a course's."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

from competition.core.rules import schedule
from competition.courses.rules import roster_changes
from competition.models import Competition, Course, Participant, Role, RosterEntry, User


@dataclass(frozen=True)
class Match:
    """One student's entry in the competition's roster (`own`) and in the course's (`theirs`)."""

    own: RosterEntry
    theirs: RosterEntry

    @property
    def by(self) -> str:
        same = self.own.user_id and self.own.user_id == self.theirs.user_id
        return "account" if same else "id or address"


@dataclass(frozen=True)
class MovePlan:
    matched: list[Match]
    # Entries that the course's roster lacks, and gains.
    added: list[RosterEntry]
    # Entries that conflict with one of the course's. Each is kept, as dropped, for its grade.
    apart: list[RosterEntry]
    # The course's students who are new to the competition, and will be graded in it too.
    absent: list[RosterEntry]
    # How many accounts joined by code, and are on the course's roster.
    recognized: int
    # Accounts that joined by code and are on neither roster.
    unlisted: list[str]
    # Users who become staff of the whole course, or get a higher role there.
    new_staff: list[tuple[User, Role]]
    staff_links: int
    # Reasons why the competition cannot be moved.
    obstacles: list[str]

    @property
    def summary(self) -> str:
        matched = len(self.matched) + self.recognized
        return f"Students matched: {matched:,}. Added to the roster: {len(self.added):,}."

    @property
    def basis(self) -> str:
        """A digest of the preview, to detect that it is outdated."""
        pairs = [(match.own.pk, match.theirs.pk) for match in self.matched]
        return roster_changes.digest(
            [pairs, self.added, self.apart, self.new_staff, self.staff_links]
        )


def plan_move(competition: Competition, course: Course) -> MovePlan:
    own, theirs = (list(one.roster.order_by("pk")) for one in (competition.course, course))
    matched, added, apart = _match(own, theirs)
    roles = dict(course.staff.values_list("user", "role"))
    new_staff = [
        (member.user, Role(member.role))
        for member in competition.course.staff.select_related("user").order_by("pk")
        if member.role > roles.get(member.user_id, Role.VISITOR)
    ]
    listed = {entry.user_id for entry in own + theirs}
    with_accounts = competition.participants.filter(user__isnull=False).order_by("pk")
    students = with_accounts.filter(role=Role.PARTICIPANT, active=True)
    matches, joined = {m.theirs for m in matched}, set(students.values_list("user", flat=True))
    obstacles = list(_crossed_roles(competition, course))
    if not schedule.is_revealed(competition):
        obstacles += [
            f"{entry.name} has another account in the course, or could be two of its students. "
            "Correct a roster, or move the competition after its reveal."
            for entry in apart
            if not entry.dropped
        ]
    return MovePlan(
        matched=matched,
        added=added,
        apart=apart,
        absent=[e for e in theirs if not (e.dropped or e in matches or e.user_id in joined)],
        recognized=students.filter(user__in=course.roster.values("user"))
        .exclude(user__in=competition.course.roster.exclude(user=None).values("user"))
        .count(),
        unlisted=[
            n for pk, n in students.values_list("user", "user__username") if pk not in listed
        ],
        new_staff=new_staff,
        staff_links=competition.course.staff_invitations.count(),
        obstacles=obstacles,
    )


def _match(
    own: Sequence[RosterEntry], theirs: Sequence[RosterEntry]
) -> tuple[list[Match], list[RosterEntry], list[RosterEntry]]:
    """Return `matched`, `added` and `apart`. Match once, by account or else by id or address."""
    by_account = {entry.user_id: entry for entry in theirs if entry.user_id}
    matched = [Match(e, by_account[e.user_id]) for e in own if e.user_id in by_account]
    taken = {match.theirs for match in matched}
    index: dict[Hashable, set[RosterEntry]] = defaultdict(set)
    for entry in theirs:
        for known_by in roster_changes.identifiers(roster_changes.values_of(entry)):
            index[known_by].add(entry)
    added, apart = [], []
    for entry in sorted((e for e in own if e.user_id not in by_account), key=lambda e: e.dropped):
        found = {
            e
            for by in roster_changes.identifiers(roster_changes.values_of(entry))
            for e in index[by]
        }
        found = {other for other in found if not other.dropped} or found
        if not found:
            added.append(entry)
        elif (
            len(found) == 1
            and (other := found.pop()) not in taken
            and _can_be_one_student(entry, other)
        ):
            matched.append(Match(entry, other))
            taken.add(other)
        else:
            apart.append(entry)
    return matched, added, apart


def _can_be_one_student(own: RosterEntry, theirs: RosterEntry) -> bool:
    two_accounts = own.user_id and theirs.user_id
    return not (
        two_accounts
        or roster_changes.is_somebody_else(*map(roster_changes.values_of, (theirs, own)))
    )


def _crossed_roles(competition: Competition, course: Course) -> Iterator[str]:
    """An obstacle for each student who would become staff, and so leave the boards."""
    sides = {"this competition": competition.course, "the course": course}
    for (here, one), (there, other) in zip(sides.items(), reversed(sides.items()), strict=True):
        competing = Participant.objects.filter(competition__course=one, role=Role.PARTICIPANT)
        staff = other.staff.filter(user__in=competing.values("user")).order_by("pk")
        for name in staff.values_list("user__username", flat=True):
            yield (
                f"{name} competes in {here} and is on the staff of {there}. "
                "Remove them from that staff first."
            )
