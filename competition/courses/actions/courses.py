"""Making a course, changing it, and copying it for the next term."""

import copy
from datetime import date, datetime, timedelta
from itertools import chain, count

from django.db import IntegrityError, transaction
from django.utils.text import slugify

from competition import access
from competition.access import CourseSeat, Seat, Viewer
from competition.core.actions import drafts, inputs, locks
from competition.core.actions.deletion import mark_deleted, require_confirmed
from competition.core.rules import schedule
from competition.courses.reads import course_contents
from competition.errors import Conflict, Refused
from competition.models import Course, Job, Role
from competition.models.settings import SETTINGS


def free_slug(title: str) -> str:
    """A short name that follows from the title, and that no course has."""
    stem = slugify(title)[:45].strip("-") or "course"
    names = chain([stem], (f"{stem}-{number}" for number in count(2)))
    return next(name for name in names if not Course.objects.filter(slug=name).exists())


@transaction.atomic
def create(by: Viewer, *, slug: str, title: str, forum_url: str = "") -> CourseSeat:
    user = access.organizer(by)
    course = Course(slug=slug.lower(), title=title, forum_url=forum_url)
    inputs.validate(course)
    try:
        course.save()
    except IntegrityError:
        raise Conflict("Another course already has this short name.", field="slug") from None
    course.staff.create(user=user, role=Role.ORGANIZER)
    return CourseSeat(course, user, Role.ORGANIZER)


def edit(seat: CourseSeat, **choices: str) -> None:
    """`choices` are `title` and `forum_url`. A field that is not given stays."""
    seat.require(Role.ORGANIZER)
    course = copy.copy(seat.course)
    for name, value in choices.items():
        setattr(course, name, value)
    inputs.validate(course)
    Course.objects.filter(pk=seat.course.pk).update(**choices)


@transaction.atomic
def copy_for_next_term(
    seat: CourseSeat,
    *,
    slug: str,
    title: str,
    first_deadline: date | None = None,
    forum_url: str = "",
    now: datetime,
) -> CourseSeat:
    """A new course with a draft of each competition, and nobody in it but its organizer.

    Every date moves by as many days as the first deadline, and keeps its time of day.
    """
    seat.require(Role.ORGANIZER)
    access.organizer(seat.user)
    if reason := course_contents.why_not_copyable(seat):
        raise Conflict(reason)
    new = create(seat.user, slug=slug, title=title, forum_url=forum_url)
    if sources := course_contents.seats_in(seat):
        if first_deadline is None or not 2000 <= first_deadline.year < 2200:
            raise Refused("Give the day of the new term's first deadline.", field="first_deadline")
        first = sources[0].competition
        shift = first_deadline - schedule.local_day(first, first.closes_at)
        for source in sources:
            _copy_into(new.course, source, shift=shift, now=now)
    return new


def _copy_into(course: Course, source: Seat, *, shift: timedelta, now: datetime) -> None:
    old = source.competition
    # Within one zone Python adds by the wall clock, so summer time moves no deadline.
    times = {
        setting.name: moment.astimezone(old.zone) + shift
        for setting in SETTINGS
        if setting.is_time and (moment := getattr(old, setting.name))
    }
    name = f"{course.slug[:30]}-{old.slug.removeprefix(f'{source.course.slug[:30]}-')}"
    try:
        drafts.copy(
            source,
            slug=drafts.free_slug(name),
            title=old.title,
            course=course.slug,
            now=now,
            **times,
        )
    except Refused as refusal:
        field = "first_deadline" if refusal.field == "closes_at" else None
        raise type(refusal)(f"{old.title}: {refusal.detail}", field=field) from None


@transaction.atomic
def delete_course(seat: CourseSeat, *, confirm: str) -> None:
    """Delete the course with its roster and all its competitions."""
    seat.require(Role.ORGANIZER)
    require_confirmed(confirm, seat.course.slug)
    course = locks.course(seat.course.pk)
    for competition in locks.competitions_of(course):
        mark_deleted(course, competition.pk)
    Job.objects.filter(kind=Job.Kind.INVITE, payload__course=course.pk).delete()
    course.delete()
