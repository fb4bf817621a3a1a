"""The class: everybody on the roster, and everybody who joined without being on it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from django.db.models import Count, F, Q, QuerySet

from competition.access import AnySeat, Seat
from competition.course.grading.changes import keys
from competition.models import (
    Competition,
    Course,
    Membership,
    Role,
    RosterEntry,
    Submission,
    User,
)
from competition.reads.uncounted import Uncounted, why_uncounted
from competition.rules import attempts, roster
from competition.rules.sorting import alphabetical


class Progress(StrEnum):
    NOT_JOINED = "not joined"
    NO_SUBMISSION = "no submission"
    SUBMITTED = "submitted"
    DISQUALIFIED = "disqualified"
    DROPPED = "dropped"
    STAFF = "staff"
    DELETED = "account deleted"


# Plain rows, since a course's gradebook would spend most of its time on making models.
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
    # None until they have joined.
    user_id: int | None = None
    status: Progress = Progress.NOT_JOINED
    username: str = ""
    team_id: int | None = None
    team: str = ""
    # Those that came in time and used an attempt: the team's, and the ones that they sent.
    submissions: int = 0
    own_submissions: int = 0
    # What is kept of a student who deleted their account after the reveal.
    kept: Mapping[str, Any] | None = None
    # Why they have no submission although they sent files.
    uncounted: Uncounted | None = None

    @property
    def is_graded(self) -> bool:
        return self.status not in (Progress.DROPPED, Progress.STAFF)

    @property
    def known_as(self) -> list[str]:
        return keys(entry_id=self.entry_id, user_id=self.user_id)

    @property
    def key(self) -> str:
        """The one in addresses, and the same in each competition of a course."""
        return self.known_as[0]


class _Place(NamedTuple):
    user_id: int
    username: str
    role: int
    active: bool
    team_id: int
    team: str
    disqualified: bool


def in_class(seat: AnySeat) -> list[Student]:
    """By name, with those who are not on the roster last."""
    seat.require(Role.ASSISTANT)
    return everybody(seat.competition) if isinstance(seat, Seat) else _in_course(seat.course)


def needs_roster(seat: AnySeat) -> bool:
    """Whether a join code is refused here, as it is in a copy of what had a roster."""
    if isinstance(seat, Seat):
        return seat.competition.roster_only
    return seat.course.roster_only or seat.course.competitions.filter(roster_only=True).exists()


def everybody(competition: Competition, *, only: User | None = None) -> list[Student]:
    """The same, for a caller that shows them to nobody, or `only` one's own line to them."""
    entries, members = competition.roster.all(), competition.memberships.all()
    sent = attempts.counted(competition).filter(competition=competition, late=False)
    if only:
        entries, members = entries.filter(user=only), members.filter(user=only)
        sent = sent.filter(Q(author=only) | Q(team__in=members.values("team")))
    rows = members.values_list(
        "user", "user__username", "role", "active", "team", "team__name", "team__disqualified"
    )
    places = {place.user_id: place for place in map(_Place._make, rows)}
    senders = list(sent.values_list("team", "author"))
    by_team, by_user = Counter(s[0] for s in senders), Counter(s[1] for s in senders)
    others = competition.submissions.filter(team__in=members.values("team"))
    reasons = why_uncounted(others, by="team")
    teams = roster.kept_teams(competition)
    grades = dict(competition.kept_grades.values_list("entry", "grade"))
    pairs = [(listed, places.pop(listed.user_id or 0, None)) for listed in _listed(entries, teams)]
    pairs += [(Student(), place) for place in places.values() if place.role == Role.PARTICIPANT]
    return by_name(
        _with_kept(
            _placed(listed, place, by_team, by_user, reasons), grades.get(listed.entry_id or 0)
        )
        for listed, place in pairs
    )


def _listed(entries: QuerySet[RosterEntry], kept_teams: Mapping[int, str]) -> list[Student]:
    """As the roster alone knows them."""
    about = ("name", "email", "student_id", "canvas_id", "login", "section")
    rows = entries.values_list("pk", *about, "team_name", "mailed_at", "user", "dropped")
    listed = []
    for pk, *texts, team, mailed_at, user, dropped in rows:
        status = Progress.DROPPED if dropped else Progress.NOT_JOINED
        fields: list[Any] = [pk, *texts, kept_teams.get(pk, team), mailed_at, user, status]
        listed.append(Student(*fields))
    return listed


def _placed(
    listed: Student,
    place: _Place | None,
    by_team: Counter[int],
    by_user: Counter[int],
    reasons: Mapping[int, Uncounted],
) -> Student:
    if place is None:
        return listed._replace(user_id=None)
    name = listed.name or place.username
    if place.role > Role.PARTICIPANT:
        return listed._replace(name=name, username=place.username, status=Progress.STAFF)
    status = Progress.SUBMITTED if by_team[place.team_id] else Progress.NO_SUBMISSION
    if not place.active:
        status = Progress.DROPPED
    elif place.disqualified:
        status = Progress.DISQUALIFIED
    return listed._replace(
        name=name,
        user_id=place.user_id,
        username=place.username,
        team_id=place.team_id,
        team=place.team,
        status=status,
        submissions=by_team[place.team_id],
        own_submissions=by_user[place.user_id],
        uncounted=reasons.get(place.team_id) if status == Progress.NO_SUBMISSION else None,
    )


def _with_kept(student: Student, kept: Mapping[str, Any] | None) -> Student:
    if not kept:
        return student
    # A revealed competition of a course keeps the grades of those who are dropped later.
    stays = student.user_id is None and kept.get("stays")
    if not (stays or student.status in (Progress.NOT_JOINED, Progress.NO_SUBMISSION)):
        return student
    return student._replace(
        status=student.status if student.team_id else Progress.DELETED,
        team=student.team or kept["team"],
        submissions=kept["submissions"],
        own_submissions=kept["own_submissions"],
        kept=kept,
        uncounted=None,
    )


def _in_course(course: Course) -> list[Student]:
    """Without teams, and with the submissions that each has sent to all the competitions."""
    places = Membership.objects.filter(competition__course=course, role=Role.PARTICIPANT)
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
    people = _listed(course.roster.all(), {})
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


def kept_grades(competition: Competition) -> list[Mapping[str, Any]]:
    """Those that count: of students who are not dropped, or were dropped after the reveal."""
    rows = competition.kept_grades.values_list("grade", "entry__dropped")
    return [grade for grade, dropped in rows if not dropped or grade.get("stays")]


def unlisted(students: Iterable[Student]) -> list[Student]:
    """Those who compete without being on the roster."""
    return [student for student in students if student.entry_id is None and student.is_graded]


def matches(student: Student, text: str) -> bool:
    """Whether every word is somewhere in what staff know the student by."""
    known = (student.name, student.email, student.student_id, student.login, student.username)
    everything = " ".join([*known, student.section, student.team, student.roster_team]).casefold()
    return all(word in everything for word in text.casefold().split())
