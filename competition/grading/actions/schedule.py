"""Starting the job that brings stale stored points up to date."""

from datetime import datetime

from django.db.models import F, Q, QuerySet

from competition.core.rules import schedule
from competition.grading.reads import stored_points
from competition.infra import dispatch
from competition.models import WAITING, Competition, Job, Phase, compiled

# While scores come in, the points are recalculated this many times per `allowed_lag`.
ROUNDS_WITHIN_LAG = 4


@compiled.rows
def _stale(now: datetime) -> QuerySet[Competition]:
    """New scores alone start a job only where points are shown, or the competition is closed."""
    graded = Competition.objects.filter(phase=Phase.LAUNCHED).exclude(grading={})
    watched = Q(show_points=True) | Q(revealed_at__isnull=False) | Q(closes_at__lte=now)
    written = Q(points_edition=None) | Q(edition__gt=F("points_edition__edition"))
    scored = watched & Q(points_edition__changes__gt=F("points_edition__recorded"))
    return graded.filter(written | scored | Q(points_edition__due_at__lte=now))


def start_due(*, now: datetime) -> None:
    for competition in _stale(now):
        last = stored_points.edition_of(competition)
        if last and last.edition == competition.edition and not schedule.is_revealed(competition):
            pause = stored_points.allowed_lag(last) / ROUNDS_WITHIN_LAG
            if last.read_at <= now < last.read_at + pause:
                continue
        earlier = competition.jobs.filter(kind=Job.Kind.POINTS)
        if not earlier.filter(Q(status__in=WAITING) | dispatch.just_failed(now=now)).exists():
            earlier.delete()
            dispatch.start(Job.Kind.POINTS, competition)
