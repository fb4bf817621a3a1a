"""Courses: the roster, which lists a course's students and their invitation links."""

from django.db import models

from competition.models.accounts import User
from competition.models.competitions import Competition
from competition.models.courses import Course
from competition.models.fields import SecretField, new_token


class RosterEntry(models.Model):
    """One student of the class list, and their account once they have joined."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="roster")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="roster_entries")
    name = models.CharField(max_length=200)
    email = models.CharField(max_length=254, blank=True)
    student_id = models.CharField(max_length=100, blank=True)
    # Kept so that Canvas and Moodle can match the student when grades are imported there.
    canvas_id = models.CharField(max_length=100, blank=True)
    login = models.CharField(max_length=254, blank=True)
    section = models.CharField(max_length=200, blank=True)
    # The student's team in every competition that has no `RosterVersion`.
    team_name = models.CharField(max_length=200, blank=True)
    dropped = models.BooleanField(default=False)
    token = SecretField(unique=True, default=new_token)
    # The link that was used to join. It still leads `user`, and nobody else, to the course.
    spent_token = SecretField(blank=True, db_index=True)
    # When the link in `token` was mailed.
    mailed_at = models.DateTimeField(null=True)
    # When an organizer matched `user` to this entry. None if the account used the link.
    matched_at = models.DateTimeField(null=True)
    # The dropped entry that `user` had before. Staff's decisions for it apply to this one.
    replaces = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["course", "user"], name="one_entry_per_account")
        ]


class RosterVersion(models.Model):
    """The teams of an earlier class list, for a competition that later lists did not apply to."""

    competition = models.OneToOneField(Competition, models.CASCADE, related_name="roster_version")
    # By the id of each entry of that list: the team's name, or empty text.
    teams = models.JSONField(default=dict)


class KeptLink(models.Model):
    """A student's link from before a competition moved into the course. It still works."""

    entry = models.ForeignKey(RosterEntry, models.CASCADE, related_name="kept_links")
    token = SecretField(unique=True, default=new_token)
    spent = models.BooleanField(default=False)
