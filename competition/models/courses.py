"""Courses, roles and staff."""

from django.core.validators import URLValidator
from django.db import models
from django.utils import timezone

from competition.models.accounts import User
from competition.models.fields import new_folder


class Role(models.IntegerChoices):
    """Each role includes the rights of the lower ones. A visitor has not joined."""

    VISITOR = 0
    PARTICIPANT = 1
    ASSISTANT = 2, "Teaching assistant"
    ORGANIZER = 3


class VisibleCourses(models.Manager["Course"]):
    def get_queryset(self) -> models.QuerySet["Course"]:
        return super().get_queryset().filter(hidden=False)


class Course(models.Model):
    """Holds the roster and the staff of its competitions."""

    slug = models.SlugField(
        "short name",
        unique=True,
        default=new_folder,
        error_messages={"unique": "Another course already has this short name."},
    )
    title = models.CharField(max_length=120)
    forum_url = models.URLField(
        "forum", max_length=500, blank=True, validators=[URLValidator(["http", "https"])]
    )
    # A lone competition's own course, with no title, page or call. Ask `owners.owner_of`.
    hidden = models.BooleanField(default=False)
    # Defaults for a new competition. Uploading a class list sets them.
    roster_only = models.BooleanField(default=False)
    teams_fixed = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    objects = models.Manager()
    visible = VisibleCourses()


class StaffMember(models.Model):
    """`courses.actions.staff` also puts each member in the staff's team of every competition."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="staff")
    user = models.ForeignKey(User, models.CASCADE, related_name="staff_roles")
    role = models.PositiveSmallIntegerField(choices=Role)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["course", "user"], name="one_role_per_course")
        ]
