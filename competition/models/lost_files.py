"""The core: stored files that were found missing or damaged."""

from django.db import models

from competition.models.competitions import Competition


class LostFile(models.Model):
    """A stored file that could not be read. It counts as lost until an organizer restores it."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="lost_files")
    # The storage, as a data folder and a backup name it: files, inbox or vault.
    area = models.CharField(max_length=10)
    path = models.CharField(max_length=200)
    damaged = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["area", "path"], name="lost_once")]
