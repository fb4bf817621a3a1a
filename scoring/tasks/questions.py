"""Questions for the organizer, about scoring conventions that the data leaves open."""

import json
from dataclasses import dataclass
from typing import Any

from scoring.tables.errors import InvalidFile


@dataclass(frozen=True)
class Choice:
    value: Any
    label: str


@dataclass(frozen=True)
class Question:
    """It may hold totals and the names of classes, but never a row."""

    field: str
    """The option of the plan, or the parameter of the metric, that takes the answer."""
    text: str
    choices: tuple[Choice, ...]

    def for_scripts(self) -> str:
        """How to answer through the API, a command or the library."""
        answers = (f"{_as_input(choice.value)} ({choice.label})" for choice in self.choices)
        return f"Set {self.field} to {' or '.join(answers)}."


class OpenQuestion(InvalidFile):
    """Nothing is split or scored until the question is answered."""

    def __init__(self, question: Question) -> None:
        super().__init__(question.text, question.for_scripts())
        self.question = question


def _as_input(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(one, str) for one in value):
        return " and ".join(map(_as_input, value or [""]))
    return json.dumps(value, ensure_ascii=False)
