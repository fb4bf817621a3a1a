"""Copy the whole server, running or not, into a new folder. It holds the hidden labels."""

from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser

from competition.errors import Refused
from competition.management import schema
from competition.models import Competition, HandIn, Submission
from competition.operations import backups


class Command(BaseCommand):
    help = __doc__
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
            raise CommandError(
                "The backup is whole but for what the server itself has lost. Keep your older "
                "backups, which may hold these files. Staff find the remedies under Manage.\n"
                + "\n".join(f"{file}{_describe_owner(file.path)}" for file in lost)
            )


def _describe_owner(path: str) -> str:
    sent = Submission.objects.filter(path=path)
    for pk, team, slug in sent.values_list("pk", "team__name", "competition__slug"):
        return f" It is submission {pk} of “{team}”, in {slug}."
    handed = HandIn.objects.filter(path=path)
    for name, team, slug in handed.values_list("name", "team__name", "competition__slug"):
        return f" It is {name} of “{team}”, in {slug}."
    owner = Competition.objects.filter(folder=path.partition("/")[0])
    return "".join(f" It belongs to {slug}." for slug in owner.values_list("slug", flat=True))
