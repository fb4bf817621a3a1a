"""Who may see what. Every lookup fetches and authorizes in one step."""

from dataclasses import dataclass
from functools import cached_property

from django.contrib.auth.models import AnonymousUser
from django.db.models import Q, QuerySet

from competition.errors import Forbidden, NotFound, SignInRequired
from competition.models import (
    Competition,
    Course,
    Job,
    Participant,
    Phase,
    Role,
    Submission,
    Team,
    User,
    compiled,
)

Viewer = User | AnonymousUser

NEEDS = {
    Role.PARTICIPANT: "Join this competition first.",
    Role.ASSISTANT: "Only this competition's staff can do that.",
    Role.ORGANIZER: "Only this competition's organizers can do that.",
}


class _WithRole:
    role: Role

    @property
    def is_staff(self) -> bool:
        return self.role >= Role.ASSISTANT

    @property
    def is_organizer(self) -> bool:
        return self.role == Role.ORGANIZER


@dataclass(frozen=True)
class Seat(_WithRole):
    """A viewer's place in a competition that they may see."""

    competition: Competition
    viewer: Viewer
    participant: Participant | None

    @cached_property
    def role(self) -> Role:  # type: ignore[override]
        return Role(self.participant.role) if self.participant else Role.VISITOR

    @property
    def user(self) -> User:
        return signed_in(self.viewer)

    @property
    def course(self) -> Course:
        return self.competition.course

    @property
    def subject(self) -> Competition:
        return self.competition

    @property
    def team(self) -> Team:
        if self.participant is None:
            raise Forbidden(NEEDS[Role.PARTICIPANT])
        return self.participant.team

    def require(self, role: Role) -> None:
        if self.role < role:
            signed_in(self.viewer)
            raise Forbidden(NEEDS[role])


@dataclass(frozen=True)
class CourseSeat(_WithRole):
    """A person's place in a course: on its staff or, as a participant, one of its students."""

    course: Course
    user: User
    role: Role

    @property
    def subject(self) -> Course:
        return self.course

    def require(self, role: Role) -> None:
        if self.role < role:
            raise Forbidden(NEEDS[role].replace("competition", "course"))


# The roster and the staff are the course's, and are also reached through its competitions.
AnySeat = Seat | CourseSeat


def signed_in(viewer: Viewer) -> User:
    if not isinstance(viewer, User):
        raise SignInRequired
    return viewer


def administrator(viewer: Viewer) -> User:
    user = signed_in(viewer)
    if not user.is_superuser:
        raise Forbidden("Only the administrator can do that.")
    return user


def organizer(viewer: Viewer) -> User:
    user = signed_in(viewer)
    if not user.is_organizer:
        raise Forbidden("Only organizers create competitions. Ask the administrator for the role.")
    return user


def creator(viewer: Viewer) -> User:
    """Somebody who may create a competition: an organizer or, in that course, an instructor whose
    course is linked to a platform."""
    user = signed_in(viewer)
    linked = user.staff_roles.filter(role=Role.ORGANIZER, course__link__isnull=False)
    return user if not user.is_organizer and linked.exists() else organizer(user)


def require_creator_in(user: User, course: Course | None) -> None:
    if not (user.is_organizer or hasattr(course, "link")):
        raise Forbidden("You create competitions in your linked course. Choose it.", field="course")


# A competition that is not launched exists for its staff alone.
_PLACES = Participant.objects.filter(
    Q(competition__phase=Phase.LAUNCHED) | Q(role__gte=Role.ASSISTANT), active=True
).select_related("competition__revision", "team")
_LAUNCHED = Competition.objects.filter(phase=Phase.LAUNCHED).select_related("revision")


def places_of(viewer: Viewer) -> QuerySet[Participant]:
    """The viewer's active rows of `Participant`, in the competitions that they may see."""
    return _PLACES.filter(user=viewer.pk) if isinstance(viewer, User) else _PLACES.none()


@compiled.rows
def _place_by_slug(user_id: int, slug: str) -> QuerySet[Participant]:
    return _PLACES.filter(user=user_id, competition__slug=slug)


@compiled.rows
def _place_by_id(user_id: int, competition_id: int) -> QuerySet[Participant]:
    return _PLACES.filter(user=user_id, competition=competition_id)


def public_competitions() -> QuerySet[Competition]:
    return _LAUNCHED.filter(is_public=True)


def _visitable(viewer: Viewer) -> QuerySet[Competition]:
    """The public competitions, and those of the viewer's courses that they may join."""
    if not isinstance(viewer, User):
        return public_competitions()
    admits = Q(roster_only=False) | Q(course__in=viewer.roster_entries.values("course"))
    theirs = Q(course__in=attended_courses(viewer)) & admits
    theirs &= ~Q(pk__in=viewer.participants.values("competition"))
    return _LAUNCHED.filter(Q(is_public=True) | theirs)


@compiled.rows
def _public_or_in_course(slug: str) -> QuerySet[Competition]:
    return _LAUNCHED.filter(Q(is_public=True) | Q(course__in=Course.visible.all()), slug=slug)


def _visitable_by_slug(viewer: Viewer, slug: str) -> Competition | None:
    """The visitable competition with this slug. The slow query runs only for one in a course."""
    for found in _public_or_in_course(slug):
        if found.is_public or _visitable(viewer).filter(pk=found.pk).exists():
            return found
    return None


def seats(viewer: Viewer) -> list[Seat]:
    """Every competition that the viewer may see, the latest deadline first."""
    own = [Seat(place.competition, viewer, place) for place in places_of(viewer)]
    others = _visitable(viewer).exclude(pk__in=[seat.competition.pk for seat in own])
    found = own + [Seat(competition, viewer, None) for competition in others]
    return sorted(found, key=lambda s: (s.competition.closes_at, s.competition.pk), reverse=True)


def seat(viewer: Viewer, slug: str, role: Role = Role.VISITOR) -> Seat:
    """A competition that the viewer may not see is answered like one that does not exist."""
    if own := viewer.pk and _place_by_slug(viewer.pk, slug):
        found = Seat(own[0].competition, viewer, own[0])
    elif competition := _visitable_by_slug(viewer, slug):
        found = Seat(competition, viewer, None)
    else:
        user = signed_in(viewer)
        if user.participants.filter(competition__slug=slug, active=False).exists():
            raise NotFound("You are no longer on this competition's roster. Ask your instructor.")
        raise NotFound("There is no such competition, or you have not joined it.")
    found.require(role)
    return found


def attended_courses(user: User) -> QuerySet[Course]:
    """The courses whose roster has the user, or in which they joined a competition by code."""
    listed = user.roster_entries.values("course")
    joined = places_of(user).filter(role=Role.PARTICIPANT, competition__is_public=False)
    by_code = Q(pk__in=joined.values("competition__course")) & ~Q(pk__in=listed)
    return Course.visible.filter(Q(pk__in=listed.filter(dropped=False)) | by_code)


def course_seats(viewer: Viewer) -> list[CourseSeat]:
    """The viewer's courses, the newest first. Hidden courses are left out."""
    if not isinstance(viewer, User):
        return []
    roles = dict.fromkeys(attended_courses(viewer), Role.PARTICIPANT)
    staffed = viewer.staff_roles.filter(course__in=Course.visible.all()).select_related("course")
    roles |= {member.course: Role(member.role) for member in staffed}
    found = [CourseSeat(course, viewer, role) for course, role in roles.items()]
    return sorted(found, key=lambda one: one.course.pk, reverse=True)


def course_seat(viewer: Viewer, slug: str, role: Role = Role.PARTICIPANT) -> CourseSeat:
    """A course that the viewer has no part in is answered like one that does not exist."""
    user = signed_in(viewer)
    for found in course_seats(user):
        if found.course.slug == slug:
            found.require(role)
            return found
    if Course.visible.filter(slug=slug, roster__user=user, roster__dropped=True).exists():
        raise NotFound("You are no longer on this course's roster. Ask your instructor.")
    raise NotFound("There is no such course, or you are not in it.")


def team(seat: Seat, team_id: int) -> Team:
    """A participant's own team or, for staff, any of the competition's."""
    seat.require(Role.PARTICIPANT)
    found = seat.competition.teams.filter(pk=team_id).first()
    if found is None or not (seat.is_staff or found == seat.team):
        raise NotFound("There is no such team.")
    return found


@compiled.rows
def _submission_by_id(submission_id: int) -> QuerySet[Submission]:
    return Submission.objects.filter(pk=submission_id)


def submission(viewer: Viewer, submission_id: int) -> tuple[Seat, Submission]:
    """A submission is seen by its team and by the staff."""
    user = signed_in(viewer)
    for found in _submission_by_id(submission_id):
        for place in _place_by_id(user.pk, found.competition_id):
            own = Seat(place.competition, user, place)
            if own.is_staff or found.team_id == place.team_id:
                return own, found
    raise NotFound("There is no such submission.")


def check(viewer: Viewer, check_id: int) -> Job:
    """A file check is seen by the person who asked for it."""
    kinds = (Job.Kind.CHECK, Job.Kind.TRIAL)
    checks = Job.objects.filter(kind__in=kinds, requested_by=signed_in(viewer))
    if found := checks.filter(pk=check_id).first():
        return found
    raise NotFound("There is no such check.")
