"""Staff roles given by a launch. Each ends when the platform no longer gives it."""

from collections.abc import Sequence
from datetime import datetime

from django.db import transaction

from competition.access import CourseSeat
from competition.core.actions import audit, locks
from competition.courses.actions import staff
from competition.lti.reads.members import MISSING_FOR
from competition.lti.rules.people import Person
from competition.models import Course, Role, User
from competition.models.lti import Appointment, CourseLink


def appoint(link: CourseLink, course: Course, user: User, *, subject: str, role: Role) -> None:
    """Give the user a staff role, and record that the platform gave it. The course is locked."""
    before = course.staff.filter(user=user).values_list("role", flat=True).first() or Role.VISITOR
    staff.appoint(user, course, role)
    if role > before:
        given = {"link": link, "subject": subject, "role": role}
        Appointment.objects.update_or_create(
            member=course.staff.get(user=user),
            defaults=given,
            create_defaults=given | {"own_role": before},
        )
    link.appointments.filter(subject=subject).update(missing_since=None)


@transaction.atomic
def lower_role(link: CourseLink, subject: str, role: Role) -> bool:
    """Lower a role that the platform gave to the one it gives now. Return whether it fell."""
    higher = link.appointments.filter(subject=subject, role__gt=role)
    if not higher.exists():
        return False
    course = locks.course(link.course_id)
    given = higher.select_related("member__user").first()
    if given is None or given.member.role != given.role:  # An organizer has raised it since.
        return False
    user = given.member.user
    if not course.staff.filter(role=Role.ORGANIZER).exclude(user=user).exists():
        return False
    seat = CourseSeat(course, user, Role.ORGANIZER)
    audit.record_in_course(seat, f"The platform no longer gives {user.username} their role.")
    staff.remove(seat, user.pk)
    if given.own_role >= Role.ASSISTANT:
        staff.appoint(user, course, Role(given.own_role))
    if role >= Role.ASSISTANT:
        appoint(link, course, user, subject=subject, role=role)
    # An open tab would give the role back.
    link.platform.launches.filter(
        message__person__subject=subject,
        message__context_id=link.context_id,
        message__person__role__gt=int(role),
    ).update(browser="")
    return True


@transaction.atomic
def update_staff_among_learners(link: CourseLink, person: Person, *, now: datetime) -> None:
    """Record whether a person whom the member list calls a learner has launched as staff."""
    locks.course(link.course_id)
    row = CourseLink.objects.filter(pk=link.pk)
    known = set(row.values_list("staff_among_learners", flat=True).first() or [])
    if (person.subject in known) != (person.role >= Role.ASSISTANT):
        row.update(staff_among_learners=sorted(known ^ {person.subject}), roster_due_at=now)


def end_all(link: CourseLink, *, sparing: User | None = None) -> None:
    """Before unlinking, end the roles that the platform gave. The earliest organizer may stay.

    That happens if the course would otherwise have no organizer.
    """
    for given in link.appointments.exclude(member__user=sparing).order_by("-pk"):
        lower_role(link, given.subject, Role.VISITOR)


def follow_member_list(link: CourseLink, members: Sequence[Person], *, now: datetime) -> None:
    """Lower the roles that a complete list of members no longer supports."""
    roles = {one.subject: one.role if one.active else Role.VISITOR for one in members}
    link.appointments.filter(subject__in=roles).update(missing_since=None)
    link.appointments.filter(missing_since=None).exclude(subject__in=roles).update(
        missing_since=now
    )
    for given in link.appointments.order_by("-pk"):
        if not given.missing_since or given.missing_since <= now - MISSING_FOR:
            lower_role(link, given.subject, roles.get(given.subject, Role.VISITOR))
