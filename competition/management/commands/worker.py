import os
import warnings
from typing import Any

from celery.exceptions import SecurityWarning
from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import connection

from competition.infra import dispatch
from competition.infra.celery import app
from competition.operations import worker_start
from competition.programs.jobs import runs


class Command(BaseCommand):
    help = "Run a Celery worker: `live` scores, `bulk` does long jobs, `runs` programs."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("queue", choices=[dispatch.LIVE, dispatch.BULK, dispatch.RUNS])

    def handle(self, *, queue: str, **options: Any) -> None:
        # Uploads come before scores, scores before programs, and those before long jobs.
        os.nice({dispatch.LIVE: 5, dispatch.RUNS: 10, dispatch.BULK: 15}[queue])
        # Large pieces of work leave the last process free for small ones.
        processes = settings.WORKERS + 1
        if queue == dispatch.RUNS:
            processes = settings.RUNNERS
            if problem := runs.probe_sandbox():
                raise CommandError(f"This machine cannot run programs. {problem}")
            connection.close()
        os.environ["CELERY_SKIP_CHECKS"] = "1"
        # Celery's advice to root names an option that this command does not have.
        warnings.simplefilter("ignore", SecurityWarning)
        os.environ[worker_start.QUEUE_VARIABLE] = queue
        app.worker_main(
            [
                "--quiet",
                "worker",
                f"--queues={queue}",
                f"--hostname={queue}@%h",
                f"--concurrency={processes}",
                f"--include={worker_start.__name__}",
                "--without-mingle",
                "--without-gossip",
                "--without-heartbeat",
            ]
        )
