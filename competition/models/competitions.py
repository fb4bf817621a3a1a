"""The core: a competition with its settings, split, revisions, files and audit log."""

from functools import cached_property
from zoneinfo import ZoneInfo

from django.core.validators import BaseValidator, MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone
from pydantic import TypeAdapter

from competition.errors import Conflict
from competition.models import hand_in_names, package_list
from competition.models.accounts import User
from competition.models.courses import Course
from competition.models.fields import (
    StorableJSON,
    new_folder,
    new_join_code,
    time_zones,
    validate_time_zone,
)
from competition.models.settings import Fixed, setting
from scoring import metrics
from scoring.splitting.report import Report
from scoring.splitting.sources.outline import Outline
from scoring.tables.errors import InvalidFile
from scoring.tasks.disclosure import withhold_by_totals
from scoring.tasks.task import Task

_REPORT, _OUTLINE = TypeAdapter(Report), TypeAdapter(Outline)


class Phase(models.TextChoices):
    """The stage of set-up. After the launch, times decide: see `core.rules.schedule`."""

    PREPARING = "preparing"
    INVALID = "invalid"
    DRAFT = "draft"
    LAUNCHED = "launched"
    # Nobody can reach it, and a worker is about to remove its rows and files.
    DELETED = "deleted"


class Takes(models.TextChoices):
    PREDICTIONS = "predictions", "A file of predictions"
    CODE = "code", "A program"


def _range_from_one(most: int) -> list[BaseValidator]:
    return [MinValueValidator(1), MaxValueValidator(most)]


class Competition(models.Model):
    slug = models.SlugField(
        "short name",
        unique=True,
        error_messages={"unique": "Another competition already has this short name."},
    )
    course = models.ForeignKey(Course, models.PROTECT, blank=True, related_name="competitions")
    folder = models.CharField(max_length=24, unique=True, default=new_folder)
    phase = models.CharField(max_length=10, choices=Phase, default=Phase.PREPARING)
    problems = models.JSONField(default=list, blank=True, encoder=StorableJSON)
    revision = models.ForeignKey(
        "Revision", models.SET_NULL, null=True, blank=True, related_name="+"
    )
    simulated = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    launched_at = models.DateTimeField(null=True, blank=True)
    # When an organizer released a held reveal, which switches `hold_reveal` off.
    reveal_released_at = models.DateTimeField(null=True, blank=True)
    revealed_at = models.DateTimeField(null=True, blank=True)
    join_code = models.CharField(max_length=10, unique=True, default=new_join_code)
    grading = models.JSONField(default=dict, blank=True)
    # A counter that each ledger write increments. It orders moves, decisions and files.
    edition = models.PositiveIntegerField(default=0)

    title = setting(models.CharField(max_length=120), "Title")
    overview = setting(
        models.TextField(blank=True, max_length=100_000),
        "Overview",
        "Markdown, with tables, code and $formulas$.",
    )
    rules = setting(
        models.TextField(blank=True, max_length=100_000),
        "Your own rules",
        "The limit, the finals and the deadline are stated for you.",
    )
    opens_at = setting(
        models.DateTimeField(null=True, blank=True),
        "Opens",
        "Leave it empty to open at launch.",
        fixed=Fixed.AT_OPENING,
    )
    closes_at = setting(models.DateTimeField(), "Deadline", fixed=Fixed.AT_REVEAL)
    late_until = setting(
        models.DateTimeField(null=True, blank=True),
        "Late files until",
        "They can earn points, but never rank. The reveal waits for them.",
        fixed=Fixed.AT_REVEAL,
    )
    late_penalty = setting(
        models.FloatField(
            null=True, blank=True, validators=[MinValueValidator(0), MaxValueValidator(10_000)]
        ),
        "Points off for a late file",
        "A team gets the better of its on-time points and its late points less this.",
        fixed=Fixed.AT_REVEAL,
    )
    hand_in_files = setting(
        models.TextField(blank=True, max_length=1_000, validators=[hand_in_names.validate]),
        "Files to hand in",
        "Such as report.pdf and code.zip, one name a line. Leave it empty to ask for none.",
    )
    hand_in_until = setting(
        models.DateTimeField(null=True, blank=True),
        "Hand-ins are due",
        "Leave it empty for each team's deadline. It may lie after the reveal.",
    )
    time_zone = setting(
        models.CharField(max_length=64, default="UTC", validators=[validate_time_zone]),
        "Time zone",
        options=time_zones,
    )
    takes = setting(
        models.CharField(max_length=12, choices=Takes, default=Takes.PREDICTIONS),
        "Students submit",
        "A program is run on the server, and the test rows are never released.",
        fixed=Fixed.AT_LAUNCH,
    )
    run_seconds = setting(
        models.PositiveIntegerField(default=300, validators=_range_from_one(6 * 3600)),
        "Seconds for a program",
        "Processor time, so a busy server takes none of it.",
    )
    run_memory_mb = setting(
        models.PositiveIntegerField(default=2048, validators=_range_from_one(1_000_000)),
        "Memory for a program, in MB",
    )
    packages = setting(
        models.TextField(
            blank=True,
            default=package_list.DEFAULT,
            max_length=10_000,
            validators=[package_list.validate],
        ),
        "Packages for programs",
        "Names, with versions if you like: xgboost, lightgbm==4.6.0. "
        "NumPy, pandas, pyarrow, IPython and scoring are always there.",
        fixed=Fixed.AT_LAUNCH,
    )
    daily_limit = setting(
        models.PositiveIntegerField(default=5, validators=_range_from_one(100_000)),
        "Submissions a day",
    )
    max_finals = setting(
        models.PositiveSmallIntegerField(default=2, validators=_range_from_one(10)),
        "Finals for each team",
        fixed=Fixed.AT_REVEAL,
    )
    max_team_size = setting(
        models.PositiveSmallIntegerField(default=1, validators=_range_from_one(100)), "Largest team"
    )
    team_deadline = setting(
        models.DateTimeField(null=True, blank=True), "Teams are final from", fixed=Fixed.AT_REVEAL
    )
    hold_reveal = setting(
        models.BooleanField(default=False),
        "Hold the reveal until I press a button in class",
        fixed=Fixed.AT_REVEAL,
    )
    ladder = setting(
        models.BooleanField(default=False),
        "Use the Ladder",
        "A team's public score moves only on a clear improvement, so it is harder to tune against.",
        fixed=Fixed.AT_LAUNCH,
    )
    is_public = setting(
        models.BooleanField(default=False),
        "Public",
        "Anyone can see the boards, and join without a code.",
    )
    show_points = setting(
        models.BooleanField(default=False),
        "Show students their points",
        "Each sees their own, with the reasons and the comments on marks.",
    )
    roster_only = setting(models.BooleanField(default=False), "Admit only students on the roster")
    teams_fixed = setting(models.BooleanField(default=False), "The roster sets the teams")
    keep_teams = setting(
        models.BooleanField(default=False),
        "Carry over the teams that students formed",
        "Whoever joins is put with their teammates from the course's previous competition.",
    )

    @property
    def takes_programs(self) -> bool:
        return self.takes == Takes.CODE

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)


class Split(models.Model):
    """How the organizer's table is to be split, and totals about the result."""

    competition = models.OneToOneField(Competition, models.CASCADE, related_name="split")
    plan = models.JSONField()
    # The organizer made the split: the table has a Usage column, and the released files are
    # attached.
    ready = models.BooleanField(default=False)
    source_sha256 = models.CharField(max_length=64)
    source_bytes = models.PositiveBigIntegerField(default=0)
    columns = models.JSONField(default=list, encoder=StorableJSON)
    # Empty for a plain table. Read it as `source`.
    outline = models.JSONField(default=dict, encoder=StorableJSON)
    # An id that an original shares with its copies; empty without copies. See `core.rules.copies`.
    family = models.CharField(max_length=24, blank=True, db_index=True)
    # What the family's deleted competitions had released to their classes.
    disclosed_by_deleted = models.JSONField(default=list, encoder=StorableJSON)
    # Empty until a split has been made. Read it as `totals`.
    report = models.JSONField(default=dict, encoder=StorableJSON)

    @property
    def source(self) -> Outline | None:
        """The form in which the data set came, unless that is a plain table."""
        return _OUTLINE.validate_python(self.outline) if self.outline else None

    @property
    def by(self) -> str | None:
        """The group or time column: the plan's, or that of the source for an automatic split."""
        is_automatic = self.plan["method"] == "auto"
        column: str | None = self.outline.get("group") if is_automatic else self.plan["by"]
        return column

    @cached_property
    def totals(self) -> Report:
        """The report of the last split that was made. Before the first, it lists nothing."""
        return (
            _REPORT.validate_python(self.report) if self.report else Report("", 0, [], [], [], [])
        )


class Revision(models.Model):
    """One version of a competition's scoring: a metric and an answer key.

    A rescore makes a new revision, scores all submissions under it, and then points
    `Competition.revision` at it.
    """

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="revisions")
    task_json = models.JSONField()
    # Where the vault keeps this revision's solution.
    folder = models.CharField(max_length=64)
    # Where the split's files are: the released ones in the store, the hidden ones in the vault.
    released_folder = models.CharField(max_length=64)
    public_noise = models.FloatField(null=True)
    private_noise = models.FloatField(null=True)
    # Metrics that are undefined on the public labels. A rescore does not offer them.
    undefined_metrics = models.JSONField(default=list)

    @cached_property
    def task(self) -> Task:
        task = Task.from_json(self.task_json)
        try:
            metrics.get(task.metric_name)
        except InvalidFile:
            raise Conflict(
                f"This competition's metric, {task.metric_name}, came from a plug-in that the "
                "server no longer has. Ask the administrator to install it again."
            ) from None
        if "withheld" not in self.task_json:  # 0.1.0 stored no withheld classes.
            parts = self.competition.split.totals.parts
            return withhold_by_totals(task, {part.name: part.balance for part in parts})
        return task


class DataFile(models.Model):
    """A file for participants, who can download it once it is released."""

    class Status(models.TextChoices):
        CHECKING = "checking"
        RELEASED = "released"
        HELD = "held"
        REFUSED = "refused"

    class Kind(models.TextChoices):
        GENERATED = "generated"
        ATTACHED = "attached"
        ARCHIVE = "archive"

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="files")
    name = models.CharField(max_length=100)
    kind = models.CharField(max_length=10, choices=Kind)
    path = models.CharField(max_length=200)
    size = models.PositiveBigIntegerField()
    status = models.CharField(max_length=10, choices=Status, default=Status.CHECKING)
    # Why the file is held or refused, and a list of its contents. For staff only.
    problems = models.JSONField(default=list, encoder=StorableJSON)
    inventory = models.JSONField(default=list, encoder=StorableJSON)
    # The server could not finish checking the file, so the next check tries it again.
    check_failed = models.BooleanField(default=False)
    # The file holds the test rows or test examples of a ready split.
    holds_test = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["competition", "name"], name="one_file_per_name")
        ]

    @property
    def version(self) -> str:
        """Identifies what an organizer approves. It changes with the file, split and labels."""
        return f"{self.pk}-{self.competition.revision_id}"


class Description(models.Model):
    """What an organizer says of a file or a column. It is kept by name, so it outlives a split."""

    LONGEST = 1_000

    class Subject(models.TextChoices):
        FILE = "file"
        COLUMN = "column"

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="descriptions")
    subject = models.CharField(max_length=6, choices=Subject)
    # A column's name may be too long for a unique index. The competition's lock keeps it unique.
    name = models.TextField()
    text = models.TextField(max_length=LONGEST)


class Announcement(models.Model):
    competition = models.ForeignKey(Competition, models.CASCADE, related_name="announcements")
    text = models.TextField(max_length=10_000)
    created_at = models.DateTimeField(default=timezone.now)


class AuditEvent(models.Model):
    competition = models.ForeignKey(Competition, models.CASCADE, related_name="events")
    actor = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    text = models.TextField()
    reason = models.TextField(blank=True)
    # The notice on the boards about a change made after the reveal. It names nobody.
    correction = models.CharField(max_length=100, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
