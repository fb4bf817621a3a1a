"""The gradebook: each student's outcome, with their team's rows on the leaderboards."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from hashlib import sha256
from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.utils import timezone

from competition.access import Seat
from competition.core.reads.boards import Baseline, Board, Part, Row, deciding_part
from competition.core.reads.students import Student
from competition.errors import NotFound
from competition.grading.reads import evidence
from competition.grading.rules import holds, schemes
from competition.grading.rules.assessing import Rule
from competition.grading.rules.holds import Hold, HoldText
from competition.grading.rules.outcome import StudentOutcome, outcome
from competition.grading.rules.schemes import BoardChoice, Scheme
from competition.models import Competition, Role


class _Placings:
    """Both leaderboards, read only on demand. A course's totals never need them."""

    def __init__(self, competition: Competition) -> None:
        self.seat = Seat(competition, AnonymousUser(), None)
        self.board = Board(self.seat, deciding_part(competition))

    @cached_property
    def baselines(self) -> list[Baseline]:
        return self.board.baselines() if self.seat.competition.revision else []

    @cached_property
    def _rows(self) -> dict[tuple[Part, int | None], Row]:
        parts = {Part.PUBLIC, self.board.part}
        return {(part, row.team_id): row for part in parts for row in Board(self.seat, part)}

    def row(self, part: Part, student: Student) -> Row | None:
        if not student.is_graded:
            return None
        if student.deleted_team:
            return _stored_row(student.deleted_team[part])
        return self._rows.get((part, student.team_id))

    def beaten(self, student: Student) -> int | None:
        board, gone = self.board, student.deleted_team
        if gone and student.is_graded and gone["revision"] != board.competition.revision_id:
            return gone["beaten"]  # type: ignore[no-any-return]
        row = self.row(board.part, student)
        if row is None:
            return None
        return sum(board.key(row.score) < board.key(one.score) for one in self.baselines)


def _stored_row(row: Mapping[str, Any] | None) -> Row | None:
    if row is None:
        return None
    return Row(**{**row, "received_at": datetime.fromisoformat(row["received_at"])})


@dataclass(frozen=True)
class Grade(StudentOutcome):
    placings: _Placings = field(compare=False, repr=False)

    @property
    def public(self) -> Row | None:
        return self.placings.row(Part.PUBLIC, self.student)

    @property
    def private(self) -> Row | None:
        return self.placings.row(Part.PRIVATE, self.student)

    @property
    def beaten(self) -> int | None:
        """The number of baselines beaten, or None without a score."""
        return self.placings.beaten(self.student)

    @property
    def from_two_submissions(self) -> bool:
        """Whether the final that counts is another file than the best on the public board."""
        if self.public is None or self.private is None:
            return False
        return self.public.submission_id != self.private.submission_id


@dataclass(frozen=True)
class HoldGroup:
    """The students who have the same hold."""

    hold: HoldText
    cases: list[tuple[Student, Hold]]

    @property
    def students(self) -> list[Student]:
        return list({student.key: student for student, _ in self.cases}.values())

    @property
    def stamp(self) -> str:
        """A digest of the students, and of the causes of their hold."""
        causes = sorted(holds.causes_of(one for _, one in self.cases))
        return sha256(repr([[one.key for one in self.students], causes]).encode()).hexdigest()[:16]


def _grouped(cases: Iterable[tuple[Student, Hold]]) -> list[HoldGroup]:
    groups = defaultdict(list)
    for student, one in cases:
        groups[one.code, one.text].append((student, one))
    in_order = sorted(groups, key=lambda text: holds.WAIVABLE.index(text[0]))
    return [HoldGroup(HoldText(*text), groups[text]) for text in in_order]


@dataclass(frozen=True)
class Gradebook:
    grades: list[Grade]
    scheme: Scheme | None
    rules: list[Rule]
    possible: float | None
    # The holds on the whole class.
    holds: list[Hold]
    placings: _Placings = field(compare=False, repr=False)

    @property
    def part(self) -> Part:
        """The leaderboard that decides ranks at present."""
        return self.placings.board.part

    @property
    def baselines(self) -> list[Baseline]:
        return self.placings.baselines

    @property
    def hold_texts(self) -> list[HoldText]:
        return holds.distinct_texts(self.holds)

    @property
    def provisional(self) -> str | None:
        """Why nobody's points are final, or None."""
        return holds.sentence(self.holds) or None

    @property
    def held(self) -> list[HoldGroup]:
        """The holds on single students, grouped by their text."""
        return _grouped((g.student, one) for g in self.grades for one in g.holds if one.waivable)

    @property
    def waived(self) -> list[HoldGroup]:
        return _grouped((grade.student, one) for grade in self.grades for one in grade.waived)

    @property
    def source(self) -> str:
        """The `points_from` column of the exports."""
        names = {
            BoardChoice.PRIVATE: "private board",
            BoardChoice.PUBLIC: "public board",
            BoardChoice.MEAN: "mean of both",
        }
        if self.part == Part.PUBLIC:
            names = dict.fromkeys(BoardChoice, names[BoardChoice.PUBLIC])
        parts = self.scheme.parts if self.scheme else ()
        used = ["checkpoint" if part.at else names[part.board] for part in parts]
        text = ", ".join(dict.fromkeys(used)) or names[BoardChoice.PRIVATE]
        return f"{text} ({'provisional' if self.holds else 'final'})"


def for_staff(seat: Seat, *, trying: Scheme | None = None) -> Gradebook:
    """The gradebook under the saved scheme, or under `trying` for a preview."""
    seat.require(Role.ASSISTANT)
    return for_competition(seat.competition, trying=trying)


def for_one_student(seat: Seat, key: str) -> Gradebook:
    seat.require(Role.ASSISTANT)
    book = for_competition(seat.competition, only=key)
    if not book.grades:
        raise NotFound("There is no such student.")
    return book


def for_competition(
    competition: Competition, *, trying: Scheme | None = None, only: str | None = None
) -> Gradebook:
    """Like `for_staff`, for a caller that checks permissions itself. `only` is a student's key."""
    scheme = schemes.in_force(competition)
    if trying and (tried := schemes.validated(competition, trying)) != scheme:
        scheme = tried
    found = outcome(evidence.load(competition, scheme, now=timezone.now()), only=only)
    placings = _Placings(competition)
    grades = [Grade(**vars(one), placings=placings) for one in found.grades]
    return Gradebook(grades, scheme, found.rules, found.possible, found.holds, placings)
