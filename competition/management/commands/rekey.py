"""Move a stopped server's links and two-factor secrets to its new secret key."""

from getpass import getpass
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from competition.management import data_folder, schema
from competition.models.encryption import WrongKey
from competition.operations import secret_key


class Command(BaseCommand):
    help = __doc__
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--lost",
            action="store_true",
            help="without the old key: replace invitation links, and turn two-factor sign-in off",
        )

    def handle(self, *, lost: bool, **options: Any) -> None:
        with data_folder.locked():
            schema.migrate(any_key=True)
            if lost:
                self._reset_unreadable()
            else:
                self._reencrypt()
        self.stdout.write("The database fits the secret key. Start the server.")

    def _reencrypt(self) -> None:
        try:
            secret_key.reencrypt(getpass("The old secret key: ").strip())
        except (WrongKey, EOFError):
            raise CommandError("That is not the old key. Nothing was changed.") from None

    def _reset_unreadable(self) -> None:
        if people := secret_key.reset_unreadable():
            self.stdout.write(f"Two-factor sign-in is now off for: {', '.join(people)}.")
        self.stdout.write("Invitation links made under the lost key are replaced. Send them again.")
