"""Run the web server, the workers and the sweeper together."""

import signal
import sys
import threading
import time
from contextlib import suppress
from ctypes import c_bool
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser
from django.db import Error, connection
from django.db.models import QuerySet
from django.utils import timezone

from competition.core.jobs import sweep
from competition.infra import dispatch
from competition.management import data_folder, greeting, listening, schema
from competition.models import compiled
from competition.models.competitions import Competition, Takes
from competition.operations import addresses, heartbeats, supervisor, sweeper, webserver, workers
from competition.operations.supervisor import Child
from competition.programs.jobs import runs


def prepare(address: str, demo: bool) -> None:
    """Make the data ready. This has a process of its own, which takes its memory along."""
    schema.migrate()
    if demo:
        from competition.demo import add_demos

        add_demos()
    print(greeting.text(address))
    print(f"The data is in {settings.DATA_DIR}. Ctrl-C stops the server.", flush=True)


def sweep_and_watch(programs: c_bool) -> None:
    threading.Thread(target=_watch_for, args=[programs], daemon=True).start()
    sweeper.run()


def _watch_for(programs: c_bool) -> None:
    """The workers for programs cost nothing until the sandbox works and a competition needs it."""
    while not programs.value:
        with suppress(Error):
            if runs.probe_sandbox():
                break
            while not _taking_programs():
                time.sleep(1)
            programs.value = True
        connection.close()
        time.sleep(1)
    connection.close()


@compiled.count
def _taking_programs() -> QuerySet[Competition]:
    return Competition.objects.filter(takes=Takes.CODE)


class Command(BaseCommand):
    help = __doc__
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        listening.add_arguments(parser)
        parser.add_argument("--demo", action="store_true", help="add the demo competitions")

    def handle(
        self, *, host: str, port: int, web_processes: int, demo: bool, **options: Any
    ) -> None:
        for number in supervisor.STOP_SIGNALS:
            signal.signal(number, lambda *_: sys.exit())
        with data_folder.locked(), listening.listen(host, port) as listener:
            names = addresses.names(listener)
            programs = supervisor.flag()
            children = [
                *listening.web_processes(listener, web_processes, hosts=[*names, host]),
                Child("worker live", workers.run, [dispatch.LIVE]),
                Child("worker bulk", workers.run, [dispatch.BULK]),
                Child("worker runs", workers.run, [dispatch.RUNS], wanted=programs),
                Child("sweeper", sweep_and_watch, [programs]),
            ]
            webserver.load()
            workers.load()
            address = settings.PUBLIC_URL or f"http://{names[0]}:{listener.getsockname()[1]}"
            Child("setup", prepare, [address, demo]).run_once()
            heartbeats.clear()
            sweep.end_leases(now=timezone.now())
            connection.close()
            supervisor.supervise(children, until=supervisor.stop_signal())
            sweep.requeue_running(now=timezone.now())
