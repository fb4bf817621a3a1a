"""What the Data tab says about each file and column."""

import re
from dataclasses import dataclass
from datetime import datetime

from competition.access import Seat
from competition.core import hooks
from competition.core.rules import downloads
from competition.models import Competition, DataFile, Description

FILE, COLUMN = Description.Subject.FILE, Description.Subject.COLUMN

_DEFAULTS = {
    downloads.TRAIN: "Labelled rows to learn from.",
    "test.csv": "The rows to predict. Public and private rows are mixed, and unmarked.",
    downloads.SAMPLE: "Valid predictions that know nothing. Yours have the same columns.",
    "sample_submission.txt": "The same, as one prediction a line in the order of test.csv.",
    "train.zip": "The files that train.csv names.",
    "test.zip": "The files that test.csv names.",
    "folds.csv": "Cross-validation folds for the train rows, split as the test rows were.",
}
_ANNOTATED = (
    "The files that train.csv names, with their annotations in the form in which they came."
)
# For the other files that a split writes, by the first word of the name.
_IN_OWN_FORM = {
    "train": "The train set, in the form in which the data came.",
    "test": "The test set without its labels, in the form in which the data came.",
    "classes": "The number and name of each class.",
    "data": "The folders and the names of the classes, for tools that read YOLO's form.",
}


@dataclass(frozen=True)
class Entry:
    """A file or a column that can be described."""

    subject: Description.Subject
    name: str
    own: str
    """The organizer's text, if any."""
    default: str = ""

    @property
    def text(self) -> str:
        return self.own or self.default


def visible(seat: Seat, *, now: datetime) -> list[Entry]:
    """The files and then the columns. Only staff see the files that are not released."""
    downloads.require_released(seat, now=now)
    return entries(seat.competition, withheld=seat.is_staff)


def entries(competition: Competition, *, withheld: bool) -> list[Entry]:
    """With `withheld`, also the attached files that are not released."""
    stored = competition.descriptions.values_list("subject", "name", "text")
    own = {(subject, name): text for subject, name, text in stored}
    files = competition.files.order_by("pk") if withheld else downloads.offered(competition)
    defaults = {**_DEFAULTS, **hooks.kind_of(competition).file_purposes}
    if (source := competition.split.source) and source.annotated:
        defaults["train.zip"] = _ANNOTATED
    found = [
        Entry(FILE, file.name, own.get((FILE, file.name), ""), _default(file, defaults))
        for file in files.exclude(kind=DataFile.Kind.ARCHIVE)
    ]
    return found + [Entry(COLUMN, n, own.get((COLUMN, n), "")) for n in _columns(competition)]


def texts(found: list[Entry], subject: Description.Subject) -> dict[str, str]:
    return {entry.name: entry.text for entry in found if entry.subject == subject}


def _default(file: DataFile, defaults: dict[str, str]) -> str:
    if file.name in defaults or file.kind != DataFile.Kind.GENERATED:
        return defaults.get(file.name, "")
    return _IN_OWN_FORM.get(re.split(r"[._-]", file.name)[0], "")


def _columns(competition: Competition) -> list[str]:
    """Train's columns, and the ids and targets, since a ready split may have no train table."""
    names = [column.name for column in competition.split.totals.columns]
    if competition.revision:
        task = competition.revision.task
        names += [*task.id_columns, *task.targets]
    return list(dict.fromkeys(names))
