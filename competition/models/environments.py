from django.db import models

from competition.models.competitions import Competition
from competition.models.fields import StorableJSON


class Environment(models.Model):
    """The packages of a competition's programs. Another list, or another try, gets a new row.

    A competition that 0.2.0 stored has none, and its programs use the server's own Python.
    """

    competition = models.OneToOneField(Competition, models.CASCADE, related_name="+")
    requirements = models.JSONField()
    # Every installed package with its version. The first build writes it, and later ones follow it.
    versions = models.JSONField(default=dict)
    # How far the latest build is, from 0 to 1, what it is doing, and why it failed.
    progress = models.FloatField(default=0)
    step = models.CharField(max_length=200, blank=True)
    problems = models.JSONField(default=list, encoder=StorableJSON)
