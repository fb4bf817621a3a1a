"""The core: submissions, and their evaluation under each revision."""

from django.db import models

from competition.models.accounts import User
from competition.models.competitions import Competition, Revision
from competition.models.teams import Participant, Team
from competition.models.work import Work


class Timing(models.TextChoices):
    ON_TIME = "on_time"
    # It can earn points, and never ranks.
    LATE = "late"
    # It counts for nothing.
    PRACTICE = "practice"


class Submission(models.Model):
    """An uploaded file of predictions, or a program. Its scores are in `Evaluation`."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="submissions")
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="submissions")
    # The author's participant row, their team and the competition's edition at the upload.
    sender = models.ForeignKey(Participant, models.SET_NULL, null=True, related_name="+")
    sent_in = models.ForeignKey(Team, models.CASCADE, related_name="+")
    edition = models.PositiveIntegerField(default=0)
    taken_as = models.CharField(max_length=10, choices=Timing, default=Timing.ON_TIME)
    # An earlier version set `taken_as`, and today's rule would decide otherwise. The old value
    # stays.
    timing_kept = models.BooleanField(default=False)
    received_at = models.DateTimeField()
    path = models.CharField(max_length=200)
    file_name = models.CharField(max_length=255)
    size = models.PositiveBigIntegerField()
    sha256 = models.CharField(max_length=64)
    description = models.CharField(max_length=500, blank=True)
    validation_score = models.FloatField(null=True, blank=True)
    idempotency_key = models.CharField(max_length=200, blank=True)
    baseline = models.CharField(max_length=60, blank=True)
    # It used an attempt that staff granted, not a daily one.
    extra = models.BooleanField(default=False)
    selected = models.BooleanField(default=False)
    withdrawn = models.BooleanField(default=False)
    # When its own team withdrew it. It still counts at earlier checkpoints.
    taken_back_at = models.DateTimeField(null=True, blank=True)
    # A program that was deleted with its author's account. Its predictions stay.
    erased = models.BooleanField(default=False)

    # Derived by the ledger: the team that it counts for, and its `Timing` there. A late one never
    # ranks, and earns points only if it is also `in_late_window`.
    team = models.ForeignKey(Team, models.CASCADE, related_name="submissions", db_index=False)
    late = models.BooleanField(default=False)
    in_late_window = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(fields=["team", "received_at"]),
            models.Index(fields=["author", "idempotency_key"]),
        ]


class Evaluation(Work):
    """The public scoring of one submission under one revision."""

    submission = models.ForeignKey(
        Submission, models.CASCADE, related_name="evaluations", db_index=False
    )
    # Unindexed, so that SQLite looks up a team's evaluations by team and not by revision.
    revision = models.ForeignKey(
        Revision, models.CASCADE, related_name="evaluations", db_index=False
    )
    # Only the released score is stored: rounded, and under the Ladder possibly a repeat.
    public_score = models.FloatField(null=True)
    withheld = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["submission", "revision"], name="scored_once")
        ]
