"""Run the web server, the workers and the sweeper together."""

import signal
import sys
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser
from django.db import connection
from django.utils import timezone

from competition.core.jobs import sweep
from competition.infra import dispatch
from competition.management import data_folder, greeting, listening, schema
from competition.operations import addresses, heartbeats, supervisor, sweeper, webserver, workers
from competition.operations.supervisor import Child


def prepare(address: str, demo: bool) -> None:
    """Make the data ready. This has a process of its own, which takes its memory along."""
    schema.migrate()
    if demo:
        from competition.demo import add_demos

        add_demos()
    print(greeting.text(address))
    print(f"The data is in {settings.DATA_DIR}. Ctrl-C stops the server.", flush=True)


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
            children = [
                *listening.web_processes(listener, web_processes, hosts=[*names, host]),
                Child("worker live", workers.run, [dispatch.LIVE]),
                Child("worker bulk", workers.run, [dispatch.BULK]),
                Child("worker runs", workers.run_programs_once_wanted),
                Child("sweeper", sweeper.run),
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
