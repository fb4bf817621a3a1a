"""Uploading a class list, and saying how to read it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from django import forms
from django.conf import settings
from django.core import signing

from competition.courses.rules import columns
from competition.courses.rules.list_file import ListFile
from competition.errors import Refused
from competition.http.forms import UploadField
from competition.models import Course

# The students' own columns come first, and their grades after them.
FIRST_COLUMNS = 20


class ClassListForm(forms.Form):
    file = UploadField()
    encoding = forms.CharField(
        required=False,
        help_text="Only for a CSV file whose names come out garbled: such as cp1250, cp1251, "
        "gbk or shift_jis.",
    )


@dataclass(frozen=True)
class Reading:
    """A file and how it is read. It travels in the preview, so nothing is stored until applied."""

    file: ListFile
    assigned: dict[str, str] = field(default_factory=dict)
    mail_domain: str = ""

    @property
    def columns(self) -> dict[str, str]:
        return columns.unambiguous(columns.candidates(self.file.cells, self.assigned))


def _salt(course: Course) -> str:
    return f"shakeup.class-list-file.{course.pk}"


def pack(course: Course, reading: Reading) -> str:
    return signing.dumps(asdict(reading), salt=_salt(course), compress=True)


def unpack(course: Course, packed: str) -> Reading:
    try:
        given = signing.loads(packed, salt=_salt(course))
    except signing.BadSignature:
        raise Refused("This preview cannot be used. Upload the class list again.") from None
    return Reading(**{**given, "file": ListFile(**given["file"])})


def first_reading(course: Course, file: ListFile) -> Reading:
    """If the file is too large for a form, keep only its first and its recognized columns."""
    if len(pack(course, Reading(file))) < settings.DATA_UPLOAD_MAX_MEMORY_SIZE * 0.9:
        return Reading(file)
    kept = {*list(file.cells)[:FIRST_COLUMNS], *Reading(file).columns.values()}
    cells = {c: cells if c in kept else [""] * len(cells) for c, cells in file.cells.items()}
    return Reading(replace(file, cells=cells))


class ReadingForm(forms.Form):
    mail_domain = forms.CharField(
        required=False,
        help_text="With example.edu, the login ak1 gets the address ak1@example.edu, "
        "unless the file has one.",
    )

    def __init__(self, reading: Reading, data: Mapping[str, Any] | None = None) -> None:
        # Columns go by number, since a browser may alter the spaces and line ends of a heading.
        self.reading, self.headings = reading, dict(enumerate(reading.file.cells, start=1))
        numbers = {heading: number for number, heading in self.headings.items()}
        initial = {name: numbers[heading] for name, heading in reading.columns.items()}
        super().__init__(data, initial={**initial, "mail_domain": reading.mail_domain})
        choices = [("", "None"), *self.headings.items()]
        for name, label in columns.FIELDS.items():
            self.fields[name] = forms.TypedChoiceField(
                label=label[0].upper() + label[1:], choices=choices, coerce=int, required=False
            )

    def column_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in columns.FIELDS]

    def chosen(self) -> Reading:
        """The reading with the organizer's choices. An ambiguous field stays so until chosen."""
        picked = {
            name: self.headings.get(self.cleaned_data[name], "")
            for name in columns.FIELDS
            if name in self.changed_data
        }
        assigned = self.reading.assigned | picked
        return Reading(self.reading.file, assigned, self.cleaned_data["mail_domain"])
