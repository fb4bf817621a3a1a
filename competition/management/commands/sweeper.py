"""Run the sweeper, which recovers lost work and starts reveals on time."""

from typing import Any

from django.core.management.base import BaseCommand

from competition.operations import sweeper


class Command(BaseCommand):
    help = __doc__
    requires_system_checks = []

    def handle(self, **options: Any) -> None:
        sweeper.run()
