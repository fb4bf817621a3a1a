"""One pool of Celery workers."""

import os
import socket
import sys
import warnings
from importlib import import_module

from celery.exceptions import SecurityWarning
from django.conf import settings
from django.core.management.base import CommandError
from django.db import connection

from competition.core import hooks
from competition.infra import dispatch
from competition.infra.celery import app
from competition.operations import worker_start
from competition.programs.jobs import runs

# Uploads come before scores, scores before programs, and those before long jobs.
NICENESS = {dispatch.LIVE: 5, dispatch.RUNS: 10, dispatch.BULK: 15}
CELERY_PARTS = (
    "celery.apps.worker",
    "celery.concurrency.prefork",
    "celery.worker.components",
    "celery.worker.consumer",
    "celery.worker.strategy",
)


def load() -> None:
    """Import what every pool needs, so that pools that are forked later share it."""
    for name in (*settings.CELERY_TASKS, *CELERY_PARTS):
        import_module(name)
    app.finalize()
    hooks.subjects()


def run(queue: str) -> None:
    """Take work from the queue until a signal ends the process."""
    if queue == dispatch.RUNS and (problem := runs.probe_sandbox()):
        raise CommandError(f"This machine cannot run programs. {problem}")
    connection.close()  # A process that forks must hold no connection to SQLite.
    os.nice(NICENESS[queue])
    os.environ["CELERY_SKIP_CHECKS"] = "1"
    os.environ[worker_start.QUEUE_VARIABLE] = queue
    # Celery's advice to root names an option that this command does not have.
    warnings.simplefilter("ignore", SecurityWarning)
    # Large pieces of work leave the last process free for small ones.
    processes = settings.RUNNERS if queue == dispatch.RUNS else settings.WORKERS + 1
    worker = app.Worker(
        queues=[queue],
        hostname=f"{queue}@{socket.gethostname()}",
        concurrency=processes,
        include=[worker_start.__name__],
        quiet=True,
        without_mingle=True,
        without_gossip=True,
        without_heartbeat=True,
    )
    worker.start()
    sys.exit(worker.exitcode)
