"""Which files a competition hands out, and to whom."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet

from competition import dispatch
from competition.access import Seat
from competition.errors import Forbidden, NotFound
from competition.models import DataFile, Reveal, Role
from competition.rules import schedule

ARCHIVE = "data.zip"
NOTEBOOK = "starter.ipynb"
SAMPLE = "sample_submission.csv"
SOLUTION = "solution.csv"
TRAIN = "train.csv"


@dataclass(frozen=True)
class Download:
    name: str
    path: str


def require_released(seat: Seat, *, now: datetime) -> None:
    """The data is for staff, and for participants from the opening on."""
    seat.require(Role.PARTICIPANT)
    competition = seat.competition
    if not seat.is_staff and competition.opens_at and now < competition.opens_at:
        opening = schedule.written(competition, competition.opens_at)
        raise Forbidden(f"The data is released when the competition opens, on {opening}.")


def released(seat: Seat, *, now: datetime) -> QuerySet[DataFile]:
    require_released(seat, now=now)
    return seat.competition.files.order_by("pk")


def find(seat: Seat, name: str, *, now: datetime) -> Download:
    if found := released(seat, now=now).filter(name=name).first():
        return Download(found.name, found.path)
    if name == SOLUTION:
        seat.require(Role.ASSISTANT)
        if reveal := Reveal.objects.filter(revision=seat.competition.revision_id).first():
            return Download(SOLUTION, reveal.solution_path)
        raise Forbidden("The solution is sealed until the reveal, for staff too.")
    raise NotFound("There is no such file.")


def withdraw(data_files: QuerySet[DataFile]) -> None:
    """Stop offering the files now, and have them deleted."""
    dispatch.purge(*data_files.values_list("path", flat=True))
    data_files.delete()
