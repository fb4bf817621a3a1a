"""The input to the calculation of points. `reads.evidence` loads it from the database."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from competition.core.reads.students import Student
from competition.core.rules import schedule
from competition.core.rules.facts import Facts
from competition.grading.rules.schemes import Scheme
from competition.models import Competition, Opening


class Baseline(NamedTuple):
    submission_id: int
    name: str
    # None while it waits for its score, or if scoring has failed.
    public: float | None


@dataclass(frozen=True)
class Evidence:
    facts: Facts
    students: list[Student]
    scheme: Scheme | None
    is_stale: bool
    higher_is_better: bool
    # By submission: the private score, and the public one that the Ladder may have withheld.
    private: dict[int, float]
    own_public: dict[int, float]
    # The submissions that cannot be scored, since a file is lost.
    lost: set[int]
    # The earliest first.
    baselines: list[Baseline]
    openings: list[Opening]
    # The scheme's checkpoints for which a file may still arrive.
    ahead: set[datetime]
    rescoring: bool
    publishing: bool

    @property
    def competition(self) -> Competition:
        return self.facts.competition

    @property
    def revealed(self) -> bool:
        return schedule.is_revealed(self.competition)
