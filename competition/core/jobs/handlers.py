"""Which function does each kind of job."""

from collections.abc import Callable

from competition.core.actions import deletion
from competition.core.jobs import (
    archive,
    gate,
    leases,
    predictions,
    prepare,
    private,
    rescore,
    reveal,
    vault,
)
from competition.courses.jobs import invitations
from competition.debrief.jobs import debrief
from competition.grading.jobs import points
from competition.infra import files
from competition.lti.jobs import platforms
from competition.models import WAITING, Job, Status, payloads
from competition.programs.jobs import runs


def _purge(job: Job) -> None:
    asked = payloads.Purge.model_validate(job.payload)
    if asked.keep_predictions:  # These programs first finish their runs, so that no points change.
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


HANDLERS: dict[str, Callable[[Job], None]] = {
    Job.Kind.PREPARE: prepare.prepare,
    Job.Kind.GATE: gate.check_waiting,
    Job.Kind.PACK: archive.pack,
    Job.Kind.CHECK: predictions.check,
    Job.Kind.RESCORE: rescore.rescore,
    Job.Kind.REVEAL: reveal.reveal,
    Job.Kind.PRIVATE_SCORES: private.score_the_rest,
    Job.Kind.DEBRIEF: debrief.build,
    Job.Kind.INVITE: invitations.send,
    Job.Kind.PURGE: _purge,
    Job.Kind.MEMBERS: platforms.read_members,
    Job.Kind.GRADES: platforms.send_grades,
    Job.Kind.POINTS: points.record,
    Job.Kind.UPGRADE: points.apply_todays_rules,
    Job.Kind.RUN: runs.run,
    Job.Kind.TRIAL: runs.run,
}


def run(job_id: int) -> None:
    queued = Job.objects.filter(pk=job_id, status=Status.QUEUED)
    if job := queued.select_related("competition__revision").first():
        leases.run(job, HANDLERS[job.kind])
