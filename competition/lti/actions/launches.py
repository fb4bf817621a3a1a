"""Launches from a platform: accepting them, finding an account, and admitting it to the course."""

import secrets
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta

from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.text import slugify

from competition import access
from competition.access import CourseSeat
from competition.accounts.actions import accounts
from competition.core.actions import audit, locks
from competition.core.rules import membership
from competition.courses.actions import courses, enrolment
from competition.courses.rules import roster_changes
from competition.errors import Conflict, Forbidden
from competition.lti.actions import appointments, sending
from competition.lti.actions.protocol import messages
from competition.lti.actions.protocol.calls import Failed
from competition.lti.actions.protocol.messages import TRY_AGAIN
from competition.lti.actions.protocol.services import Services
from competition.lti.reads import members, roles
from competition.lti.reads.launches import Launch, Message
from competition.lti.rules.people import Person
from competition.models import Competition, Course, Phase, Role, RosterEntry, User
from competition.models.lti import CourseLink, PlatformLaunch

# Time to find a password. It is longer than a state lasts, so a nonce is never taken twice.
LIFETIME = timedelta(minutes=30)
HAS_ACCOUNT = "Your place on the roster already has an account. Sign in to it, once."


def accept(*, state: str, id_token: str, now: datetime) -> Launch:
    """Verify a launch and spend its nonce."""
    launch = messages.verify(state=state, id_token=id_token)
    listed = _member_list(launch) if roles.needs_member_list(launch) else []
    person = launch.message.person.model_copy(update={"role": roles.confirmed_role(launch, listed)})
    launch = replace(launch, message=launch.message.model_copy(update={"person": person}))
    try:
        with transaction.atomic():
            PlatformLaunch.objects.filter(created_at__lt=now - LIFETIME).delete()
            message = launch.message.model_dump(mode="json")
            launch.platform.launches.create(
                nonce=launch.nonce, browser=launch.browser, message=message
            )
    except IntegrityError:
        raise Forbidden(f"This launch has been used. {TRY_AGAIN}") from None
    if link := launch.link:
        if roles.listed_role(person.subject, listed) == Role.PARTICIPANT:
            appointments.update_staff_among_learners(link, person, now=now)
        # A non-editing teacher who has switched role looks the same, so this enrols nobody.
        if (
            appointments.lower_role(link, person.subject, person.role)
            and person.role < Role.ASSISTANT
        ):
            raise Forbidden(
                f"The platform no longer counts you as this course's staff. {TRY_AGAIN}"
            )
    return launch


def resume(nonce: str, *, browser: str, now: datetime) -> Launch:
    """Load an accepted launch. It works only in the browser that began it."""
    recent = PlatformLaunch.objects.filter(created_at__gt=now - LIFETIME)
    row = browser and recent.filter(nonce=nonce, browser=messages.digest(browser)).first()
    if not row:
        raise Forbidden(f"This launch has expired, or began in another browser. {TRY_AGAIN}")
    return Launch(row.platform, nonce, row.browser, Message.model_validate(row.message))


def spend_sign_in(launch: Launch) -> None:
    """A launch signs somebody in only once, so that Back does not undo signing out."""
    unspent = PlatformLaunch.objects.filter(nonce=launch.nonce, signed_in=False)
    if not unspent.update(signed_in=True):
        raise Forbidden(f"This launch has been used. {TRY_AGAIN}")


def finish(launch: Launch) -> None:
    """The person is signed in, so spend this launch and those in their other tabs."""
    launch.platform.launches.filter(
        browser=launch.browser, message__person__subject=launch.message.person.subject
    ).update(signed_in=True)


def require_admissible(launch: Launch) -> None:
    person = launch.message.person
    if person.is_test_student:
        raise Forbidden(
            "The connection works. The test student gets no account, and is not on the roster."
        )
    if person.role == Role.VISITOR:
        raise Forbidden("Shakeup is for the course's students, assistants and instructors.")
    if person.role < Role.ORGANIZER and launch.link is None:
        raise Conflict(
            f"Your instructor has not set up Shakeup for “{launch.message.context_title}” yet. "
            "Come back when they have."
        )
    if person.role < Role.ORGANIZER and launch.message.picking:
        raise Forbidden("Only an instructor adds a competition to the course.")


def why_no_new_account(launch: Launch) -> str | None:
    link, person = launch.link, launch.message.person
    if link is None or person.role != Role.PARTICIPANT:
        return None
    try:
        entry = members.entry_of(link, person, user_id=None)
    except Conflict as doubt:
        return doubt.detail
    if entry and entry.dropped:
        return membership.DROPPED
    return HAS_ACCOUNT if entry and entry.user_id else None


@transaction.atomic
def create_account(launch: Launch) -> User:
    if link := launch.link:
        locks.course(link.course_id)
    if user := launch.user:
        return user
    if reason := why_no_new_account(launch):
        raise Conflict(reason)
    name = slugify(launch.message.person.name, allow_unicode=True)[:30].strip("-") or "user"
    if User.objects.filter(username__iexact=name).exists():
        name += f"-{secrets.token_hex(3)}"
    user = accounts.create_user(name)
    connect_account(launch, user)
    return user


@transaction.atomic
def connect_account(launch: Launch, user: User) -> None:
    """Tie the platform's identity to the signed-in account, unless admission is refused."""
    try:
        with transaction.atomic():
            subject = launch.message.person.subject
            user.platform_identities.create(issuer=launch.platform.issuer, subject=subject)
    except IntegrityError:
        raise Conflict(
            f"The account {user.username} is connected to somebody else on this platform."
        ) from None
    if launch.link:
        admit(launch, user)


def linkable_courses(user: User) -> list[Course]:
    linked = set(CourseLink.objects.values_list("course", flat=True))
    organized = (seat.course for seat in access.course_seats(user) if seat.is_organizer)
    return [course for course in organized if course.pk not in linked]


@transaction.atomic
def link_course(launch: Launch, user: User, *, slug: str) -> None:
    """Link the platform's course to the instructor's course `slug` or, if empty, to a new one."""
    message = launch.message
    if message.person.role != Role.ORGANIZER:
        raise Forbidden("Only an instructor links the course.")
    if slug:
        seat = access.course_seat(user, slug, Role.ORGANIZER)
    else:
        title = message.context_title
        course = Course.objects.create(slug=courses.free_slug(title), title=title)
        course.staff.create(user=user, role=Role.ORGANIZER)
        seat = CourseSeat(course, user, Role.ORGANIZER)
    try:
        link = launch.platform.links.create(
            course=seat.course, context_id=message.context_id, title=message.context_title
        )
    except IntegrityError:
        raise Conflict("One of the two courses is already linked.") from None
    sending.adopt_sent_checkpoints(link)
    if not slug:
        member = seat.course.staff.get()
        link.appointments.create(member=member, subject=message.person.subject, role=member.role)
    audit.record_in_course(
        seat, f"Linked the course to “{message.context_title}” on {launch.platform.issuer}."
    )


@transaction.atomic
def unlink(seat: CourseSeat) -> None:
    seat.require(Role.ORGANIZER)
    if link := CourseLink.objects.filter(course=locks.course(seat.course.pk)).first():
        appointments.end_all(link, sparing=seat.user)
        sending.save_sent_checkpoints(link)
        link.delete()
        audit.record_in_course(seat, "Unlinked the course from its platform.")


@transaction.atomic
def admit(launch: Launch, user: User) -> tuple[CourseSeat, Competition | None]:
    """Enrol or appoint the account in the linked course.

    Return its seat, and the competition that the launch is for, if any.
    """
    link, message, person = launch.link, launch.message, launch.message.person
    if link is None:
        raise Conflict(f"The course has just been unlinked. {TRY_AGAIN}")
    course = locks.course(link.course_id)
    if person.role >= Role.ASSISTANT:
        appointments.appoint(link, course, user, subject=person.subject, role=person.role)
    elif not course.staff.filter(user=user).exists():
        _enrol(link, person, user)
    from_launch = {
        "title": message.context_title,
        "members_url": message.members_url,
        "line_items_url": message.line_items_url,
    }
    if changed := {
        name: new for name, new in from_launch.items() if new and new != getattr(link, name)
    }:
        CourseLink.objects.filter(pk=link.pk).update(**changed)
    # An assignment that was copied from last term names a competition of another course.
    competition = course.competitions.filter(slug=message.competition, phase=Phase.LAUNCHED).first()
    if competition and message.line_item_url:
        sending.remember_assignment_column(link, competition, message.line_item_url)
    return access.course_seat(user, course.slug), competition


def _enrol(link: CourseLink, person: Person, user: User) -> None:
    entry = members.entry_of(link, person, user_id=user.pk)
    if entry is None:
        values = {
            roster_changes.entry_attribute(field): text for field, text in person.values.items()
        }
        entry = RosterEntry.objects.create(course=link.course, **{**values, "name": person.name})
    if entry.dropped:
        raise Forbidden(membership.DROPPED)
    if entry.user_id is None:
        enrolment.claim(user, entry.token)
    elif entry.user_id != user.pk:
        raise Conflict(f"Your place on the roster belongs to another account. {members.ASK}")
    _, is_new = link.students.update_or_create(
        entry=entry, defaults={"subject": person.subject, "missing_since": None}
    )
    if is_new:
        CourseLink.objects.filter(pk=link.pk).update(grades_due_at=timezone.now())


def _member_list(launch: Launch) -> list[Person]:
    """The course's members, or an empty list if the platform does not give them now."""
    link = launch.link
    with suppress(Failed):
        url = launch.message.members_url or (link.members_url if link else "")
        return Services(launch.platform).members(url)
    return []
