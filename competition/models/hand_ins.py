"""Hand-ins: the reports and other files that teams upload for marking."""

from django.db import models

from competition.models.accounts import User
from competition.models.competitions import Competition
from competition.models.teams import Participant, Team


class HandIn(models.Model):
    """One version of a file that a competition asks for. A team's latest of each name counts."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="hand_ins")
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="hand_ins")
    # An organizer uploaded it for the team.
    by_staff = models.BooleanField(default=False)
    # These four are as in `Submission`.
    sender = models.ForeignKey(Participant, models.SET_NULL, null=True, related_name="+")
    sent_in = models.ForeignKey(Team, models.RESTRICT, related_name="+")
    edition = models.PositiveIntegerField(default=0)
    team = models.ForeignKey(Team, models.RESTRICT, related_name="hand_ins")
    received_at = models.DateTimeField()
    name = models.CharField(max_length=80)
    path = models.CharField(max_length=200)
    size = models.PositiveBigIntegerField()
    sha256 = models.CharField(max_length=64)
