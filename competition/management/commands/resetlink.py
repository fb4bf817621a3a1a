"""Print a single-use link that sets an account's password."""

from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.urls import reverse

from competition.accounts.actions import passwords
from competition.models import User


class Command(BaseCommand):
    help = __doc__

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")

    def handle(self, *, name: str, **options: Any) -> None:
        user = User.objects.filter(username__iexact=name).first()
        if user is None:
            raise CommandError(f"There is no account named {name}.")
        path = reverse("reset_password", args=[passwords.token_from_operator(user)])
        self.stdout.write(settings.PUBLIC_URL + path)
