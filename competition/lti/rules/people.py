"""A person as a platform describes them, in a launch or in a list of members."""

from collections.abc import Mapping
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from pydantic import BaseModel

from competition.courses.rules.class_list import LONGEST, LONGEST_TEXT
from competition.models import Role

MEMBERSHIP = "http://purl.imsglobal.org/vocab/lis/v2/membership"
TEST_USER = "http://purl.imsglobal.org/vocab/lti/system/person#TestUser"


class Person(BaseModel, frozen=True):
    subject: str
    role: Role
    is_test_student: bool
    active: bool = True
    # The roster fields that the platform shares. It may hide them all.
    values: dict[str, str]

    @property
    def name(self) -> str:
        return self.values.get("name") or self.values.get("email") or f"User {self.subject[:8]}"


def as_text(value: object) -> str:
    """A claim as printable text on one line. Ids come as text or as numbers."""
    given = str(value) if isinstance(value, str | int) else ""
    return "".join(filter(str.isprintable, " ".join(given.split())))


def _role(roles: list[str]) -> Role:
    """The course role for LTI's roles. Those of the institution or the system are ignored."""
    held = {role.removeprefix(MEMBERSHIP).lstrip("#/") for role in roles}
    # Canvas calls an assistant an instructor as well.
    if any(role.startswith(("Instructor#TeachingAssistant", "TeachingAssistant")) for role in held):
        return Role.ASSISTANT
    if held & {"Instructor", "Administrator"}:
        return Role.ORGANIZER
    return Role.PARTICIPANT if "Learner" in held else Role.VISITOR


def person_from_claims(
    given: Mapping[str, Any], *, subject: object, roles: object, **identifiers: object
) -> Person:
    """`given` holds the name and the email address under OpenID's keys."""
    held = list(map(as_text, roles)) if isinstance(roles, list) else []
    halves = " ".join(as_text(given.get(half)) for half in ("given_name", "family_name"))
    values = {
        "name": as_text(given.get("name")) or halves.strip(),
        "email": as_text(given.get("email")),
    }
    try:
        validate_email(values["email"])
    except ValidationError:
        del values["email"]
    values |= {field: as_text(id_) for field, id_ in identifiers.items()}
    return Person(
        subject=str(subject),
        role=_role(held),
        is_test_student=TEST_USER in held,
        active=given.get("status", "Active") == "Active",
        values={f: value[: LONGEST.get(f, LONGEST_TEXT)] for f, value in values.items() if value},
    )


def is_id(value: object) -> bool:
    return 0 < len(as_text(value)) <= 255 and as_text(value) == str(value)
