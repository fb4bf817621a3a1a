"""Programs: the Python packages that a competition's programs run with."""

from django.db import models

from competition.models.competitions import Competition
from competition.models.fields import StorableJSON


class Environment(models.Model):
    """A competition's list of packages. A changed list, or a retry, gets a new row.

    A competition that 0.2.0 stored has none, and its programs use the server's own Python.
    """

    competition = models.OneToOneField(Competition, models.CASCADE, related_name="+")
    requirements = models.JSONField()
    # Each installed package's version. The first build records them, and later builds reuse them.
    versions = models.JSONField(default=dict)
    # The latest build's progress from 0 to 1, its current step, and why it failed.
    progress = models.FloatField(default=0)
    step = models.CharField(max_length=200, blank=True)
    problems = models.JSONField(default=list, encoder=StorableJSON)
