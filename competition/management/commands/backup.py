from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser

from competition.errors import Refused
from competition.management import schema
from competition.operations import backups


class Command(BaseCommand):
    help = "Copy the whole server, running or not, into a new folder. It holds the hidden labels."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("target", type=Path, metavar="FOLDER")

    def handle(self, *, target: Path, **options: Any) -> None:
        if not schema.exists():
            raise CommandError(
                f"There is no server's data in {settings.DATA_DIR}. "
                "Set SHAKEUP_DATA_DIR, and DATABASE_URL if you use it, as for the server."
            )
        try:
            lost = backups.back_up(target.resolve())
        except Refused as error:
            raise CommandError(error.detail) from error
        except OSError as error:
            raise CommandError(f"No backup was made: {error}") from error
        self.stdout.write(f"Backed up to {target}. It holds the hidden labels: keep it private.")
        if lost:
            names = "\n".join(lost)
            raise CommandError(f"These files are missing on the server, and so there:\n{names}")
