"""A page of a board, rendered once for everybody and shared for a moment through the cache."""

import pickle
from dataclasses import dataclass
from functools import lru_cache, partial

from django.core.cache import cache
from django.core.paginator import Paginator
from django.template.loader import get_template
from django.utils.safestring import SafeString

from competition.access import Seat
from competition.core.reads.boards import (
    PAGE_SIZE,
    Baseline,
    Board,
    BoardNotes,
    Part,
    Position,
    Row,
)
from competition.core.rules import schedule
from competition.models import Competition
from scoring.metrics.ranking import format_score

SNAPSHOT_SECONDS = 2
PROJECTED_LINES = 12


@dataclass(frozen=True)
class Table:
    # Each line's team, or None for a baseline, with its cells.
    lines: list[tuple[int | None, SafeString]]
    rows: dict[int, Row]
    notes: BoardNotes
    teams: int
    number: int = 1

    def body(self, *, own: int | None) -> SafeString:
        """The table's rows, with the viewer's own marked."""
        rows = (f"<tr {_attributes(team, own=own)}>{cells}</tr>" for team, cells in self.lines)
        return SafeString("\n".join(rows))

    def position_of(self, team_id: int) -> Position | None:
        if team_id not in self.rows:
            return None
        above = (self.number - 1) * PAGE_SIZE + list(self.rows).index(team_id)
        return Position(self.rows[team_id], above)


def _attributes(team_id: int | None, *, own: int | None) -> str:
    if team_id is None:
        return 'class="baseline"'
    return f'id="team-{team_id:d}"' + (' aria-current="true"' if team_id == own else "")


def decimals_of(lines: list[Baseline | Row]) -> int:
    return max((len(format_score(line.score).partition(".")[2]) for line in lines), default=0)


@lru_cache(maxsize=4096)
def _cells(line: Baseline | Row, *, time_zone: str, **layout: int) -> SafeString:
    """Cached: in a rush a page is rendered several times a second, and few of its lines change."""
    context = {"line": line, "competition": Competition(time_zone=time_zone), **layout}
    return SafeString(get_template("core/boards/board_cells.html").render(context))


def render(
    board: Board,
    rows: list[Row],
    baselines: list[Baseline],
    *,
    teams: int,
    number: int = 1,
    projected: bool = False,
) -> Table:
    lines = board.merged(rows, baselines)
    notes = board.notes()
    cells = partial(
        _cells,
        time_zone=board.competition.time_zone,
        private=board.part == Part.PRIVATE,
        intervals=notes.has_intervals and not projected,
        projected=projected,
        decimals=decimals_of(lines),
    )
    rendered = [(getattr(line, "team_id", None), cells(line)) for line in lines]
    return Table(rendered, {row.team_id: row for row in rows}, notes, teams, number)


@lru_cache(maxsize=16)
def _unpickled(snapshot: bytes) -> Table:
    """Cached by content: many polls get the same snapshot."""
    table: Table = pickle.loads(snapshot)
    return table


def page(seat: Seat, board: Board, number: int) -> tuple[Table, Position | None]:
    """The page and the viewer's position. It may lag behind other teams, but never their own.

    Staff, who are few and change any team, always get a new one.
    """
    key = _key(board, number)
    snapshot = None if seat.is_staff else cache.get(key)
    table = _unpickled(snapshot) if snapshot else None
    place = None
    if seat.participant and not seat.is_staff:
        shown = table.position_of(seat.team.pk) if table else None
        place = board.position_of(seat.team.pk, known=shown)
        if table and shown != (place if place and place.page == table.number else None):
            table = None
    if table is None:
        found = Paginator(board, PAGE_SIZE).get_page(number)
        teams = found.paginator.count
        table = render(board, list(found), board.baselines(), teams=teams, number=found.number)
        cache.set(key, pickle.dumps(table), SNAPSHOT_SECONDS)
    return table, (place and table.position_of(place.row.team_id)) or place


def top(board: Board) -> Table:
    """As many lines as fit a projector. Baselines take at most a third of them."""
    baselines = board.baselines()[: PROJECTED_LINES // 3]
    rows = board[: PROJECTED_LINES - len(baselines)]
    return render(board, rows, baselines, teams=len(rows), projected=True)


def _key(board: Board, number: int) -> str:
    competition = board.competition
    edition = f"{competition.revision_id}:{schedule.is_revealed(competition)}"
    return f"table:{competition.folder}:{edition}:{board.part}:{number}"
