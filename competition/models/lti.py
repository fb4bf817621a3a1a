"""LTI 1.3: learning platforms such as Canvas and Moodle, and the data exchanged with them."""

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from django.db import models
from django.utils import timezone

from competition.models.accounts import User
from competition.models.competitions import Competition
from competition.models.courses import Course, Role, StaffMember
from competition.models.fields import SecretField, StorableJSON, new_token
from competition.models.roster import RosterEntry


def new_private_key() -> str:
    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    return key.private_bytes(*form, serialization.NoEncryption()).decode()


class SigningKey(models.Model):
    """A key with which this server signs its messages to platforms."""

    private_key = SecretField(default=new_private_key)
    created_at = models.DateTimeField(default=timezone.now)
    retired_at = models.DateTimeField(null=True)


class Platform(models.Model):
    issuer = models.CharField(max_length=255)
    client_id = models.CharField(max_length=255)
    deployment_ids = models.JSONField(default=list, blank=True)
    auth_url = models.CharField(max_length=500)
    token_url = models.CharField(max_length=500)
    jwks_url = models.CharField(max_length=500)
    # Further hosts that its services may be on, besides those of the URLs above.
    hosts = models.JSONField(default=list, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["issuer", "client_id"], name="one_platform_per_client")
        ]


class RegistrationLink(models.Model):
    """Lets one platform register itself."""

    token = SecretField(unique=True, default=new_token)
    created_at = models.DateTimeField(default=timezone.now)


class PlatformIdentity(models.Model):
    """An account's user id on a platform. A launch finds the account by this alone."""

    issuer = models.CharField(max_length=255)
    subject = models.CharField(max_length=255)
    user = models.ForeignKey(User, models.CASCADE, related_name="platform_identities")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["issuer", "subject"], name="one_account_per_subject"),
            models.UniqueConstraint(fields=["issuer", "user"], name="one_subject_per_account"),
        ]


class PlatformLaunch(models.Model):
    """A verified launch. While the row exists, its nonce cannot be used again."""

    nonce = models.CharField(max_length=64, unique=True)
    platform = models.ForeignKey(Platform, models.CASCADE, related_name="launches")
    # The digest of a cookie of the browser that began it.
    browser = models.CharField(max_length=64)
    message = models.JSONField(encoder=StorableJSON)
    signed_in = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)


class CourseLink(models.Model):
    """The link between a course here and a course (a “context”) on a platform."""

    course = models.OneToOneField(Course, models.CASCADE, related_name="link")
    platform = models.ForeignKey(Platform, models.CASCADE, related_name="links")
    context_id = models.CharField(max_length=255)
    title = models.CharField(max_length=200)
    members_url = models.TextField(blank=True)
    line_items_url = models.TextField(blank=True)
    # The platform's last complete list of members.
    members = models.JSONField(default=list, encoder=StorableJSON)
    members_read_at = models.DateTimeField(null=True)
    # The user ids that this list calls learners, though they launch as staff.
    staff_among_learners = models.JSONField(default=list)
    # The organizer has yet to decide on the list's changes to the roster.
    roster_waits = models.BooleanField(default=False)
    roster_problem = models.TextField(blank=True)
    roster_due_at = models.DateTimeField(default=timezone.now)
    sends_automatically = models.BooleanField(default=False)
    # The sum of its competitions' `PointsEdition.changes` when the last round of sending began.
    changes_seen = models.PositiveBigIntegerField(default=0)
    grades_due_at = models.DateTimeField(default=timezone.now)
    # The platform has asked for no requests until this time.
    paused_until = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["platform", "context_id"], name="one_link_per_context")
        ]


class LinkedStudent(models.Model):
    """The platform's user id for a roster entry, whether or not the student has an account."""

    link = models.ForeignKey(CourseLink, models.CASCADE, related_name="students")
    entry = models.OneToOneField(RosterEntry, models.CASCADE, related_name="linked")
    subject = models.CharField(max_length=255)
    missing_since = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["link", "subject"], name="one_entry_per_subject")
        ]


class Appointment(models.Model):
    """A staff role that came from a launch, and that the platform can therefore take back."""

    link = models.ForeignKey(CourseLink, models.CASCADE, related_name="appointments")
    member = models.OneToOneField(StaffMember, models.CASCADE, related_name="+")
    subject = models.CharField(max_length=255)
    role = models.PositiveSmallIntegerField(choices=Role)
    # The role that they had here before, which the platform cannot take away.
    own_role = models.PositiveSmallIntegerField(choices=Role, default=Role.VISITOR)
    missing_since = models.DateTimeField(null=True)


class LineItem(models.Model):
    """A column of the platform's gradebook."""

    # None for a sent checkpoint whose course has been unlinked since.
    link = models.ForeignKey(CourseLink, models.CASCADE, null=True, related_name="line_items")
    competition = models.ForeignKey(Competition, models.CASCADE, related_name="line_items")
    # 0 for the final points, and otherwise which of the scheme's checkpoints, counted from 1.
    checkpoint = models.PositiveSmallIntegerField(default=0)
    # That checkpoint's time when it was sent. A changed scheme may give its number to another.
    checkpoint_at = models.DateTimeField(null=True)
    url = models.TextField(blank=True)
    # The organizer has released the column. From then on every change is sent.
    released = models.BooleanField(default=False)
    # The title, deadline and maximum that were last sent to the platform.
    described = models.JSONField(default=dict)
    problem = models.TextField(blank=True)
    due_at = models.DateTimeField(default=timezone.now)
    # Consecutive rounds of sending in which the platform was busy and accepted nothing.
    busy_rounds = models.PositiveIntegerField(default=0)
    # As last seen on the platform: the maximum, whether grades can be read, and whether it is
    # deleted.
    maximum = models.FloatField(null=True)
    shows_results = models.BooleanField(default=True)
    gone = models.BooleanField(default=False)
    # Duplicate columns on the platform, by URL: each one's `label` and count of `grades`.
    twins = models.JSONField(default=dict, encoder=StorableJSON)
    # An organizer has allowed changing the maximum, even if the column holds grades.
    may_rescale = models.BooleanField(default=False)
    # While the maximum is being changed: the user ids that had a grade.
    graded_before_rescale = models.JSONField(null=True, encoder=StorableJSON)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["competition", "checkpoint"], name="one_line_item")
        ]


class Delivery(models.Model):
    """The points that the platform should have for one student, and whether it has them."""

    class State(models.TextChoices):
        """In the order in which pages list them."""

        # The platform's grade is not Shakeup's, and stays until an organizer replaces it.
        EDITED = "edited", "edited there"
        FAILED = "failed", "refused"
        # The platform has scaled or capped what it was sent.
        DIFFERS = "differs", "different there"
        # There is nothing to send.
        HELD = "held", "held"
        WAITING = "waiting", "waiting"
        # The platform took the points, and they have not been read back.
        UNCHECKED = "unchecked", "not confirmed"
        SENT = "sent", "sent"

    line_item = models.ForeignKey(LineItem, models.CASCADE, related_name="deliveries")
    entry = models.ForeignKey(RosterEntry, models.CASCADE, related_name="deliveries")
    subject = models.CharField(max_length=255, blank=True)
    # None while the student has no final points.
    points = models.FloatField(null=True)
    possible = models.FloatField()
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    tries = models.PositiveIntegerField(default=0)
    problem = models.TextField(blank=True)
    sent_points = models.FloatField(null=True)
    sent_possible = models.FloatField(null=True)
    sent_at = models.DateTimeField(null=True)
    # The grade that the platform last showed, and whether an organizer has said to replace it.
    found_points = models.FloatField(null=True)
    found_possible = models.FloatField(null=True)
    may_replace = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["line_item", "entry"], name="one_delivery")]
