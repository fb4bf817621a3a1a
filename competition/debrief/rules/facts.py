"""The numbers behind a debrief. They cover only teams and submissions that could rank."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import cached_property
from statistics import median

from scoring.gap import Gaps


@dataclass(frozen=True)
class ScoredSubmission:
    team: str
    received_at: datetime  # in the competition's zone
    public: float  # its own score, also where the Ladder withheld it
    private: float
    withheld: bool
    final: bool


@dataclass(frozen=True)
class Finisher:
    id: int
    name: str
    public_rank: int
    private_rank: int
    entries: int
    best_public: ScoredSubmission


@dataclass(frozen=True)
class Facts:
    higher_is_better: bool
    closes_at: datetime
    teams: list[Finisher]  # in the order of the private board; at least one
    submissions: list[ScoredSubmission]  # in order of receipt
    chance: Gaps
    # Rows were assigned to the two parts one by one, not by time, by group or by the organizer.
    dealt_at_random: bool
    # Some teams may be missing from `chance`, because a file of theirs could not be read.
    lost_files: bool = False

    def lead(self, score: float, over: float) -> float:
        """By how much the first score is the better one."""
        # In decimals, so that leads which read alike are equal, and opposite ones cancel.
        difference = float(Decimal(str(score)) - Decimal(str(over)))
        return (difference if self.higher_is_better else -difference) + 0.0

    def gap(self, submission: ScoredSubmission) -> float:
        """By how much a submission's public score is better than its private score."""
        return self.lead(submission.public, submission.private)

    def zero_if_negligible(self, gap: float) -> float:
        """Zero for a gap that is only the rounding error of a sum of scores."""
        return gap if abs(gap) > 1e-9 * self._usual_score else 0.0

    @cached_property
    def _usual_score(self) -> float:
        return median(abs(team.best_public.public) for team in self.teams)

    @cached_property
    def records(self) -> list[ScoredSubmission]:
        """Each submission that took the lead on the public board."""
        records: list[ScoredSubmission] = []
        for submission in self.submissions:
            if not submission.withheld and (
                not records or self.lead(submission.public, records[-1].public) > 0
            ):
                records.append(submission)
        return records
