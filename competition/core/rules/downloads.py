"""Which files a competition hands out, and to whom."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from django.conf import settings
from django.db.models import Q, QuerySet

from competition.access import Seat
from competition.core import hooks
from competition.core.rules import copies, schedule
from competition.errors import Conflict, Forbidden, NotFound
from competition.infra import files
from competition.models import Competition, DataFile, Phase, Reveal, Role
from scoring.tables.messages import size

ARCHIVE = "data.zip"
NOTEBOOK = "starter.ipynb"
SAMPLE = "sample_submission.csv"
SOLUTION = "solution.csv"
TRAIN = "train.csv"

UNCHECKED = "It could not be checked for the answers."
ATTACH_AGAIN = "To have it checked anew, remove it and attach it again."


@dataclass(frozen=True)
class Download:
    name: str
    path: str


def require_released(seat: Seat, *, now: datetime) -> None:
    """The data is for staff, and for participants from the opening on."""
    seat.require(Role.PARTICIPANT)
    competition = seat.competition
    if not seat.is_staff and competition.opens_at and now < competition.opens_at:
        opening = schedule.format_time(competition, competition.opens_at)
        raise Forbidden(f"The data is released when the competition opens, on {opening}.")


def released(seat: Seat, *, now: datetime) -> QuerySet[DataFile]:
    require_released(seat, now=now)
    return offered(seat.competition)


def offered(competition: Competition) -> QuerySet[DataFile]:
    """The server's own files, and the attached ones that are accounted or vouched for."""
    return competition.files.filter(status=DataFile.Status.RELEASED).order_by("pk")


def attached(competition: Competition) -> QuerySet[DataFile]:
    return competition.files.filter(kind=DataFile.Kind.ATTACHED).order_by("pk")


def unchecked(competition: Competition) -> QuerySet[DataFile]:
    """The attached files that wait for their check, or whose check could not be made."""
    return attached(competition).filter(Q(status=DataFile.Status.CHECKING) | Q(check_failed=True))


def find_by_name(among: Iterable[DataFile], name: str) -> DataFile | None:
    """The file with this name, ignoring case as Windows and macOS do."""
    return next((file for file in among if file.name.casefold() == name.casefold()), None)


def why_withheld(file: DataFile) -> str:
    if file.status == DataFile.Status.CHECKING:
        return f"{file.name} is being checked for the answers."
    if file.status == DataFile.Status.HELD:
        return f"{file.name} is held until an organizer releases or removes it."
    return f"{file.name} is refused: {' '.join(file.problems)}"


def must_stay(file: DataFile) -> bool:
    """Whether the file is a launched ready split's test data, and neither refused nor lost."""
    competition = file.competition
    return (
        file.holds_test
        and competition.phase == Phase.LAUNCHED
        and file.status != DataFile.Status.REFUSED
        and not competition.lost_files.filter(path=file.path).exists()
    )


def blocking_files(competition: Competition) -> list[DataFile]:
    """The refused files that keep a ready split from being made."""
    refused = attached(competition).filter(status=DataFile.Status.REFUSED)
    return [file for file in refused if set(file.problems) & set(competition.problems)]


def why_invalid(competition: Competition) -> str:
    """The heading above the problems of a draft that could not be made."""
    if not competition.split.ready:
        return "The table could not be split"
    if blocking_files(competition):
        return "An attached file is refused"
    return "The ready split cannot be used"


def launch_obstacles(competition: Competition) -> list[str]:
    """The problems that prevent a launch. Unlike findings, they cannot be accepted."""
    found: list[str] = []
    if reason := hooks.kind_of(competition).unavailable():
        found.append(reason)
    if competition.split.ready:
        found += map(why_withheld, attached(competition).exclude(status=DataFile.Status.RELEASED))
    with suppress(FileNotFoundError):  # A lost file is reported where it is needed.
        sample = files.store().size(f"{schedule.revision(competition).released_folder}/{SAMPLE}")
        if sample > settings.MAX_SUBMISSION_BYTES:
            found.append(
                f"The sample submission has {size(sample)}, and this server takes submissions of "
                f"up to {size(settings.MAX_SUBMISSION_BYTES)}. Use fewer test rows, or ask the "
                "administrator to raise SHAKEUP_MAX_SUBMISSION_MB."
            )
    return found


def require_no_obstacle(competition: Competition) -> None:
    if found := launch_obstacles(competition):
        raise Conflict(f"It is not launched. {' '.join(found)}")


def find(seat: Seat, name: str, *, now: datetime) -> Download:
    if found := released(seat, now=now).filter(name=name).first():
        return Download(found.name, found.path)
    if name in [preview.name for preview in seat.competition.split.totals.previews]:
        return Download(name, f"{schedule.revision(seat.competition).released_folder}/{name}")
    if name == SOLUTION:
        seat.require(Role.ASSISTANT)
        copies.require_solution_open(seat.competition)
        if reveal := Reveal.objects.filter(revision=seat.competition.revision_id).first():
            return Download(SOLUTION, reveal.solution_path)
        raise Forbidden("The solution is sealed until the reveal, for staff too.")
    if seat.is_staff and (withheld := attached(seat.competition).filter(name=name).first()):
        raise Conflict(why_withheld(withheld))
    if name == ARCHIVE:
        raise NotFound("The zip of all files is being made. Try again shortly.")
    raise NotFound("There is no such file.")
