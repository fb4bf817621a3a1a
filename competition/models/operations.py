"""Operations: heartbeats, sandbox probes, faults of outside services, and recently sent forms."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db import models


class HeartbeatQuerySet(models.QuerySet["Heartbeat"]):
    def alive(self, *, now: datetime) -> "HeartbeatQuerySet":
        return self.filter(seen_at__gt=now - timedelta(seconds=settings.LEASE_SECONDS))


class Heartbeat(models.Model):
    """When one of the server's processes was last known to run."""

    class Role(models.TextChoices):
        WEB = "web", "Web server"
        LIVE = "live", "Scoring workers"
        BULK = "bulk", "Workers for long jobs"
        RUNS = "runs", "Workers for programs"
        SWEEPER = "sweeper", "Sweeper"

    role = models.CharField(max_length=10, choices=Role)
    host = models.CharField(max_length=255)
    pid = models.PositiveIntegerField()
    seen_at = models.DateTimeField()
    # A web server has answered every upload that it received before this time.
    answered_until = models.DateTimeField(null=True)

    objects = HeartbeatQuerySet.as_manager()


class Runner(models.Model):
    """What the probe of the sandbox found on one machine."""

    host = models.CharField(max_length=255, primary_key=True)
    probed_at = models.DateTimeField()
    # Why it runs no programs, with the remedy. Empty if the sandbox works.
    problem = models.TextField(blank=True)
    python = models.CharField(max_length=40, blank=True)
    packages = models.JSONField(default=dict)
    # Whether it builds each competition's packages. Not if SHAKEUP_RUNNER_PYTHON names a Python.
    builds = models.BooleanField(default=False)


class ServiceFault(models.Model):
    """Why an outside service last failed. The row is deleted when the service works again."""

    class Service(models.TextChoices):
        CAMPUS = "campus", "Campus sign-in"
        MAIL = "mail", "Mail"

    service = models.CharField(max_length=10, choices=Service, primary_key=True)
    cause = models.TextField()
    at = models.DateTimeField()


class SentForm(models.Model):
    """A recently sent form and, once it is carried out, its response: see `http.repeated_forms`.

    `http.previews` also stores the contents of previews here.
    """

    key = models.CharField(max_length=64, primary_key=True)
    at = models.DateTimeField(db_index=True)
    answer = models.TextField(blank=True)
