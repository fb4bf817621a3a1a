"""Fail unless such a process on this machine has a recent heartbeat."""

from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.utils import timezone

from competition.models import Heartbeat
from competition.operations import heartbeats


class Command(BaseCommand):
    help = __doc__
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("role", choices=Heartbeat.Role.values)

    def handle(self, *, role: str, **options: Any) -> None:
        if not heartbeats.on_this_machine().alive(now=timezone.now()).filter(role=role).exists():
            raise CommandError(f"No {role} process on this machine has a recent heartbeat.")
