"""The owner of a roster and a staff: a course, or a lone competition.

Both are stored under a `Course`. A lone competition has a hidden one, which users never see.
Only `owner_of` and the manager `Course.visible` read `Course.hidden`.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property

from django.db.models import QuerySet

from competition import access
from competition.access import AnySeat
from competition.models import Competition, Course, Participant, Phase, RosterEntry, User, payloads


class Owner(ABC):
    # "course" or "competition", for messages.
    noun: str
    # The name of the page where its staff start.
    staff_route: str

    def __init__(self, course: Course) -> None:
        self._course = course

    @property
    @abstractmethod
    def subject(self) -> Course | Competition:
        """The course or the competition, with the title and the slug that users know."""

    @property
    def shared_course(self) -> Course | None:
        """The course that users see, whose competitions share the roster and the staff."""
        return None

    @property
    def lone_competition(self) -> Competition | None:
        return None

    @abstractmethod
    def seat(self, user: User) -> AnySeat: ...

    @abstractmethod
    def links_work(self) -> bool:
        """Whether students can use their invitations yet."""

    @abstractmethod
    def not_joined(self, entries: QuerySet[RosterEntry]) -> QuerySet[RosterEntry]: ...

    @abstractmethod
    def joined_by_link(self, user: User, *, team_name: str, now: datetime) -> list[Competition]:
        """The competitions that a student joins by accepting an invitation."""

    @abstractmethod
    def choosable(self, competitions: Iterable[Competition]) -> list[Competition]:
        """The competitions that the organizer may exempt from a class list."""

    @abstractmethod
    def mailing_payload(self) -> payloads.Invite | None:
        """Names the roster for the job that mails invitations, if the job has no competition."""


class CourseOwner(Owner):
    noun, staff_route = "course", "course"

    @property
    def subject(self) -> Course:
        return self._course

    @property
    def shared_course(self) -> Course:
        return self._course

    def seat(self, user: User) -> AnySeat:
        return access.course_seat(user, self._course.slug)

    def links_work(self) -> bool:
        return True

    def not_joined(self, entries: QuerySet[RosterEntry]) -> QuerySet[RosterEntry]:
        return entries.filter(user=None)

    def joined_by_link(self, user: User, *, team_name: str, now: datetime) -> list[Competition]:
        if not team_name:
            return []
        running = self._course.competitions.filter(phase=Phase.LAUNCHED, closes_at__gt=now)
        return list(running.exclude(participants__user=user).order_by("pk"))

    def choosable(self, competitions: Iterable[Competition]) -> list[Competition]:
        return list(competitions)

    def mailing_payload(self) -> payloads.Invite:
        return payloads.Invite(course=self._course.pk)


class CompetitionOwner(Owner):
    noun, staff_route = "competition", "manage"

    @cached_property
    def subject(self) -> Competition:
        return self._course.competitions.get()

    @property
    def lone_competition(self) -> Competition:
        return self.subject

    def seat(self, user: User) -> AnySeat:
        return access.seat(user, self.subject.slug)

    def links_work(self) -> bool:
        return self._course.competitions.filter(phase=Phase.LAUNCHED).exists()

    def not_joined(self, entries: QuerySet[RosterEntry]) -> QuerySet[RosterEntry]:
        joined = Participant.objects.filter(competition__course=self._course, user__isnull=False)
        return entries.exclude(user__in=joined.values("user"))

    def joined_by_link(self, user: User, *, team_name: str, now: datetime) -> list[Competition]:
        return [self.subject]

    def choosable(self, competitions: Iterable[Competition]) -> list[Competition]:
        return []

    def mailing_payload(self) -> None:
        return None


def owner_of(course: Course) -> Owner:
    """Takes no query."""
    return CompetitionOwner(course) if course.hidden else CourseOwner(course)
