"""What a debrief stores in `Debrief.data`."""

from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter

from scoring.similarity import Similarities

# The last one is laid out for a phone.
ENDINGS = (".svg", ".png", ".csv", "-narrow.svg")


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
        return _JSON.validate_python(data)

    def to_json(self) -> Any:
        return _JSON.dump_python(self, mode="json")


_JSON = TypeAdapter(Contents)
