"""Reading a participant's predictions, without a hidden label."""

from functools import lru_cache, partial

import pyarrow as pa
from django.conf import settings

from competition.core import hooks
from competition.core.jobs import leases, vault
from competition.core.rules import downloads, schedule
from competition.infra import files
from competition.models import DataFile, Job, Revision, Status, Submission, payloads
from scoring import Checker, load_checker, metrics
from scoring.metrics import Array
from scoring.tables import read_written
from scoring.tables.errors import InvalidFile
from scoring.tasks.task import Task


@lru_cache(maxsize=8)
def _checker(folder: str, task: Task) -> Checker:
    path = f"{folder}/{downloads.SAMPLE}"
    with leases.reading_server_files(), files.local_path(files.store(), path) as sample:
        metrics.get(task.metric_name)
        return load_checker(sample, task, partial(_released_table, folder))


def _released_table(folder: str, name: str) -> pa.Table | None:
    """Only a table that the split wrote: an attached one may be removed, and change a reading."""
    if not DataFile.objects.filter(path=f"{folder}/{name}").exists():
        return None
    with leases.reading_server_files(), files.local_path(files.store(), f"{folder}/{name}") as path:
        return read_written(path)


def read(
    revision: Revision, path: str, *, max_bytes: int, digest: str | None = None, new: bool = True
) -> Array:
    """The stored file's predictions in released order, or InvalidFile."""
    with files.local_path(files.store(), path, digest=digest) as local:
        checker = _checker(revision.released_folder, revision.task)
        return (checker.read if new else checker.read_accepted)(local, max_bytes=max_bytes)


def read_scored(revision: Revision, submission: Submission) -> Array:
    """Read a scored submission again. Checks of size and form that it once passed are relaxed."""
    limit = max(settings.MAX_TABLE_BYTES, settings.MAX_SUBMISSION_BYTES)
    return read_submission(revision, submission, max_bytes=limit, new=False)


def run_of(revision: Revision, submission: Submission) -> Job | None:
    """The submission's run, or None for a file of predictions such as the constant baseline."""
    if not hooks.kind_of(revision.competition).has_runs:
        return None
    return Job.objects.filter(submission=submission).defer("output").first()


def read_submission(
    revision: Revision, submission: Submission, *, max_bytes: int, new: bool = True
) -> Array:
    if not run_of(revision, submission):
        digest = submission.sha256
        return read(revision, submission.path, max_bytes=max_bytes, digest=digest, new=new)
    # A run's predictions have the path of the submitted file, so that one purge removes both.
    with vault.opened(submission.path) as path:
        checker = _checker(revision.released_folder, revision.task)
        try:
            return checker.read_accepted(path, max_bytes=max_bytes)
        except InvalidFile:  # The checker would quote what the run wrote.
            noun = hooks.kind_of(revision.competition).wording.noun
            raise InvalidFile(f"The {noun}'s predictions do not suit the metric.") from None


def read_unless_lost(revision: Revision, submission: Submission) -> Array | None:
    """Like `read_scored`, but if the submission's file is lost, record that and return None."""
    try:
        with leases.reading_server_files():
            return read_scored(revision, submission)
    except files.Lost as lost:
        if lost.path != submission.path:
            raise
        files.record_loss(lost)
        return None


def check(job: Job) -> None:
    revision = schedule.revision(job.subject)
    path = payloads.Check.model_validate(job.payload).path
    try:
        read(revision, path, max_bytes=settings.MAX_SUBMISSION_BYTES)
        leases.finish(job)
    except InvalidFile as error:
        leases.finish(job, Status.REJECTED, problems=error.problems)
    files.store().delete(path)
