import logging
from typing import Any

from django.core.management.base import BaseCommand
from django.db import close_old_connections
from django.utils import timezone

from competition.operations import supervisor
from competition.worker import checkpoint, sweep

logger = logging.getLogger(__name__)
PAUSE_SECONDS = 1


class Command(BaseCommand):
    help = "Run the sweeper, which recovers lost work and starts reveals on time."
    requires_system_checks = []

    def handle(self, **options: Any) -> None:
        stopping = supervisor.stop_signal()
        sweep.resend_everything(now=timezone.now())
        while not stopping.is_set():
            try:
                close_old_connections()
                checkpoint.checkpoint()
                sweep.sweep(now=timezone.now())
            except Exception:
                logger.exception("A sweep failed; the next one follows.")
            stopping.wait(PAUSE_SECONDS)
