"""Keeping the stored points up to date, where no write has done so itself."""

from datetime import datetime

from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone

from competition.core.actions import ledger
from competition.core.jobs import leases
from competition.core.rules import schedule
from competition.grading.actions import points
from competition.grading.reads import differences, stored
from competition.grading.rules import evidence, schemes
from competition.grading.rules.outcome import Outcome, outcome
from competition.infra import dispatch
from competition.models import WAITING, AuditEvent, Competition, Job, Phase, PointsEdition

# While scores come in, the points are worked out this often within `stored.lag`.
ROUNDS_WITHIN_LAG = 4


def start_due(*, now: datetime) -> None:
    """Scores alone are followed only where somebody reads the stored points."""
    graded = Competition.objects.filter(phase=Phase.LAUNCHED).exclude(grading={})
    watched = Q(show_points=True) | Q(revealed_at__isnull=False) | Q(closes_at__lte=now)
    written = Q(points_edition=None) | Q(edition__gt=F("points_edition__edition"))
    scored = watched & Q(points_edition__changes__gt=F("points_edition__recorded"))
    for competition in graded.filter(written | scored | Q(points_edition__due_at__lte=now)):
        last = PointsEdition.objects.filter(competition=competition).first()
        if last and last.edition == competition.edition and not schedule.is_revealed(competition):
            pause = stored.lag(last) / ROUNDS_WITHIN_LAG
            if last.read_at <= now < last.read_at + pause:
                continue
        earlier = competition.jobs.filter(kind=Job.Kind.POINTS)
        if not earlier.filter(Q(status__in=WAITING) | leases.just_failed(now=now)).exists():
            earlier.delete()
            dispatch.start(Job.Kind.POINTS, competition)


def record(job: Job) -> None:
    points.record(job.subject)
    leases.finish(job)


@transaction.atomic
def apply_todays_rules(job: Job) -> None:
    """After an upgrade, a running competition's files are on time or late by its deadlines.

    The job's `problems` list whom that has changed anything for.
    """
    found = []
    cause = points.by_server("An upgrade changed which files are late.")
    with ledger.writing(job.subject, cause):
        competition = Competition.objects.get(pk=job.subject.pk)
        if not schedule.is_revealed(competition):
            before = _outcome(competition)
            competition.submissions.update(timing_kept=False)
            found = differences.between(competition, before, _outcome(competition))
    told = [f"{one.student.name}: {'; '.join(one.changes)}." for one in found]
    if told:
        AuditEvent.objects.create(competition=competition, text=" ".join([cause.text, *told]))
    leases.finish(job, problems=told)


def _outcome(competition: Competition) -> Outcome:
    return outcome(evidence.read(competition, schemes.saved(competition), now=timezone.now()))
