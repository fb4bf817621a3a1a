"""Register Canvas, Moodle or another LTI 1.3 platform. A known one gains the deployment."""

from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from competition.errors import Refused
from competition.lti.actions import platforms
from competition.management.schema import migrate
from competition.models.lti import Platform


class Command(BaseCommand):
    help = __doc__
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("issuer", metavar="ISSUER")
        parser.add_argument("--client-id", required=True, metavar="ID")
        parser.add_argument("--deployment-id", required=True, action="append", metavar="ID")
        for name in ("auth", "token", "jwks"):
            parser.add_argument(f"--{name}-url", required=True, metavar="URL")
        parser.add_argument(
            "--host", action="append", default=[], help="another host that its services are on"
        )

    def handle(self, *, issuer: str, client_id: str, **options: Any) -> None:
        migrate()
        names = {"issuer": issuer, "client_id": client_id}
        platform = Platform.objects.filter(**names).first() or Platform(**names)
        platform.deployment_ids += options["deployment_id"]
        platform.hosts += options["host"]
        for field in ("auth_url", "token_url", "jwks_url"):
            setattr(platform, field, options[field])
        try:
            platforms.save(platform)
        except Refused as error:
            raise CommandError(error.detail) from error
        self.stdout.write(f"{issuer} is registered.")
