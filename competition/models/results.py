"""The core: the lines of both boards, and all that exists only after the reveal."""

from django.db import models

from competition.models.competitions import Revision
from competition.models.fields import StorableJSON
from competition.models.submissions import Submission
from competition.models.teams import Team


class Placing(models.Model):
    """A team's line on a board. Boards sort by `sort_key`, then `received_at`."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="+")
    submission = models.ForeignKey(Submission, models.CASCADE, related_name="+")
    score = models.FloatField()
    sort_key = models.FloatField()
    received_at = models.DateTimeField()
    entries = models.PositiveIntegerField()

    class Meta:
        abstract = True


class Standing(Placing):
    """A line of the public board. `core.actions.standings` keeps it up to date."""

    revision = models.ForeignKey(Revision, models.CASCADE, related_name="standings")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["revision", "team"], name="one_standing")]
        indexes = [models.Index(fields=["revision", "sort_key", "received_at", "submission"])]


class Reveal(models.Model):
    """The reveal of one revision. No private score can be stored until this row exists."""

    revision = models.OneToOneField(Revision, models.CASCADE, related_name="reveal")
    solution_path = models.CharField(max_length=200)
    # Incremented whenever the private board is published again after a repair.
    edition = models.PositiveIntegerField(default=0)


class PrivateScore(models.Model):
    reveal = models.ForeignKey(Reveal, models.CASCADE, related_name="scores", db_index=False)
    submission = models.ForeignKey(
        Submission, models.CASCADE, related_name="private_scores", db_index=False
    )
    score = models.FloatField()
    # The submission's own public score, also where the Ladder withheld it.
    public_score = models.FloatField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["submission", "reveal"], name="one_private_score")
        ]


class Result(Placing):
    """A line of the private board. The debrief job fills in the intervals later."""

    reveal = models.ForeignKey(Reveal, models.CASCADE, related_name="results")
    public_rank = models.PositiveIntegerField()
    public_score = models.FloatField()
    score_low = models.FloatField(null=True)
    score_high = models.FloatField(null=True)
    rank_low = models.PositiveIntegerField(null=True)
    rank_high = models.PositiveIntegerField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["reveal", "team"], name="one_result")]
        indexes = [models.Index(fields=["reveal", "sort_key", "received_at", "submission"])]


class Debrief(models.Model):
    """The statistics and the charts of one edition of the private board."""

    reveal = models.OneToOneField(Reveal, models.CASCADE, related_name="debrief")
    # They name no team. Null in a debrief from 0.2.0 or earlier.
    statistics = models.JSONField(null=True, encoder=StorableJSON)
    # What the pages show. Null until the charts are first drawn.
    data = models.JSONField(null=True, encoder=StorableJSON)
