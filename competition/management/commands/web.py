from typing import Any

import waitress
from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser


class Command(BaseCommand):
    help = "Run the web server alone."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)

    def handle(self, *, host: str, port: int, **options: Any) -> None:
        from competition.config.wsgi import application

        waitress.serve(
            application,
            host=host,
            port=port,
            threads=4,
            connection_limit=2000,
            asyncore_use_poll=True,
            max_request_body_size=settings.MAX_TABLE_BYTES + settings.MEGABYTE,
        )
