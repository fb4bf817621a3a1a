"""Use `resetlink`."""

from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser


# Takes the place of Django's command, which would leave the account's API tokens alive.
class Command(BaseCommand):
    help = __doc__
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", nargs="?", default="NAME")

    def handle(self, *, name: str, **options: Any) -> None:
        raise CommandError(f"Set a password with `shakeup-server resetlink {name}`.")
