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
    """Of one team's files, the last received of each name, by its folded name."""
    in_order = sorted(versions, key=lambda version: (version.received_at, version.id))
    return {fields.folded_file_name(version.name): version for version in in_order}
