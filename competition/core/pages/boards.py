"""The boards, on a page and on the projector."""

from functools import partial
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import conditional_page
from django_htmx.http import HttpResponseClientRefresh

from competition.access import Seat
from competition.core.pages import board_table, header, plots
from competition.core.reads import boards, competition_status, team_status
from competition.core.reads.boards import PAGE_SIZE, Board, Part
from competition.http.pages import render_page, route, search_text
from competition.models import Role

MOST_UNCOVERED = 1000
LEADERS = 5


def _board_context(request: HttpRequest, seat: Seat, board: Board) -> dict[str, Any]:
    """The context of the part of the board page that polling replaces."""
    own = seat.team.pk if seat.participant else None
    private = board.part == Part.PRIVATE
    if text := search_text(request):
        rows = board.search(text)
        table = board_table.render(board, rows, [], teams=len(rows))
        place = board.position_of(own) if own else None
    else:
        asked = request.GET.get("page", "")
        number = int(asked) if asked.isdecimal() and len(asked) < 6 else 1
        table, place = board_table.page(seat, board, max(1, number))
    deciding = board.part == boards.deciding_part(seat.competition)
    return {
        "table": table,
        "body": table.body(own=own),
        "page": Paginator(range(table.teams), PAGE_SIZE).page(table.number),
        "here": reverse("board" if deciding else "public_board", args=[seat.competition.slug]),
        "private": private,
        "searched": text,
        "place": place,
        "lost": team_status.lost_submission_ids(seat) if private else [],
        "waits_for": competition_status.reveal_waits_for(
            seat.competition, for_staff=seat.is_staff, now=timezone.now()
        ),
    }


def board_page(request: HttpRequest, seat: Seat, *, part: Part | None = None) -> HttpResponse:
    board = Board(seat, part or boards.deciding_part(seat.competition))
    return render_page(
        request, seat, "core/boards/board.html", **_board_context(request, seat, board)
    )


@gzip_page
@conditional_page
def rows(request: HttpRequest, seat: Seat) -> HttpResponse:
    """The deciding board's rows, which an open page polls for."""
    if header.is_outdated(request, seat, now=timezone.now()):
        return HttpResponseClientRefresh()
    board = Board(seat, boards.deciding_part(seat.competition))
    if "projected" in request.GET:
        return _render_projected(
            request, seat, "core/boards/projected.html", board, board_table.top(board)
        )
    if "top" in request.GET:
        return render_page(request, seat, "core/boards/top.html", top=boards.top(seat))
    return render_page(
        request, seat, "core/boards/listing.html", **_board_context(request, seat, board)
    )


def leaders(request: HttpRequest, seat: Seat) -> HttpResponse:
    """A chart of the leading teams' best public scores over time."""
    improvements = Board(seat, Part.PUBLIC).improvements(LEADERS)
    moments = [moment for steps in improvements.values() for moment, _ in steps]
    if not moments:
        return HttpResponse()
    since, until = min(moments), max(min(timezone.now(), seat.competition.closes_at), *moments)
    plot = plots.plot(
        seat.competition,
        {
            team: [(at.timestamp(), score) for at, score in steps]
            for team, steps in improvements.items()
        },
        steps_until=until.timestamp(),
    )
    return render_page(
        request, seat, "core/boards/leaders.html", plot=plot, since=since, until=until
    )


def _render_projected(
    request: HttpRequest, seat: Seat, template: str, board: Board, table: board_table.Table
) -> HttpResponse:
    return render_page(
        request,
        seat,
        template,
        table=table,
        body=table.body(own=None),
        projected=True,
        private=board.part == Part.PRIVATE,
        # The whole class sees the projector, even if staff have opened it.
        waits_for=competition_status.reveal_waits_for(
            seat.competition, for_staff=False, now=timezone.now()
        ),
    )


def projector(request: HttpRequest, seat: Seat) -> HttpResponse:
    board = Board(seat, boards.deciding_part(seat.competition))
    if board.part == Part.PUBLIC:
        return _render_projected(
            request, seat, "core/boards/projector.html", board, board_table.top(board)
        )
    rows = board[:MOST_UNCOVERED]
    table = board_table.render(board, rows, board.baselines(), teams=len(rows), projected=True)
    return _render_projected(request, seat, "core/boards/uncover.html", board, table)


urlpatterns = [
    route("leaderboard/", board_page, "board", Role.VISITOR),
    route(
        "leaderboard/public/", partial(board_page, part=Part.PUBLIC), "public_board", Role.VISITOR
    ),
    route(
        "leaderboard/private/",
        partial(board_page, part=Part.PRIVATE),
        "private_board",
        Role.VISITOR,
    ),
    route("leaderboard/rows/", rows, "board_rows", Role.VISITOR),
    route("leaderboard/leaders/", leaders, "leaders", Role.VISITOR),
    route("projector/", projector, "projector", Role.VISITOR),
]
