"""Create accounts, and print "NAME TOKEN" for each. An existing one gets a new token."""

from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import transaction

from competition.accounts.actions import accounts
from competition.errors import Refused
from competition.management.schema import migrate
from competition.models import User


class Command(BaseCommand):
    help = __doc__
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("names", nargs="+", metavar="NAME")
        parser.add_argument("--organizer", action="store_true", help="may create competitions")

    def handle(self, *, names: list[str], organizer: bool, **options: Any) -> None:
        migrate()
        try:
            with transaction.atomic():
                lines = [f"{name} {_token_for(name, organizer=organizer)}" for name in names]
        except Refused as error:
            raise CommandError(f"{error.detail} No account was created.") from error
        self.stdout.write("\n".join(lines))


def _token_for(name: str, *, organizer: bool) -> str:
    user = User.objects.filter(username=name).first() or accounts.create_user(name)
    if organizer:
        user.is_organizer = True
        user.save(update_fields=["is_organizer"])
    return accounts.create_token(user, name="adduser")[1]
