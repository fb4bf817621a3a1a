"""The core: background work. Rows are the record, and broker messages only point to them."""

from django.db import models
from django.utils import timezone

from competition.models.accounts import User
from competition.models.competitions import Competition
from competition.models.fields import StorableJSON


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    REJECTED = "rejected"  # The input is at fault.
    FAILED = "failed"  # The server is at fault.
    CRASHED = "crashed"  # A program failed on the hidden rows, which uses an attempt.


WAITING = (Status.QUEUED, Status.RUNNING)


class Cause(models.TextChoices):
    """Why work has failed, for code to test. `problems` is only for people to read."""

    LOST_FILE = "lost_file"
    NOT_RUN = "not_run"  # Staff set the program aside while none could be run.
    STARVED = "starved"  # The machine was too busy or out of memory each time.
    GAVE_UP = "gave_up"


class Work(models.Model):
    """The state of a task whose result is stored exactly once: see `core.jobs.leases`."""

    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    # Incremented by every claim. A worker may write only while this is the number that it claimed.
    attempt = models.PositiveIntegerField(default=0)
    # How often a worker died or failed on it.
    deaths = models.PositiveSmallIntegerField(default=0)
    # Queued: when to send its message again. Running: when the lease ends. Otherwise empty.
    due_at = models.DateTimeField(null=True, db_index=True)
    problems = models.JSONField(default=list, encoder=StorableJSON)
    # Empty unless the work has failed.
    cause = models.CharField(max_length=20, choices=Cause, blank=True, default="")
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        abstract = True


class Job(Work):
    """Background work other than scoring one submission."""

    class Kind(models.TextChoices):
        PREPARE = "prepare"
        GATE = "gate"
        PACK = "pack"
        CHECK = "check"
        RESCORE = "rescore"
        REVEAL = "reveal"
        PRIVATE_SCORES = "private_scores"
        DEBRIEF = "debrief"
        CHARTS = "charts"
        INVITE = "invite"
        PURGE = "purge"
        MEMBERS = "members"
        GRADES = "grades"
        RUN = "run"
        TRIAL = "trial"
        POINTS = "points"
        UPGRADE = "upgrade"

    kind = models.CharField(max_length=20, choices=Kind)
    competition = models.ForeignKey(Competition, models.CASCADE, null=True, related_name="jobs")
    requested_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    payload = models.JSONField(default=dict)
    progress = models.FloatField(default=0)
    # What the organizer must answer before a rejected job can be done: a `Question`.
    question = models.JSONField(null=True, encoder=StorableJSON)
    # For a run: the team whose turn it takes, its submission, and the output that may be shown.
    team = models.ForeignKey("Team", models.SET_NULL, null=True, related_name="+")
    submission = models.OneToOneField("Submission", models.CASCADE, null=True, related_name="run")
    output = models.TextField(blank=True)

    @property
    def subject(self) -> Competition:
        """The competition, which every kind of job but a purge has."""
        assert self.competition is not None
        return self.competition


# A trial is a check of a kind of submission that has to be run.
RUN_JOBS = (Job.Kind.RUN, Job.Kind.TRIAL)
CHECK_JOBS = (Job.Kind.CHECK, Job.Kind.TRIAL)
