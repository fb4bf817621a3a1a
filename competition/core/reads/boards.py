"""Reading the boards. A page costs the same however many teams and submissions there are."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.db.models.fields.json import KT

from competition.access import Seat
from competition.core.rules import finals, schedule, team_names
from competition.errors import Forbidden
from competition.models import (
    Competition,
    Debrief,
    Evaluation,
    PrivateScore,
    Result,
    Split,
    Standing,
    Status,
    Submission,
    Team,
    compiled,
)
from competition.models.fields import AwareTime
from scoring.metrics.ranking import shared_ranks, sort_key
from scoring.splitting.report import Report

PAGE_SIZE = 50
_MOST_LINES = 2**31
ORDER = ("sort_key", "received_at", "submission_id")


class Part(StrEnum):
    PUBLIC = "public"
    PRIVATE = "private"


def deciding_part(competition: Competition) -> Part:
    """The board that currently decides ranks and points."""
    return Part.PRIVATE if schedule.is_revealed(competition) else Part.PUBLIC


class Row(NamedTuple):
    rank: int
    team_id: int
    team: str
    score: float
    entries: int
    received_at: datetime
    submission_id: int
    # On the private board only. The intervals are None until the debrief is ready.
    public_rank: int | None = None
    public_score: float | None = None
    score_low: float | None = None
    score_high: float | None = None
    rank_low: int | None = None
    rank_high: int | None = None

    @property
    def near_winner(self) -> bool:
        """Whether the first place is plausible."""
        return self.rank_low == 1

    @property
    def move(self) -> int | None:
        """Places gained since the public board."""
        return None if self.public_rank is None else self.public_rank - self.rank


@dataclass(frozen=True)
class Position:
    """A team's row, and how many rows stand above it."""

    row: Row
    above: int

    @property
    def page(self) -> int:
        return self.above // PAGE_SIZE + 1


@dataclass(frozen=True)
class Baseline:
    submission_id: int
    name: str
    score: float


@dataclass(frozen=True)
class Correction:
    at: datetime
    text: str


@dataclass(frozen=True)
class BoardNotes:
    """The notes shown with a board: corrections, the noise level and the state of the intervals."""

    corrections: list[Correction]
    # A smaller difference is chance.
    noise: float | None
    # What the statistics take as independent: rows, groups or time.
    drawn_by: str
    awaits_intervals: bool
    has_intervals: bool


_PUBLIC = ("team_id", "team__name", "score", "entries", AwareTime("received_at"), "submission_id")
_PRIVATE = (
    *_PUBLIC,
    *("public_rank", "public_score", "score_low", "score_high", "rank_low", "rank_high"),
)


def _placings(part: Part, revision_id: int | None) -> QuerySet[Any]:
    if part == Part.PUBLIC:
        return Standing.objects.filter(revision=revision_id)
    return Result.objects.filter(reveal__revision=revision_id)


def _lines(part: Part, revision_id: int | None) -> QuerySet[Any]:
    """A board's lines, best first. Each has the fields of a `Row` after its rank."""
    fields = _PUBLIC if part == Part.PUBLIC else _PRIVATE
    return _placings(part, revision_id).order_by(*ORDER).values_list(*fields)


@compiled.rows
def _lines_in(part: Part, revision_id: int | None, span: range) -> QuerySet[Any]:
    return _lines(part, revision_id)[span.start : span.stop]


@compiled.rows
def _team_line(part: Part, revision_id: int | None, team_id: int) -> QuerySet[Any]:
    return _lines(part, revision_id).filter(team=team_id).order_by()


@compiled.count
def _count_lines(part: Part, revision_id: int | None) -> QuerySet[Any]:
    return _placings(part, revision_id)


@compiled.count
def _count_better(part: Part, revision_id: int | None, key: float) -> QuerySet[Any]:
    return _placings(part, revision_id).filter(sort_key__lt=key)


@compiled.count
def _count_tied_ahead(
    part: Part, revision_id: int | None, key: float, received_at: datetime, submission_id: int
) -> QuerySet[Any]:
    tied = _placings(part, revision_id).filter(sort_key=key, received_at__lte=received_at)
    return tied.exclude(received_at=received_at, submission__gte=submission_id)


@compiled.rows
def _baseline_lines(part: Part, revision_id: int | None, competition_id: int) -> QuerySet[Any]:
    staff = Team.objects.filter(competition=competition_id, is_staff=True)
    named = Submission.objects.filter(team__in=staff, withdrawn=False).exclude(baseline="")
    if part == Part.PUBLIC:
        scored = Evaluation.objects.filter(
            submission__in=named, revision=revision_id, status=Status.DONE
        )
        return scored.values_list("submission", "submission__baseline", "public_score")
    final = PrivateScore.objects.filter(submission__in=named, reveal__revision=revision_id)
    return final.values_list("submission", "submission__baseline", "score")


@compiled.rows
def _drawn_by(competition_id: int) -> QuerySet[Any]:
    """One entry of the split's report, which is long for a wide table. None if it is absent."""
    split = Split.objects.filter(competition=competition_id)
    return split.values_list(KT("report__drawn_by"), flat=True)


class Board:
    """One board, best first. It can be counted and sliced, as paginators expect."""

    def __init__(self, seat: Seat, part: Part) -> None:
        self.competition = seat.competition
        self.part = part
        if part == Part.PRIVATE and not schedule.is_revealed(self.competition):
            raise Forbidden("The private board appears at the reveal. Nobody has a preview.")
        self._which = (part, self.competition.revision_id)

    def __len__(self) -> int:
        return _count_lines(*self._which)

    def __iter__(self) -> Iterator[Row]:
        return iter(self[0:])

    def __getitem__(self, span: slice) -> list[Row]:
        start, stop, _ = span.indices(_MOST_LINES)
        lines = _lines_in(*self._which, range(start, stop))
        first = self._rank(lines[0]) if lines and start else 1
        ranks = shared_ranks([line[2] for line in lines])
        # Only the first rows can share a rank with rows of an earlier page.
        return [
            Row(first if rank == 1 else start + rank, *line)
            for rank, line in zip(ranks, lines, strict=True)
        ]

    def key(self, score: float) -> float:
        """The sort key of a score on this board."""
        metric = schedule.revision(self.competition).task.metric
        return sort_key(score, higher_is_better=metric.higher_is_better)

    def _rank(self, line: tuple[Any, ...]) -> int:
        return _count_better(*self._which, self.key(line[2])) + 1

    def search(self, text: str, *, most: int = 20) -> list[Row]:
        wanted = team_names.folded(text)
        lines = _lines(*self._which)
        names = lines.values_list("team", "team__name")
        found = [pk for pk, name in names if wanted in team_names.folded(name)][:most]
        return [Row(self._rank(line), *line) for line in lines.filter(team__in=found)]

    def _line_of(self, team_id: int) -> tuple[Any, ...] | None:
        return next(iter(_team_line(*self._which, team_id)), None)

    def row_of(self, team_id: int) -> Row | None:
        line = self._line_of(team_id)
        return Row(self._rank(line), *line) if line else None

    def position_of(self, team_id: int, *, known: Position | None = None) -> Position | None:
        """The team's position. A `known` one is reused unless the team's own line has changed."""
        line = self._line_of(team_id)
        if line is None:
            return None
        if known and known.row == Row(known.row.rank, *line):
            return known
        row = Row(self._rank(line), *line)
        key = self.key(row.score)
        ahead = _count_tied_ahead(*self._which, key, row.received_at, row.submission_id)
        return Position(row, row.rank - 1 + ahead)

    def improvements(self, teams: int) -> dict[str, list[tuple[datetime, float]]]:
        """For each of the leading teams, the time and score of each new best public score."""
        leading = {row.team_id: row.team for row in self[:teams]}
        if not leading:
            return {}
        revision = schedule.revision(self.competition)
        entries = finals.candidates(revision, self.competition.teams.filter(pk__in=leading))
        improvements: dict[str, list[tuple[datetime, float]]] = {}
        for team_id, name in leading.items():
            steps = improvements[name] = []
            for entry in sorted(entries.get(team_id, []), key=lambda entry: entry.received_at):
                if not steps or self.key(entry.score) < self.key(steps[-1][1]):
                    steps.append((entry.received_at, entry.score))
        return improvements

    def baselines(self) -> list[Baseline]:
        """The staff's named entries, best first. They do not rank."""
        found = [Baseline(*line) for line in _baseline_lines(*self._which, self.competition.pk)]
        return sorted(found, key=lambda line: (self.key(line.score), line.submission_id))

    def merged(self, rows: list[Row], baselines: list[Baseline]) -> list[Baseline | Row]:
        """Rows and baselines in one order. In a tie the baseline comes first: it is not beaten."""
        lines: list[Baseline | Row] = [*baselines, *rows]
        return sorted(lines, key=lambda line: self.key(line.score))

    def corrections(self) -> list[Correction]:
        """The notices of changes made after the reveal."""
        if not schedule.is_revealed(self.competition):
            return []
        events = self.competition.events.exclude(correction="").order_by("pk")
        return [Correction(*line) for line in events.values_list("created_at", "correction")]

    def notes(self) -> BoardNotes:
        competition, private = self.competition, self.part == Part.PRIVATE
        awaits_intervals = has_intervals = False
        if private:
            debriefs = Debrief.objects.filter(reveal__revision=competition.revision_id)
            awaits_intervals = not debriefs.exists()
            has_intervals = _placings(*self._which).exclude(score_low=None).exists()
        return BoardNotes(
            corrections=self.corrections(),
            noise=getattr(competition.revision, f"{self.part}_noise", None),
            drawn_by=next(iter(_drawn_by(competition.pk)), None) or Report.drawn_by,
            awaits_intervals=awaits_intervals,
            has_intervals=has_intervals,
        )


@dataclass(frozen=True)
class Top:
    part: Part
    lines: list[Baseline | Row]
    teams: int


def top(seat: Seat) -> Top:
    """The first three teams and baselines of the deciding board."""
    board = Board(seat, deciding_part(seat.competition))
    return Top(board.part, board.merged(board[:3], board.baselines()[:3]), len(board))
