"""The server's answers, as objects that print well in a terminal and in a notebook."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any, TypeVar

R = TypeVar("R", bound="Record")


@dataclass(frozen=True, repr=False)
class Record:
    """The base of all results. `raw` is the server's whole answer."""

    raw: dict[str, Any]

    @classmethod
    def read(cls: type[R], raw: dict[str, Any]) -> R:
        values: dict[str, Any] = {field.name: raw.get(field.name) for field in fields(cls)}
        return cls(**{**values, "raw": raw})

    def cells(self) -> dict[str, object]:
        """The record's row in a printed table."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return repr(Table([self]))


class Table(list[R]):
    """A list that prints as a table."""

    def __init__(self, records: Iterable[R], *, empty: str = "") -> None:
        super().__init__(records)
        self._empty = empty

    def _rendered(self, style: str) -> str:
        from tabulate import tabulate

        lines = [record.cells() for record in self]
        used = [name for name in lines[0] if any(_text(line[name]) for line in lines)]
        rows = [[_text(line[name]) for name in used] for line in lines]
        return tabulate(rows, used, tablefmt=style, disable_numparse=True)

    def __repr__(self) -> str:
        return self._rendered("simple") if self else self._empty

    def _repr_html_(self) -> str | None:
        return self._rendered("html") if self else None


def _text(value: object) -> str:
    """A value as printable text, so that other people's text cannot control the terminal."""
    if value is None or value is False:
        return ""
    text = "yes" if value is True else str(value)
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _short_time(moment: str) -> str:
    """An ISO time without its seconds."""
    offset = "UTC" if moment.endswith("Z") else moment[-6:]
    return f"{moment[:10]} {moment[11:16]} {offset}"


@dataclass(frozen=True, repr=False)
class Competition(Record):
    slug: str
    title: str
    state: str
    metric: str | None
    closes_at: str
    team: str | None
    join_code: str | None

    def cells(self) -> dict[str, object]:
        return {
            "slug": self.slug,
            "title": self.title,
            "state": self.state,
            "metric": self.metric,
            "closes": _short_time(self.closes_at),
            "your team": self.team,
            "join code": self.join_code,
        }


@dataclass(frozen=True, repr=False)
class Submission(Record):
    id: int
    status: str
    team: str
    received_at: str
    description: str
    problems: list[str]
    public_score: float | None
    private_score: float | None
    withheld: bool
    counts: bool
    withdrawn: bool
    late: bool
    in_late_window: bool | None
    # The team's rank and attempts, set only when `Client.submit` has waited for the score.
    rank: int | None
    attempts_left: int | None

    def cells(self) -> dict[str, object]:
        return {
            "id": self.id,
            "received": _short_time(self.received_at),
            "team": self.team,
            "status": "withdrawn" if self.withdrawn else self.status,
            "public": self.public_score,
            "withheld": self.withheld,
            "private": self.private_score,
            "counts": self.counts,
            "description": self.description,
        }

    def __repr__(self) -> str:
        if self.public_score is None:
            return f"Submission {self.id} is {self.status}."
        if self.withheld:
            score = f"is no clear improvement, so your score stays {self.public_score}."
        else:
            score = f"has a public score of {self.public_score}."
        sentences = (
            f"Submission {self.id} {score}",
            self.private_score is not None and f"Private score: {self.private_score}.",
            self.in_late_window and "It is late, so it does not rank, but it can earn points.",
            self.late and not self.in_late_window and "It is for practice, and does not rank.",
            self.rank is not None and f"Your team's rank: {self.rank}.",
            self.attempts_left is not None and f"Attempts left: {self.attempts_left}.",
        )
        return " ".join(sentence for sentence in sentences if sentence)


@dataclass(frozen=True, repr=False)
class HandIn(Record):
    """The files that a team has to hand in, and its receipts."""

    deadline: str
    asked: list[str]
    missing: list[str]
    # Each has `name`, `size`, `sha256`, `received_at` and `author`.
    files: list[dict[str, Any]]

    def __repr__(self) -> str:
        if not self.asked:
            return "This competition asks for no files to be handed in."
        lines = [
            f"{file['name']}: received {_short_time(file['received_at'])}, SHA-256 {file['sha256']}"
            + (". The server has lost it: hand in the same file again." if file["lost"] else "")
            for file in self.files
        ]
        lines += [f"{name}: missing" for name in self.missing]
        return "\n".join(map(_text, [*lines, f"Deadline: {_short_time(self.deadline)}"]))


@dataclass(frozen=True, repr=False)
class Attachment(Record):
    """An organizer's file. `status` is checking, released, held or refused."""

    name: str
    status: str
    problems: list[str]
    inventory: list[str]
    version: str

    def cells(self) -> dict[str, object]:
        return {
            "name": self.name,
            "status": self.status,
            "why": " ".join(self.problems),
            "what is in it": "; ".join(self.inventory),
        }


@dataclass(frozen=True, repr=False)
class Description(Record):
    """What the Data tab says of something. `subject` is file or column."""

    subject: str
    name: str
    text: str

    def cells(self) -> dict[str, object]:
        return {"kind": self.subject, "name": self.name, "description": self.text}


@dataclass(frozen=True, repr=False)
class Row(Record):
    rank: int
    team: str
    score: float
    entries: int
    # Only on the private board.
    public_rank: int | None

    def cells(self) -> dict[str, object]:
        return {
            "rank": self.rank,
            "team": self.team,
            "score": self.score,
            "public rank": self.public_rank,
            "entries": self.entries,
        }
