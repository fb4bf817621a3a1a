"""Bring a backup back, into a server that is stopped and has no accounts."""

from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.utils import timezone

from competition.core.jobs import sweep
from competition.errors import Refused
from competition.management import data_folder, schema
from competition.operations import backups


class Command(BaseCommand):
    help = __doc__
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("source", type=Path, metavar="FOLDER")

    def handle(self, *, source: Path, **options: Any) -> None:
        with data_folder.locked():
            schema.migrate()
            try:
                backups.restore(source.resolve())
            except Refused as error:
                raise CommandError(error.detail) from error
            except OSError as error:
                raise CommandError(f"The backup was not restored: {error}") from error
            sweep.requeue_running(now=timezone.now())
        self.stdout.write(f"Restored {source}. Start the server.")
