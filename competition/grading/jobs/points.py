"""Keeping the stored points up to date, where no write has done so itself."""

from django.db import transaction
from django.utils import timezone

from competition.core.actions import ledger
from competition.core.jobs import leases
from competition.core.rules import schedule
from competition.grading.actions import points
from competition.grading.reads import differences
from competition.grading.rules import evidence, schemes
from competition.grading.rules.outcome import Outcome, outcome
from competition.models import AuditEvent, Competition, Job, change_causes


def record(job: Job) -> None:
    points.record(job.subject)
    leases.finish(job)


@transaction.atomic
def apply_todays_rules(job: Job) -> None:
    """After an upgrade, a running competition's files are on time or late by its deadlines.

    The job's `problems` list whom that has changed anything for.
    """
    found = []
    cause = change_causes.by_server("An upgrade changed which files are late.")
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
