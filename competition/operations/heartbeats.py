"""Heartbeats: each process regularly records in the database that it is running."""

import os
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

import psutil
from django.conf import settings
from django.db import Error, close_old_connections
from django.utils import timezone

from competition.models import Heartbeat
from competition.models.operations import HeartbeatQuerySet


def on_this_machine() -> HeartbeatQuerySet:
    return Heartbeat.objects.filter(host=socket.gethostname())


def _remove_predecessors(role: str) -> None:
    """Remove the beats of processes that have ended, since the number of workers is read here."""
    beats = on_this_machine().filter(role=role)
    if ended := [beat.pk for beat in beats if not psutil.pid_exists(beat.pid)]:
        beats.filter(pk__in=ended).delete()


def start(role: str, *, answered_until: Callable[[], datetime] | None = None) -> None:
    """Start a thread that beats until the process ends. A reveal waits for web servers' beats."""
    pause = min(settings.LEASE_SECONDS / 4, 2 if answered_until else 5)

    identity = {"role": role, "host": socket.gethostname(), "pid": os.getpid()}
    has_tried = threading.Event()

    def beat() -> None:
        while True:
            values = {
                "seen_at": timezone.now(),
                "answered_until": answered_until and answered_until(),
            }
            with suppress(Error):
                close_old_connections()
                if not Heartbeat.objects.filter(**identity).update(**values):
                    _remove_predecessors(role)
                    Heartbeat.objects.create(**identity, **values)
            has_tried.set()
            time.sleep(pause)

    threading.Thread(target=beat, daemon=True).start()
    if answered_until:
        has_tried.wait()  # The reveal must know of a web process before that takes an upload.
