"""Which version of a team's file counts."""

from collections.abc import Iterable
from datetime import datetime
from typing import Protocol, TypeVar

from competition.models import fields


class Version(Protocol):
    @property
    def id(self) -> int: ...
    @property
    def name(self) -> str: ...
    @property
    def received_at(self) -> datetime: ...


V = TypeVar("V", bound=Version)


def latest_by_name(versions: Iterable[V]) -> dict[str, V]:
    """Map each case-folded name among one team's files to its latest version."""
    in_order = sorted(versions, key=lambda version: (version.received_at, version.id))
    return {fields.folded_file_name(version.name): version for version in in_order}
