"""The core: participants, their teams, and the moves between teams.

Fields that are marked as derived are computed from `Move` rows and staff's decisions. Only the
ledger (`core.actions.ledger`) writes them.
"""

from typing import ClassVar

from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone

from competition.models.accounts import User
from competition.models.competitions import Competition
from competition.models.courses import Course, Role
from competition.models.fields import SecretField, new_token
from competition.models.roster import RosterEntry


class PresentTeams(models.Manager["Team"]):
    def get_queryset(self) -> "models.QuerySet[Team]":
        return super().get_queryset().filter(retired=False)


class Team(models.Model):
    """Teams are never deleted. One without students or files is retired: only `every` finds it."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="teams")
    name = models.CharField(max_length=60)
    # The staff share one team, which holds the baselines and never ranks.
    is_staff = models.BooleanField(default=False)
    # A team without students, for the files of dropped students whose team continues without them.
    is_spare = models.BooleanField(default=False)
    # The roster's name for this team. Empty for one that students chose.
    roster_name = models.CharField(max_length=200, blank=True)

    # Derived.
    retired = models.BooleanField(default=False)
    disqualified = models.BooleanField(default=False)
    granted = models.PositiveIntegerField(default=0)
    extended_until = models.DateTimeField(null=True)
    # The last merge of any of its students: see `core.rules.attempts`.
    merged_at = models.DateTimeField(null=True)
    # Other teams' submissions whose scores a member saw there. They use this team's attempts too.
    seen_elsewhere = models.JSONField(default=list)
    # The competition's edition in which its students or its files last changed.
    changed_in = models.PositiveIntegerField(default=0)

    objects: ClassVar[PresentTeams] = PresentTeams()
    every: ClassVar["models.Manager[Team]"] = models.Manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                Lower("name"),
                "competition",
                condition=models.Q(retired=False),
                name="one_team_per_name",
            ),
            models.UniqueConstraint(
                fields=["competition"], condition=models.Q(is_staff=True), name="one_staff_team"
            ),
        ]


class Participant(models.Model):
    """A person's membership in a competition. A student's row outlives even their account."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="participants")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="participants")
    # Set when the account is deleted: the roster entry that this row still belongs to.
    entry = models.ForeignKey(RosterEntry, models.SET_NULL, null=True, related_name="participants")
    role = models.PositiveSmallIntegerField(choices=Role, default=Role.PARTICIPANT)
    joined_at = models.DateTimeField(default=timezone.now)

    # Derived, for a student. `active` is false while they are dropped.
    team = models.ForeignKey(Team, models.CASCADE, related_name="participants")
    active = models.BooleanField(default=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["competition", "user"], name="one_team_per_person")
        ]


class Move(models.Model):
    """A change of a student's team or status, replayed by `core.rules.placement`. Never edited."""

    class Kind(models.TextChoices):
        JOINED = "joined"
        MERGED = "merged"
        LEFT = "left"
        # A roster assigned this team or, if `team` is None, left the choice to the student.
        LISTED = "listed"
        DROPPED = "dropped"
        RESTORED = "restored"
        TO_STAFF = "to_staff"
        FROM_STAFF = "from_staff"
        # Staff found that the account is not the roster's student.
        UNMATCHED = "unmatched"

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="moves")
    participant = models.ForeignKey(Participant, models.CASCADE, related_name="moves")
    kind = models.CharField(max_length=10, choices=Kind)
    team = models.ForeignKey(Team, models.CASCADE, null=True, related_name="moves")
    edition = models.PositiveIntegerField()
    at = models.DateTimeField()


class TeamInvitation(models.Model):
    """The host team asks the guest team to merge into it."""

    host = models.ForeignKey(Team, models.CASCADE, related_name="invitations_sent")
    guest = models.ForeignKey(Team, models.CASCADE, related_name="invitations_received")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["host", "guest"], name="one_invitation")]


class StaffInvitation(models.Model):
    course = models.ForeignKey(Course, models.CASCADE, related_name="staff_invitations")
    role = models.PositiveSmallIntegerField(choices=Role)
    token = SecretField(unique=True, default=new_token)
    created_at = models.DateTimeField(default=timezone.now)
