from django.db import models


class Heartbeat(models.Model):
    """When a worker or the sweeper was last known to run."""

    name = models.CharField(max_length=200, unique=True)
    seen_at = models.DateTimeField()
