"""Grading: staff's decisions, each student's stored points, and the history of those."""

from django.db import models
from django.utils import timezone

from competition.models.accounts import User
from competition.models.competitions import Competition
from competition.models.fields import StorableJSON
from competition.models.roster import RosterEntry
from competition.models.teams import Participant, Team


class Decision(models.Model):
    """A decision of staff about a student or a team.

    Rows are only added. Of several with the same `kind` and `subject`, the last one counts.
    """

    class Kind(models.TextChoices):
        # For these two, `subject` is the id of a part of the scheme. The value is points or None
        # for a mark, and text for a comment.
        MARK = "mark"
        COMMENT = "comment"
        # Points, or None.
        OVERRIDE = "override"
        # A time in ISO 8601, or None.
        EXTENSION = "extension"
        # True or false. For a waiver, `subject` names the hold that is waived.
        DISQUALIFIED = "disqualified"
        WAIVER = "waiver"
        # A number of attempts for `team`. These add up, and move as the team's files do.
        ATTEMPTS = "attempts"

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="decisions")
    # The decision is for one of these: a participant, a roster entry (whichever account has it), or
    # a team.
    participant = models.ForeignKey(Participant, models.CASCADE, null=True, related_name="+")
    entry = models.ForeignKey(RosterEntry, models.CASCADE, null=True, related_name="+")
    team = models.ForeignKey(Team, models.CASCADE, null=True, related_name="+")
    kind = models.CharField(max_length=12, choices=Kind)
    subject = models.CharField(max_length=60, blank=True)
    value = models.JSONField(null=True)
    reason = models.TextField(blank=True)
    actor = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    edition = models.PositiveIntegerField()
    at = models.DateTimeField()


class Opening(models.Model):
    """Scores and counts from an earlier version, which overwrote the facts behind them.

    Like an opening balance, it is written once, by the upgrade.
    """

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="openings")
    participant = models.OneToOneField(
        Participant, models.CASCADE, null=True, related_name="opening"
    )
    # A team as it was `until` a merge or a member's leaving: its `id`, its `students`, and the
    # `scores` that its submissions showed under a `revision`. Checkpoints before that time use it.
    earlier_team = models.JSONField(null=True)
    # The grade of a team that was deleted with its files: its `work` under a `revision`, its name,
    # counts and lines on the boards. Without a participant, it affects only others' ranks. It has
    # `points` if a rescore had skipped it before the upgrade.
    deleted_team = models.JSONField(null=True)
    # How many submissions the participant had sent from an account that was deleted.
    own_submissions = models.PositiveIntegerField(default=0)
    # The ids of other teams' submissions that had used their attempts.
    seen = models.JSONField(default=list)


class PointsEdition(models.Model):
    """Whether a competition's `StoredPoints` are up to date, and their class-wide summary."""

    competition = models.OneToOneField(Competition, models.CASCADE, related_name="points_edition")
    # Incremented by every change that can affect points. The stored points are up to date while
    # `recorded` equals it.
    changes = models.PositiveBigIntegerField(default=1)
    recorded = models.PositiveBigIntegerField(default=0)
    # The competition's edition and the time, just before the facts were read.
    edition = models.PositiveIntegerField(default=0)
    read_at = models.DateTimeField(default=timezone.now)
    # The stored points were correct at least until this time.
    true_until = models.DateTimeField(default=timezone.now)
    # When they may next change without any write, as at a deadline.
    due_at = models.DateTimeField(null=True)
    # The `ChangeCause` of the write that made them stale, if a write did.
    cause = models.JSONField(null=True, encoder=StorableJSON)
    students = models.PositiveIntegerField(default=0)
    summary = models.JSONField(default=dict, encoder=StorableJSON)


class StoredPoints(models.Model):
    """A student's line of the gradebook, so that their own page need not grade the class."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="stored_points")
    # The student's key in the gradebook: see `core.reads.students`.
    student = models.CharField(max_length=30)
    line = models.JSONField(encoder=StorableJSON)
    # The student's last final points, and the causes of the writes that affected them since.
    was_final = models.BooleanField(default=False)
    final_points = models.FloatField(null=True)
    causes = models.JSONField(default=list, encoder=StorableJSON)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["competition", "student"], name="one_line_of_points")
        ]


class PointsChange(models.Model):
    """An entry in a student's history, made when their final points change."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="points_changes")
    # Empty means all students: earlier versions recorded a repair so, without `before` and `after`.
    student = models.CharField(max_length=30, blank=True)
    before = models.FloatField(null=True)
    after = models.FloatField(null=True)
    # Students read it, so it names no student and quotes no reason of staff.
    text = models.TextField()
    actor = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    # Shown in place of a missing actor.
    unnamed = models.CharField(max_length=30, default="a deleted account")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["competition", "student"])]
