"""The class: everybody on the roster, and everybody who joined without being on it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from django.db.models import Count, F, Q, QuerySet

from competition.access import AnySeat, Seat
from competition.core.reads.uncounted import Uncounted, why_uncounted
from competition.core.rules import attempts, roster
from competition.core.rules.sorting import alphabetical
from competition.models import (
    Competition,
    Course,
    Participant,
    Role,
    RosterEntry,
    Submission,
    User,
)


class Progress(StrEnum):
    NOT_JOINED = "not joined"
    NO_SUBMISSION = "no submission"
    SUBMITTED = "submitted"
    DISQUALIFIED = "disqualified"
    DROPPED = "dropped"
    STAFF = "staff"
    DELETED = "account deleted"


def keys(*, entry_id: int | None = None, user_id: int | None = None) -> list[str]:
    """The keys that identify a student in the gradebook and its URLs."""
    return [f"{kind}-{pk}" for kind, pk in (("entry", entry_id), ("user", user_id)) if pk]


# A tuple, since a course's gradebook would otherwise spend most of its time creating models.
class Student(NamedTuple):
    # None for somebody who is not on the roster.
    entry_id: int | None = None
    name: str = ""
    email: str = ""
    student_id: str = ""
    canvas_id: str = ""
    login: str = ""
    section: str = ""
    roster_team: str = ""
    mailed_at: datetime | None = None
    # Dropped from the roster. A revealed competition may still grade them.
    dropped: bool = False
    # The roster entries that their account had before this one.
    replaces: Sequence[int] = ()
    # None until they have joined.
    user_id: int | None = None
    status: Progress = Progress.NOT_JOINED
    participant_id: int | None = None
    username: str = ""
    team_id: int | None = None
    team: str = ""
    # Counts of on-time submissions that used an attempt: the team's, and the student's own.
    submissions: int = 0
    own_submissions: int = 0
    # As in `Opening`.
    deleted_team: Mapping[str, Any] | None = None
    # Other participants, under another account or roster entry, that may be this student too.
    other_participants: Sequence[int] = ()
    # Why they have no submission although they sent files.
    uncounted: Uncounted | None = None

    @property
    def is_graded(self) -> bool:
        return self.status not in (Progress.DROPPED, Progress.STAFF)

    @property
    def is_staff(self) -> bool:
        return self.status == Progress.STAFF

    @property
    def entries(self) -> tuple[int | None, ...]:
        """The ids of the roster entries whose decisions apply to the student."""
        return self.entry_id, *self.replaces

    @property
    def known_as(self) -> list[str]:
        return keys(entry_id=self.entry_id, user_id=self.user_id)

    @property
    def key(self) -> str:
        """The key in URLs, which is the same in each competition of a course."""
        return self.known_as[0]


class _ParticipantRow(NamedTuple):
    id: int
    user_id: int | None
    entry_id: int | None
    username: str | None
    role: int
    active: bool
    team_id: int
    team: str
    disqualified: bool
    deleted_team: Mapping[str, Any] | None
    sent_earlier: int | None


def in_class(seat: AnySeat) -> list[Student]:
    """The seat's students, by name. Those who are not on the roster come last."""
    seat.require(Role.ASSISTANT)
    return everybody(seat.competition) if isinstance(seat, Seat) else _in_course(seat.course)


def needs_roster(seat: AnySeat) -> bool:
    """Whether only the roster admits students here, as in a copy of a competition with a roster."""
    if isinstance(seat, Seat):
        return seat.competition.roster_only
    return seat.course.roster_only or seat.course.competitions.filter(roster_only=True).exists()


def everybody(competition: Competition) -> list[Student]:
    """A competition's students, as from `in_class`. The caller checks who may see them."""
    everyone = competition.course.roster.all(), competition.participants.all()
    return _students(competition, *everyone, competition.submissions.all())


def one_student(competition: Competition, key: str) -> list[Student]:
    """What `with_key` finds among `everybody`, without reading the class."""
    if not (named := re.fullmatch(r"(entry|user)-([0-9]{1,18})", key)):
        return []
    is_theirs = Q(pk=named[2]) if named[1] == "entry" else Q(user=named[2])
    # A dropped student may be the same person.
    entries = competition.course.roster.filter(is_theirs | Q(dropped=True))
    listed = Q(user__in=entries.values("user")) | Q(entry__in=entries)
    places = competition.participants.filter(listed | is_theirs if named[1] == "user" else listed)
    sent = Submission.objects.filter(Q(team__in=places.values("team")) | Q(sender__in=places))
    return with_key(_students(competition, entries, places, sent), key)


def _students(
    competition: Competition,
    entries: QuerySet[RosterEntry],
    participants: QuerySet[Participant],
    sent: QuerySet[Submission],
) -> list[Student]:
    rows = participants.order_by("pk").values_list(
        *("pk", "user", "entry", "user__username", "role", "active"),
        *("team", "team__name", "team__disqualified", "opening__deleted_team"),
        "opening__own_submissions",
    )
    by_user, by_entry = {}, defaultdict(list)
    every = list(map(_ParticipantRow._make, rows))
    for place in every:
        if place.user_id:
            by_user[place.user_id] = place
        elif place.entry_id:
            by_entry[place.entry_id].append(place)
    counts = _SubmissionCounts(attempts.counted(competition) & sent, {one.team_id for one in every})
    lines = []
    for listed in _roster_students(competition.course, entries, roster.earlier_teams(competition)):
        own = by_user.pop(listed.user_id or 0, None)
        places = [*filter(None, [own]), *by_entry.get(listed.entry_id or 0, ())]
        lines.append(
            _choose_participant([counts.placed(listed, place) for place in places], listed)
        )
    unlisted = (place for place in by_user.values() if place.role == Role.PARTICIPANT)
    return by_name(
        [*_with_dropped_duplicates(lines), *(counts.placed(Student(), p) for p in unlisted)]
    )


def _roster_students(
    course: Course, entries: QuerySet[RosterEntry], earlier: dict[str, str] | None
) -> list[Student]:
    """A student for each entry, with only the roster's fields filled in."""
    about = ("name", "email", "student_id", "canvas_id", "login", "section", "team_name")
    rows = entries.values_list("pk", *about, "mailed_at", "dropped", "user")
    listed, replaced = [], roster.replaced_entries(course.roster.all())
    for pk, *texts, team, mailed_at, dropped, user in rows:
        status = Progress.DROPPED if dropped else Progress.NOT_JOINED
        team, replaces = roster.entry_team_name(earlier, pk, team), replaced.get(pk, ())
        fields: list[Any] = [pk, *texts, team, mailed_at, dropped, replaces, user, status]
        listed.append(Student(*fields))
    return listed


class _SubmissionCounts:
    """The number of counted submissions of each team and each sender."""

    def __init__(self, counted: QuerySet[Submission], teams: set[int]) -> None:
        sent = counted.filter(late=False)
        self.by_team: Counter[int] = Counter()
        self.by_sender: Counter[int] = Counter()
        for team, sender, count in sent.values_list("team", "sender").annotate(Count("pk")):
            self.by_team[team] += count
            self.by_sender[sender] += count
        idle = teams - self.by_team.keys()
        self.reasons = why_uncounted(Submission.objects.filter(team__in=idle), by="team")

    def placed(self, listed: Student, place: _ParticipantRow) -> Student:
        username, gone = place.username or "", place.deleted_team
        named: dict[str, Any] = {
            "name": listed.name or username,
            "username": username,
            "user_id": place.user_id,
            "participant_id": place.id,
        }
        if place.role > Role.PARTICIPANT:
            return listed._replace(**named, status=Progress.STAFF)
        status = Progress.SUBMITTED if self.by_team[place.team_id] else Progress.NO_SUBMISSION
        if not place.active:
            status = Progress.DROPPED
        elif place.disqualified or (gone and gone["status"] == Progress.DISQUALIFIED):
            status = Progress.DISQUALIFIED
        elif not place.user_id:
            status = Progress.DELETED
        return listed._replace(
            **named,
            team_id=place.team_id,
            team=gone["team"] if gone and not place.user_id else place.team,
            status=status,
            submissions=gone["submissions"] if gone else self.by_team[place.team_id],
            own_submissions=self.by_sender[place.id] + (place.sent_earlier or 0),
            deleted_team=gone,
            uncounted=self.reasons.get(place.team_id) if status == Progress.NO_SUBMISSION else None,
        )


def _choose_participant(places: Sequence[Student], listed: Student) -> Student:
    """Choose among an entry's participants: its account's, and those of deleted accounts.

    The first with submissions counts, or else the last, so that no deletion changes the choice.
    """
    if not places:
        return listed._replace(user_id=None)
    if len(places) == 1:
        return places[0]
    in_order = sorted(places, key=lambda one: one.participant_id or 0)
    with_work = [one for one in in_order if one.submissions and one.is_graded]
    shown = with_work[0] if with_work else in_order[-1]
    others = [one.participant_id or 0 for one in places if one is not shown and one.is_graded]
    if (account := places[0]).user_id and not shown.user_id:
        shown = shown._replace(user_id=account.user_id, username=account.username)
        if shown.status == Progress.DELETED:
            shown = shown._replace(
                status=Progress.SUBMITTED if with_work else Progress.NO_SUBMISSION
            )
    return shown._replace(other_participants=others) if others else shown


def _with_dropped_duplicates(lines: list[Student]) -> list[Student]:
    """Link each student to dropped but still graded students with the same id, login or email."""

    def identifiers(one: Student) -> set[tuple[int, str]]:
        known = enumerate((one.student_id, one.email, one.login, one.canvas_id))
        return {(kind, text.casefold()) for kind, text in known if text}

    former = {
        known_by: one.participant_id or 0
        for one in lines
        if one.dropped and one.is_graded
        for known_by in identifiers(one)
    }

    def with_others(one: Student) -> Student:
        others = {former[known_by] for known_by in identifiers(one) & former.keys()}
        return one._replace(other_participants=[*one.other_participants, *sorted(others)])

    return [one if one.dropped else with_others(one) for one in lines] if former else lines


def _in_course(course: Course) -> list[Student]:
    """A course's students, without teams, and with their submissions to all its competitions."""
    places = Participant.objects.filter(competition__course=course, role=Role.PARTICIPANT)
    active = set(places.filter(active=True).values_list("user", flat=True))
    staff = set(course.staff.values_list("user", flat=True))
    sent = Submission.objects.filter(competition__course=course, team__is_staff=False)
    counted = sent.filter(
        late=False,
        evaluations__revision=F("competition__revision"),
        evaluations__status__in=attempts.COUNTED,
    )
    counts = Counter(dict(counted.values_list("author").annotate(Count("pk"))))
    reasons = why_uncounted(sent, by="author")
    known = Q(pk__in=places.values("user")) | Q(pk__in=course.roster.values("user"))
    usernames = dict(User.objects.filter(known).values_list("pk", "username"))
    people = _roster_students(course, course.roster.all(), None)
    people += [
        Student(user_id=user, status=Progress.NOT_JOINED if user in active else Progress.DROPPED)
        for user in sorted(usernames.keys() - {student.user_id for student in people})
    ]

    def with_account(student: Student, user: int) -> Student:
        count, status = counts[user], student.status
        if user in staff:
            status = Progress.STAFF
        elif status != Progress.DROPPED:
            status = Progress.SUBMITTED if count else Progress.NO_SUBMISSION
        return student._replace(
            name=student.name or usernames[user],
            username=usernames[user],
            status=status,
            submissions=count,
            own_submissions=count,
            uncounted=reasons.get(user) if status == Progress.NO_SUBMISSION else None,
        )

    return by_name(with_account(one, one.user_id) if one.user_id else one for one in people)


def by_name(students: Iterable[Student]) -> list[Student]:
    return sorted(
        students, key=lambda s: (s.entry_id is None, alphabetical(s.name), s.entry_id or 0)
    )


def with_key(students: Iterable[Student], key: str | None) -> list[Student]:
    """The student who is known by this key. Without a key, all of them."""
    return [student for student in students if key is None or key in student.known_as]


def unlisted(students: Iterable[Student]) -> list[Student]:
    """The students who compete without being on the roster."""
    return [student for student in students if student.entry_id is None and student.is_graded]


def matches(student: Student, text: str) -> bool:
    """Whether each word of a search occurs in the student's names, ids, section or team."""
    known = (student.name, student.email, student.student_id, student.login, student.username)
    everything = " ".join([*known, student.section, student.team, student.roster_team]).casefold()
    return all(word in everything for word in text.casefold().split())
