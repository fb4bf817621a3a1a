"""Which function does each kind of job."""

from collections import ChainMap

from competition.core.actions import deletion
from competition.core.jobs import (
    attachment_check,
    data_zip,
    hooks,
    leases,
    predictions,
    prepare,
    private_scores,
    rescore,
    reveal,
    vault,
)
from competition.infra import files
from competition.models import WAITING, Job, Status, payloads


def _purge(job: Job) -> None:
    asked = payloads.Purge.model_validate(job.payload)
    if asked.keep_predictions:  # Their runs finish first, so that no points change.
        theirs = Job.objects.filter(submission__path__in=asked.paths)
        if theirs.filter(status__in=WAITING).exists():
            leases.requeue(job)
            return
        theirs.update(output="")
    if asked.competition:
        deletion.delete_rows(asked.competition)
    for path in asked.paths:
        files.remove(files.store(), path)
        files.remove(files.inbox(), path)
        if not asked.keep_predictions:
            vault.remove(path)
    leases.finish(job)


_CORE_HANDLERS: hooks.Handlers = {
    Job.Kind.PREPARE: prepare.prepare,
    Job.Kind.GATE: attachment_check.check_waiting,
    Job.Kind.PACK: data_zip.pack,
    Job.Kind.CHECK: predictions.check,
    Job.Kind.RESCORE: rescore.rescore,
    Job.Kind.REVEAL: reveal.reveal,
    Job.Kind.PRIVATE_SCORES: private_scores.score_the_rest,
    Job.Kind.PURGE: _purge,
}


# Loaded with this module, so that a worker's processes share the imports.
HANDLERS = ChainMap(_CORE_HANDLERS, *(subject.handlers for subject in hooks.subjects()))


def run(job_id: int) -> None:
    queued = Job.objects.filter(pk=job_id, status=Status.QUEUED)
    if job := queued.select_related("competition__revision").first():
        leases.run(job, HANDLERS[job.kind])
