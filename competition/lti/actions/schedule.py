"""Starting the jobs that are due: reading members, and sending points."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet, Sum
from django.db.models.expressions import CombinedExpression

from competition.infra import dispatch
from competition.lti.actions import rosters
from competition.models import WAITING, Job, compiled, payloads
from competition.models.lti import CourseLink, LineItem

MEMBERS_EVERY = timedelta(days=1)
# Writes are noticed at once. This interval catches checkpoints that become final by themselves.
PROVISIONAL_EVERY = timedelta(minutes=5)


def start_due(*, now: datetime) -> None:
    for link in _members_due(now):
        _start(link, Job.Kind.MEMBERS, roster_due_at=now + MEMBERS_EVERY)
    for pk, changes, changes_seen, due_at in _sending(now):
        if due_at <= now or changes != changes_seen:
            again_at = now + PROVISIONAL_EVERY
            _start(CourseLink(pk=pk), Job.Kind.GRADES, changes_seen=changes, grades_due_at=again_at)


@compiled.rows
def _members_due(now: datetime) -> QuerySet[CourseLink]:
    return CourseLink.objects.only("pk").filter(roster_due_at__lte=now).exclude(members_url="")


@compiled.rows
def _sending(now: datetime) -> QuerySet[CourseLink, tuple[int, int, int, datetime]]:
    in_use = LineItem.objects.filter(Q(released=True) | ~Q(url=""), link=OuterRef("pk"))
    links = CourseLink.objects.filter(Q(sends_automatically=True) | Exists(in_use))
    counted = links.exclude(paused_until__gt=now).annotate(changes=_change_count())
    return counted.values_list("pk", "changes", "changes_seen", "grades_due_at")


def _change_count() -> CombinedExpression:
    """A sum that changes whenever a linked course's final points may have changed.

    Before the reveal every upload marks the points as stale, so only other writes are counted.
    """
    of = "course__competitions"
    revealed = Q(**{f"{of}__revealed_at__isnull": False})
    to_points = Sum(f"{of}__points_edition__changes", filter=revealed, default=0)
    return to_points + Sum(f"{of}__edition", default=0)


@transaction.atomic
def _start(link: CourseLink, kind: Job.Kind, **fields: object) -> None:
    """Start a job unless one waits or runs, so that old points never overtake newer ones."""
    earlier = rosters.jobs_of(link, kind)
    if not earlier.filter(status__in=WAITING).exists():
        earlier.exclude(status__in=WAITING).delete()
        CourseLink.objects.filter(pk=link.pk).update(**fields)
        dispatch.start(kind, None, payloads.LinkedCourse(link=link.pk))
