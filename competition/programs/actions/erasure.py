"""Deleting the programs of an account that is deleted."""

from django.db.models import QuerySet

from competition.infra import dispatch
from competition.models import Job, Submission, payloads


def erase_programs(submissions: QuerySet[Submission]) -> None:
    """The files and their output go. The predictions stay, so that no score changes."""
    programs = submissions.filter(run__isnull=False)
    # One purge for each competition: a purge waits until all its programs have run.
    for competition in sorted(set(programs.values_list("competition", flat=True))):
        sent = programs.filter(competition=competition)
        paths = list(sent.values_list("path", flat=True))
        Job.objects.filter(submission__in=sent).update(output="")
        sent.update(erased=True)
        dispatch.start(Job.Kind.PURGE, None, payloads.Purge(paths=paths, keep_predictions=True))
