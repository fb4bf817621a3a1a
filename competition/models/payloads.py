"""What a job is told beyond its kind and its competition. `Job.payload` holds it as JSON."""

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


class Program(Payload, frozen=True):
    path: str
    sha256: str
    suffix: str
    # It has been run with success, and its predictions were lost.
    again: bool = False


class Rescore(Payload, frozen=True):
    metric: str
    params: Params
    # The path of corrected labels in the inbox.
    labels: str | None = None


class Invite(Payload, frozen=True):
    # The job of a lone competition has that competition instead.
    course: int | None = None


class LinkedCourse(Payload, frozen=True):
    # The link between a course and a platform's.
    link: int
    # An organizer has asked for the members, and will decide on every change.
    preview: bool = False


class Purge(Payload, frozen=True):
    paths: list[str]
    # Only the programs go, and what they predicted stays.
    keep_predictions: bool = False
    # A deleted competition, whose rows go before its files.
    competition: int | None = None
