"""Making a platform's members the roster, by the rules of an uploaded class list."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from competition.access import CourseSeat
from competition.core.actions import locks
from competition.courses.actions import roster
from competition.courses.rules.class_list import ClassList
from competition.courses.rules.roster_changes import Changes
from competition.errors import Conflict
from competition.infra import dispatch
from competition.lti.actions import appointments
from competition.lti.reads import columns, members
from competition.lti.rules.people import Person
from competition.models import WAITING, Job, Role, payloads
from competition.models.lti import CourseLink, LinkedStudent


def fetch(seat: CourseSeat) -> None:
    """Have a worker read the members, for a preview."""
    seat.require(Role.ORGANIZER)
    payload = payloads.LinkedCourse(link=columns.link_of(seat).pk, preview=True)
    dispatch.start(Job.Kind.MEMBERS, None, payload, by=seat.user)


def jobs_of(link: CourseLink, kind: Job.Kind) -> QuerySet[Job]:
    return Job.objects.filter(kind=kind, competition=None, payload__link=link.pk)


def is_being_read(link: CourseLink) -> bool:
    return jobs_of(link, Job.Kind.MEMBERS).filter(status__in=WAITING).exists()


def members_version(link: CourseLink) -> str:
    """Identifies the stored list of members, so that a preview can be checked against it."""
    return link.members_read_at.isoformat() if link.members_read_at else ""


@transaction.atomic
def apply(seat: CourseSeat, *, shown: str, **choices: Any) -> Changes:
    """Apply the stored members to the roster.

    `shown` is the `members_version` that was previewed. `choices` are as for an uploaded roster.
    """
    seat.require(Role.ORGANIZER)
    locks.course(seat.course.pk)
    link = columns.link_of(seat)
    if shown != members_version(link):
        raise Conflict("The members have been read again since. Check the changes again.")
    given = members.as_class_list(link)
    plan = _apply(seat, link, given, "Took the roster from the platform.", **choices)
    CourseLink.objects.filter(pk=link.pk).update(roster_waits=False, roster_problem="")
    return plan


@transaction.atomic
def receive_members(
    link: CourseLink, found: Sequence[Person], *, preview: bool, now: datetime
) -> None:
    """Store a complete list of members. Unless for a `preview`, apply what needs no decision."""
    course = locks.course(link.course_id)
    organizer = course.staff.filter(role=Role.ORGANIZER).earliest("pk").user
    seat = CourseSeat(course, organizer, Role.ORGANIZER)
    found = _with_known_staff(link, found)
    link.members, link.members_read_at = [one.model_dump(mode="json") for one in found], now
    given = members.as_class_list(link)
    plan = roster.preview(seat, given)
    absent = [change.entry.pk for change in plan.dropped if change.entry]
    link.students.exclude(entry__in=absent).update(missing_since=None)
    link.students.filter(entry__in=absent, missing_since=None).update(missing_since=now)
    _link_students(link, plan, [])
    if not preview:
        safe = members.automatic_class_list(link, plan, now=now)
        part = roster.preview(seat, safe)
        if _changes_something(part) and not part.losses:
            _apply(seat, link, safe, "The roster followed the platform by itself.")
            plan = roster.preview(seat, members.as_class_list(link))
        appointments.follow_member_list(link, found, now=now)
    doubts = given.notes or members.changes_of_person(link, plan)
    link.roster_waits, link.roster_problem = _changes_something(plan) or bool(doubts), ""
    link.save(update_fields=["members", "members_read_at", "roster_waits", "roster_problem"])


def _with_known_staff(link: CourseLink, found: Sequence[Person]) -> list[Person]:
    """Moodle lists its non-editing teachers as learners."""
    row = CourseLink.objects.filter(pk=link.pk)
    known = set(row.values_list("staff_among_learners", flat=True).first() or [])
    known -= {one.subject for one in found if one.role != Role.PARTICIPANT}
    row.update(staff_among_learners=sorted(known))
    assistant = {"role": Role.ASSISTANT}
    return [one.model_copy(update=assistant) if one.subject in known else one for one in found]


def _changes_something(plan: Changes) -> bool:
    return bool(plan.added or plan.changed or plan.restored or plan.dropped)


def _apply(
    seat: CourseSeat, link: CourseLink, given: ClassList, logged_as: str, **choices: Any
) -> Changes:
    last = seat.course.roster.aggregate(last=Max("pk"))["last"] or 0
    plan = roster.apply(seat, given, logged_as=logged_as, **choices)
    added = seat.course.roster.filter(pk__gt=last).order_by("pk").values_list("pk", flat=True)
    _link_students(link, plan, list(added), replace=True)
    return plan


def _link_students(
    link: CourseLink, plan: Changes, added: Sequence[int], *, replace: bool = False
) -> None:
    """Store each student's id on the platform. `added` are the new entries, in order."""
    people = members.stored_members(link)
    entries = {change.line: change.entry.pk for change in plan.listed if change.entry}
    entries |= dict(zip((change.line for change in plan.added), added, strict=False))
    subjects = {pk: people[line - 1].subject for line, pk in entries.items() if line <= len(people)}
    known = dict(link.students.values_list("entry", "subject"))
    new = {pk: who for pk, who in subjects.items() if known.get(pk) != who}
    if not replace:
        new = {pk: who for pk, who in new.items() if pk not in known}
    link.students.filter(entry__in=list(new)).delete()
    LinkedStudent.objects.bulk_create(
        LinkedStudent(link=link, entry_id=pk, subject=who) for pk, who in new.items()
    )
    if new:
        CourseLink.objects.filter(pk=link.pk).update(grades_due_at=timezone.now())
