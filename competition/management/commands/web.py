"""Run the web server alone."""

from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from competition.management import listening
from competition.operations import supervisor, webserver


class Command(BaseCommand):
    help = __doc__
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        listening.add_arguments(parser)

    def handle(self, *, host: str, port: int, web_processes: int, **options: Any) -> None:
        listener = listening.listen(host, port)
        if web_processes == 1:
            webserver.run(listener)
        else:
            children = listening.web_processes(listener, web_processes)
            webserver.load()
            supervisor.supervise(children, until=supervisor.stop_signal())
