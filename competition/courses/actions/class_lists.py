"""Reading an uploaded class list. `roster` applies it."""

import tempfile
from collections.abc import Mapping, Sequence
from typing import Any

from django.core.files.base import File
from django.core.validators import DomainNameValidator

from competition.access import AnySeat
from competition.core.actions import inputs
from competition.courses.rules import class_list, columns, list_file, vocabulary
from competition.courses.rules.class_list import ClassList
from competition.courses.rules.list_file import ListFile
from competition.errors import Refused
from competition.models import Role
from scoring.tables.decoding import encoding_named


def load(seat: AnySeat, file: "File[Any]", *, encoding: str = "") -> ListFile:
    seat.require(Role.ORGANIZER)
    found = scan(file, expected=vocabulary.EXPECTED, encoding=encoding)
    with inputs.as_refusal("file"):
        columns.require_header(found.cells)
    return found


def scan(file: "File[Any]", *, expected: Sequence[str], encoding: str) -> ListFile:
    """Read the cells of any list that staff upload. `expected` headings help find the header."""
    inputs.require_size(file, limit=list_file.MAX_BYTES, field="file")
    with inputs.as_refusal("encoding"):
        named = encoding_named(encoding) if encoding else None
    with tempfile.NamedTemporaryFile() as scratch, inputs.as_refusal("file"):
        scratch.writelines(file.chunks())
        scratch.flush()
        return list_file.load(scratch.name, expected, encoding=named)


def interpret(
    file: ListFile, *, assigned: Mapping[str, str] | None = None, mail_domain: str = ""
) -> ClassList:
    with inputs.as_refusal("columns"):
        columns.check_assigned(file.cells, assigned or {})
    if mail_domain := mail_domain.strip().removeprefix("@"):
        with inputs.as_refusal("mail_domain"):
            DomainNameValidator(message="Give a domain such as example.edu.")(mail_domain)
    with inputs.as_refusal("file"):
        return class_list.interpret(file, assigned=assigned, mail_domain=mail_domain)


def require_legible(file: ListFile, given: ClassList) -> None:
    """Refuse a doubtful encoding. Without a preview, nobody would see the garbled names."""
    texts = (text for student in given.students for text in student.values.values())
    if file.doubts and not all(map(str.isascii, texts)):
        raise Refused(f"{' '.join(file.doubts)} If it is right, name cp1252.", field="encoding")
