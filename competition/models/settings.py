"""The declaration of a competition's settings.

To add one, wrap a field of `Competition` in `setting`. The form, the API, the copy for next term
and the audit log are all generated from this declaration.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, TypeVar

from django.db import models

F = TypeVar("F", bound="models.Field[Any, Any]")


class Fixed(Enum):
    """The moment after which a setting can no longer change."""

    AT_LAUNCH = auto()
    AT_OPENING = auto()
    AT_REVEAL = auto()


@dataclass(frozen=True)
class Setting:
    field: "models.Field[Any, Any]"
    label: str
    help_text: str
    fixed: Fixed | None
    # The allowed values, where they are too many or change too often for a field's `choices`.
    options: Callable[[], list[str]] | None

    @property
    def name(self) -> str:
        return self.field.name

    @property
    def is_time(self) -> bool:
        return isinstance(self.field, models.DateTimeField)


# In the order of the form.
SETTINGS: list[Setting] = []


def setting(
    field: F,
    label: str,
    help_text: str = "",
    *,
    fixed: Fixed | None = None,
    options: Callable[[], list[str]] | None = None,
) -> F:
    SETTINGS.append(Setting(field, label, help_text, fixed, options))
    return field
