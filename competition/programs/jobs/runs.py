"""Running a program: the trial on rows held out of train, then the run on the hidden rows."""

import logging
import os
import shutil
import socket
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from competition.core.actions import locks, recovery
from competition.core.jobs import leases, vault
from competition.core.rules import downloads, schedule
from competition.core.rules.runs import unfinished
from competition.infra import dispatch, files
from competition.models import Cause, Competition, Heartbeat, Job, Status, payloads
from competition.models.operations import Runner
from competition.programs.jobs import environment_folders, inputs, isolation, probe, sandbox
from competition.programs.jobs.sandbox import Failure
from competition.programs.rules import availability
from scoring import load_checker
from scoring.tables.errors import InvalidFile

logger = logging.getLogger(__name__)

FIRST_STEP_SECONDS = 1.0
TRIAL_STARVED = "The server is too busy or out of memory for this check. Try again later."


def probe_sandbox() -> str:
    """Probe this machine and store the result. Return why it cannot run programs, or ""."""
    now, host = timezone.now(), socket.gethostname()
    problem = probe.problem(settings.RUNNER_PYTHON, secret=[settings.DATA_DIR])
    report = Runner(host=host, problem=problem, probed_at=now)
    if not problem:
        python = isolation.interpreter(settings.RUNNER_PYTHON)
        report.python, report.packages = python.version, python.packages
        report.builds = settings.BUILDS_PACKAGES
    alive = Heartbeat.objects.alive(now=now).filter(role=dispatch.RUNS).values("host")
    with transaction.atomic():
        Runner.objects.exclude(host__in=alive).delete()
        report.save()
    return problem


def run_waiting() -> None:
    """Run programs until none waits. A job that is requeued at once is left to the sweeper."""
    last = None
    while (job := environment_folders.next_run(now=timezone.now())) and job != last:
        leases.run(job, run)
        last = job


def run(job: Job) -> None:
    """While the sandbox is broken the job keeps its place, and each turn probes it again."""
    is_proven = Runner.objects.filter(host=socket.gethostname(), problem="").exists()
    # Another worker may have claimed another run of this team at the same moment.
    rivals = unfinished().filter(team=job.team_id, status=Status.RUNNING)
    asked = payloads.Program.model_validate(job.payload)
    if asked.again and vault.is_intact(asked.path):  # A backup has restored the predictions.
        _score_restored_predictions(job)
    elif rivals.exclude(pk=job.pk) or (not is_proven and probe_sandbox()):
        leases.requeue(job)
    else:
        try:
            with _scratch() as scratch:
                _run(job, asked, scratch / f"program{asked.suffix}")
        except sandbox.NotStarted:
            if not probe_sandbox():
                raise
            leases.requeue(job)
        except files.Lost as lost:
            if not (asked.again and lost.path == asked.path and lost.area == "files"):
                raise
            files.record_loss(lost)
            raise vault.missing(asked.path) from lost  # Restoring either file would do.
        except environment_folders.PackagesMissing:
            leases.requeue(job)
        except sandbox.Starved:
            logger.warning("The machine is too busy, or has too little memory, for job %s.", job.pk)
            problem = availability.STARVED if job.submission else TRIAL_STARVED
            leases.count_death(job, problem=problem, cause=Cause.STARVED)


def _run(job: Job, asked: payloads.Program, program: Path) -> None:
    with files.local_path(files.store(), asked.path, digest=asked.sha256) as stored:
        shutil.copyfile(stored, program)
    program.chmod(0o644)
    inputs.lay_out_trial(job.subject, program.with_name("input"))
    if asked.again:
        _remake_predictions(job, asked, program)
        return
    trial = _execute(job.subject, program)
    if trial.failure:
        said = f"On rows held out of train, the program {trial.failure.value}."
        _finish(job, Status.REJECTED, trial.output, [said, *trial.complaints])
    elif job.kind == Job.Kind.TRIAL:
        _finish(job, Status.DONE, trial.output)
    elif failure := _run_hidden(job.subject, program):
        said = f"On the hidden rows, the program {failure.value}."
        _finish(job, Status.CRASHED, trial.output, [said])
    else:
        with transaction.atomic():  # The row's lock keeps a stale attempt from replacing the file.
            _finish(job, Status.DONE, trial.output)
            vault.put(asked.path, program.with_name(sandbox.RESULT))
    if job.kind == Job.Kind.TRIAL:
        files.store().delete(asked.path)


def _remake_predictions(job: Job, asked: payloads.Program, program: Path) -> None:
    """The program has once succeeded, so a failure now is not the team's: the loss just stays."""
    with suppress(sandbox.Starved):
        if not _run_hidden(job.subject, program):
            with transaction.atomic():
                _score_restored_predictions(job)
                vault.put(asked.path, program.with_name(sandbox.RESULT))
            return
    raise vault.missing(asked.path)


@transaction.atomic
def _score_restored_predictions(job: Job) -> None:
    assert job.submission_id
    recovery.score_anew(locks.competition_and_teams(job.subject.pk), job.submission_id)
    leases.finish(job, problems=[])


def _run_hidden(competition: Competition, program: Path) -> Failure | None:
    inputs.switch_to_hidden_rows(schedule.revision(competition), program.with_name("input"))
    started = time.monotonic()
    try:
        # The output is never kept: even after the reveal, a copy has the same test rows.
        return _execute(competition, program).failure
    finally:
        spent = time.monotonic() - started
        time.sleep(padded_seconds(spent, limit=competition.run_seconds) - spent)


def padded_seconds(spent: float, *, limit: int) -> float:
    """A hidden run holds its worker for 1, 2, 4… seconds, so that no clock shows its exact time."""
    step = FIRST_STEP_SECONDS
    while step < spent:
        step *= 2
    # A run that ends at one of its two limits need not hold the worker for twice as long.
    ends = (factor * limit + 5 * FIRST_STEP_SECONDS for factor in (1, sandbox.CLOCK_FACTOR))
    return min([step, *(end for end in ends if spent <= end)])


def _execute(competition: Competition, program: Path) -> sandbox.Outcome:
    folder, result = program.with_name("input"), program.with_name(sandbox.RESULT)
    with leases.reading_server_files():
        checker = load_checker(folder / downloads.SAMPLE, schedule.revision(competition).task)
    limits = sandbox.Limits(
        seconds=competition.run_seconds,
        memory_bytes=competition.run_memory_mb * settings.MEGABYTE,
        result_bytes=settings.MAX_SUBMISSION_BYTES,
    )
    with environment_folders.interpreter(competition) as python:
        outcome = sandbox.run(
            python, program, inputs=folder, result=result, limits=limits, slug=competition.slug
        )
    try:
        if not outcome.failure:
            checker.read(result, max_bytes=limits.result_bytes)
    except InvalidFile as error:
        return replace(outcome, failure=Failure.UNFIT, complaints=error.problems)
    return outcome


@transaction.atomic
def _finish(job: Job, status: Status, output: str, problems: Sequence[str] = ()) -> None:
    leases.finish(job, status, output=output, problems=problems)
    if job.submission:
        for evaluation in job.submission.evaluations.filter(status=Status.QUEUED):
            dispatch.send_on_commit(evaluation)


@contextmanager
def _scratch() -> Iterator[Path]:
    """A folder of this run's own. Folders left by killed workers are removed first."""
    parent = settings.DATA_DIR / "runs" / socket.gethostname()
    parent.mkdir(parents=True, exist_ok=True)
    for left in parent.glob("[0-9]*-*"):
        if not psutil.pid_exists(int(left.name.partition("-")[0])):
            shutil.rmtree(left, ignore_errors=True)
    with TemporaryDirectory(dir=parent, prefix=f"{os.getpid()}-") as folder:
        yield Path(folder)
