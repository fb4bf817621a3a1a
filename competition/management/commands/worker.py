"""Run a Celery worker: `live` scores, `bulk` does long jobs, `runs` programs."""

from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from competition.infra import dispatch
from competition.operations import workers


class Command(BaseCommand):
    help = __doc__
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("queue", choices=[dispatch.LIVE, dispatch.BULK, dispatch.RUNS])

    def handle(self, *, queue: str, **options: Any) -> None:
        workers.run(queue)
