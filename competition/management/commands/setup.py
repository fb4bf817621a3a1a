"""Bring the database up to date and print the set-up link, as `serve` does at its start."""

from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand

from competition.management import greeting, schema


class Command(BaseCommand):
    help = __doc__
    requires_system_checks = []

    def handle(self, **options: Any) -> None:
        schema.migrate()
        self.stdout.write(greeting.text(settings.PUBLIC_URL or "http://127.0.0.1:8000"))
