"""The sweeper's process."""

import logging

from django.db import close_old_connections
from django.utils import timezone

from competition.core.jobs import sweep, wal_checkpoint
from competition.models import Heartbeat
from competition.operations import heartbeats, supervisor

logger = logging.getLogger(__name__)
PAUSE_SECONDS = 1


def run() -> None:
    """Sweep until a signal ends the process."""
    stopping = supervisor.stop_signal()
    heartbeats.start(Heartbeat.Role.SWEEPER)
    starting = True
    while not stopping.is_set():
        try:
            close_old_connections()
            wal_checkpoint.checkpoint()
            if starting:
                sweep.resend_everything(now=timezone.now())
                starting = False
            sweep.sweep(now=timezone.now())
        except Exception:
            logger.exception("A sweep failed; the next one follows.")
        stopping.wait(PAUSE_SECONDS)
