"""Jobs that update the stored points outside a write: after scoring, and after an upgrade."""

from django.db import transaction
from django.utils import timezone

from competition.core.actions import ledger
from competition.core.jobs import leases
from competition.core.rules import schedule
from competition.grading.actions import points
from competition.grading.reads import differences, evidence
from competition.grading.rules import schemes
from competition.grading.rules.outcome import Outcome, outcome
from competition.models import AuditEvent, Competition, Job, change_causes


def store_points(job: Job) -> None:
    points.store_if_stale(job.subject)
    leases.finish(job)


@transaction.atomic
def apply_todays_rules(job: Job) -> None:
    """After an upgrade, judge a running competition's files as on time or late afresh.

    The job's `problems` list the students for whom that has changed anything.
    """
    found = []
    cause = change_causes.by_server("An upgrade changed which files are late.")
    with ledger.writing(job.subject, cause):
        competition = Competition.objects.get(pk=job.subject.pk)
        if not schedule.is_revealed(competition):
            before = _outcome(competition)
            competition.submissions.update(timing_kept=False)
            found = differences.compare_outcomes(competition, before, _outcome(competition))
    text = [f"{one.student.name}: {'; '.join(one.changes)}." for one in found]
    if text:
        AuditEvent.objects.create(competition=competition, text=" ".join([cause.text, *text]))
    leases.finish(job, problems=text)


def _outcome(competition: Competition) -> Outcome:
    return outcome(evidence.load(competition, schemes.in_force(competition), now=timezone.now()))
