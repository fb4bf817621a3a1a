"""What a debrief stores in `Debrief.statistics` and `Debrief.data`."""

from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter

from scoring.gap import Gaps
from scoring.similarity import Similarities

# The last one is laid out for a phone.
ENDINGS = (".svg", ".png", ".csv", "-narrow.svg")


@dataclass(frozen=True)
class Statistics:
    """All that the charts need of the submitted files. It knows teams only by their ids."""

    gaps: Gaps
    similar: Similarities
    lost_files: bool  # whether a team's file could not be read

    @staticmethod
    def from_json(data: object) -> "Statistics":
        return _STATISTICS.validate_python(data)

    def to_json(self) -> Any:
        return _STATISTICS.dump_python(self, mode="json")


@dataclass(frozen=True)
class Chart:
    name: str
    title: str
    sentence: str
    reading: str


@dataclass(frozen=True)
class Contents:
    folder: str  # in the store; it holds each chart's name with each of the ENDINGS
    teams: int
    submissions: int
    charts: list[Chart]
    similar: Similarities

    @staticmethod
    def from_json(data: object) -> "Contents":
        return _CONTENTS.validate_python(data)

    def to_json(self) -> Any:
        return _CONTENTS.dump_python(self, mode="json")


_STATISTICS = TypeAdapter(Statistics)
_CONTENTS = TypeAdapter(Contents)
