from django.db import models

from competition.models.accounts import User
from competition.models.competitions import Competition
from competition.models.fields import new_token


class RosterEntry(models.Model):
    """One student of the class list, and the account that took their place, once there is one."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="roster")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="roster_entries")
    name = models.CharField(max_length=200)
    email = models.CharField(max_length=254, blank=True)
    student_id = models.CharField(max_length=100, blank=True)
    section = models.CharField(max_length=200, blank=True)
    team_name = models.CharField(max_length=200, blank=True)
    dropped = models.BooleanField(default=False)
    token = models.CharField(max_length=32, unique=True, default=new_token)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["competition", "user"], name="one_entry_per_account")
        ]
