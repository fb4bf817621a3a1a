import os
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser
from django.db import Error, connection
from django.utils import timezone

from competition.core.jobs import sweep
from competition.infra import dispatch
from competition.management import data_folder, greeting, listening, schema
from competition.models.competitions import Competition, Takes
from competition.operations import addresses, heartbeats, supervisor
from competition.operations.supervisor import Child
from competition.programs.jobs import runs


def _runner() -> Child:
    """The worker for programs, which costs nothing until a competition takes them."""
    wanted = threading.Event()

    def watch() -> None:
        while not wanted.is_set():
            with suppress(Error):
                if runs.probe_sandbox():
                    return
                while not Competition.objects.filter(takes=Takes.CODE).exists():
                    time.sleep(1)
                wanted.set()
            connection.close()
            time.sleep(1)

    threading.Thread(target=watch, daemon=True).start()
    return Child(["worker", dispatch.RUNS], wanted=wanted)


class Command(BaseCommand):
    help = "Run the web server, the workers and the sweeper together."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        listening.add_arguments(parser)
        parser.add_argument("--demo", action="store_true", help="add the demo competitions")

    def handle(
        self, *, host: str, port: int, web_processes: int, demo: bool, **options: Any
    ) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: sys.exit())
        with data_folder.locked(), listening.listen(host, port) as listener:
            web = listening.web_processes(listener, web_processes)
            schema.migrate()
            if demo:
                from competition.demo import add_demos

                add_demos()
            heartbeats.on_this_machine().delete()
            sweep.end_leases(now=timezone.now())
            names = addresses.names(listener)
            self._announce(settings.PUBLIC_URL or f"http://{names[0]}:{listener.getsockname()[1]}")
            connection.close()
            os.environ["SHAKEUP_ALLOWED_HOSTS"] = ",".join([*settings.ALLOWED_HOSTS, *names, host])
            workers = [Child(["worker", queue]) for queue in (dispatch.LIVE, dispatch.BULK)]
            children = [*web, *workers, Child(["sweeper"]), _runner()]
            supervisor.supervise(children, until=supervisor.stop_signal())
            sweep.requeue_running(now=timezone.now())

    def _announce(self, address: str) -> None:
        self.stdout.write(greeting.text(address))
        self.stdout.write(f"The data is in {settings.DATA_DIR}. Ctrl-C stops the server.")
        self.stdout.flush()
