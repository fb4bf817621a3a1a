"""What points rest on beyond the teams' files, and the points that were last worked out."""

from django.db import models
from django.utils import timezone

from competition.models.accounts import User
from competition.models.competitions import Competition
from competition.models.fields import StorableJSON
from competition.models.roster import RosterEntry
from competition.models.teams import Participant, Team


class Decision(models.Model):
    """What staff decided for a student. Rows are only added; the last on a subject holds."""

    class Kind(models.TextChoices):
        # The subject of these two is a part's id. The value is points or None, and text.
        MARK = "mark"
        COMMENT = "comment"
        # Points, or None.
        OVERRIDE = "override"
        # A time in ISO 8601, or None.
        EXTENSION = "extension"
        # True or false. A waiver's subject is a hold's: see `course.grading.holds`.
        DISQUALIFIED = "disqualified"
        WAIVER = "waiver"
        # A number of attempts for `team`. These add up, and move as the team's files do.
        ATTEMPTS = "attempts"

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="decisions")
    # One of these three: the student, a line of the roster whoever has it, or a team.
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
    """What an earlier version kept of a history that it overwrote. Only the upgrade writes it."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="openings")
    participant = models.OneToOneField(
        Participant, models.CASCADE, null=True, related_name="opening"
    )
    # A team as it was `until` a merge or a leaver: its `id`, its `students`, and the `scores` that
    # its submissions showed under a `revision`. Earlier checkpoints go by it.
    earlier_team = models.JSONField(null=True)
    # The grade of a team that was deleted with its files: its `work` under a `revision`, its name,
    # counts and lines on the boards. Without a participant, it counts for others' ranks alone.
    # It has `points` if a rescore had passed it by before the upgrade.
    deleted_team = models.JSONField(null=True)
    # How many submissions the participant had sent from an account that was deleted.
    own_submissions = models.PositiveIntegerField(default=0)
    # The ids of other teams' submissions that had used their attempts.
    seen = models.JSONField(default=list)


class PointsEdition(models.Model):
    """Whether a competition's `StoredPoints` are up to date, and what they have in common."""

    competition = models.OneToOneField(Competition, models.CASCADE, related_name="points_edition")
    # Raised by whatever can bear on points. The rows are fresh while `recorded` equals it.
    changes = models.PositiveBigIntegerField(default=1)
    recorded = models.PositiveBigIntegerField(default=0)
    # The competition's edition and the time, before the facts were read.
    edition = models.PositiveIntegerField(default=0)
    read_at = models.DateTimeField(default=timezone.now)
    # The rows have been true until this time at least.
    true_until = models.DateTimeField(default=timezone.now)
    # When the clock alone may change them.
    due_at = models.DateTimeField(null=True)
    # The write that has made them stale, if one has: an `actions.points.ChangeCause`.
    cause = models.JSONField(null=True, encoder=StorableJSON)
    students = models.PositiveIntegerField(default=0)
    summary = models.JSONField(default=dict, encoder=StorableJSON)


class StoredPoints(models.Model):
    """A student's line of the gradebook, so that their own page need not grade the class."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="stored_points")
    # What they go by in the gradebook: see `course.students.keys`.
    student = models.CharField(max_length=30)
    line = models.JSONField(encoder=StorableJSON)
    # Their points when they were last final, and the writes that have borne on them since.
    was_final = models.BooleanField(default=False)
    final_points = models.FloatField(null=True)
    causes = models.JSONField(default=list, encoder=StorableJSON)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["competition", "student"], name="one_line_of_points")
        ]


class PointsChange(models.Model):
    """A line in a student's history: their final points have changed."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="points_changes")
    # Empty for everybody, as earlier versions recorded a repair. Their rows have no points either.
    student = models.CharField(max_length=30, blank=True)
    before = models.FloatField(null=True)
    after = models.FloatField(null=True)
    # It names no student, and gives no reason: students read it.
    text = models.TextField()
    actor = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    # What stands in place of a missing actor.
    unnamed = models.CharField(max_length=30, default="a deleted account")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["competition", "student"])]
