"""The arguments of each kind of job. `Job.payload` stores them as JSON."""

from pydantic import BaseModel

from scoring.metrics import Params


class Payload(BaseModel, frozen=True):
    """A job may be queued across an upgrade, so a new field needs a default."""


class Prepare(Payload, frozen=True):
    # The table's path in the inbox, or the competition that it is copied from. A new split of the
    # same table has neither.
    upload: str | None = None
    copy_of: int | None = None


class Check(Payload, frozen=True):
    path: str


class Run(Payload, frozen=True):
    path: str
    sha256: str
    # It already ran successfully, and is run again because its predictions were lost.
    again: bool = False


class Program(Run, frozen=True):
    suffix: str


class Rescore(Payload, frozen=True):
    metric: str
    params: Params
    # The path of corrected labels in the inbox.
    labels: str | None = None


class Invite(Payload, frozen=True):
    # None for a competition outside any course: then `Job.competition` is set.
    course: int | None = None


class LinkedCourse(Payload, frozen=True):
    # The id of the `CourseLink`.
    link: int
    # An organizer has asked for the members, and will decide on every change.
    preview: bool = False


class Purge(Payload, frozen=True):
    paths: list[str]
    # Delete only the programs, and keep their predictions.
    keep_predictions: bool = False
    # A deleted competition. Its rows are removed before its files.
    competition: int | None = None
