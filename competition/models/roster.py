from django.db import models

from competition.models.accounts import User
from competition.models.competitions import Competition
from competition.models.courses import Course
from competition.models.fields import SecretField, new_token


class RosterEntry(models.Model):
    """One student of the class list, and the account that took their place, once there is one."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="roster")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="roster_entries")
    name = models.CharField(max_length=200)
    email = models.CharField(max_length=254, blank=True)
    student_id = models.CharField(max_length=100, blank=True)
    # Kept so that Canvas and Moodle know the student again when the grades go back.
    canvas_id = models.CharField(max_length=100, blank=True)
    login = models.CharField(max_length=254, blank=True)
    section = models.CharField(max_length=200, blank=True)
    # In every competition that has no `RosterVersion`.
    team_name = models.CharField(max_length=200, blank=True)
    dropped = models.BooleanField(default=False)
    token = SecretField(unique=True, default=new_token)
    # The link that was spent. It still leads `user`, and nobody else, to the course.
    spent_token = SecretField(blank=True, db_index=True)
    # When the link in `token` was mailed.
    mailed_at = models.DateTimeField(null=True)
    # When an organizer said that `user` is this student. None if the account used the link.
    matched_at = models.DateTimeField(null=True)
    # The dropped line that `user` had before. What staff decided for it holds for this one.
    replaces = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["course", "user"], name="one_entry_per_account")
        ]


class RosterVersion(models.Model):
    """The teams of an earlier class list, for a competition that later ones did not apply to."""

    competition = models.OneToOneField(Competition, models.CASCADE, related_name="roster_version")
    # The team's name or an empty cell, by the id of each entry that there was.
    teams = models.JSONField(default=dict)


class KeptLink(models.Model):
    """A student's link from a competition that was moved into the course. It works like theirs."""

    entry = models.ForeignKey(RosterEntry, models.CASCADE, related_name="kept_links")
    token = SecretField(unique=True, default=new_token)
    spent = models.BooleanField(default=False)
