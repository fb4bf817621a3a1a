"""The tabs Overview, Data and Rules."""

from django.http import FileResponse, HttpRequest, HttpResponse
from django.utils import timezone

from competition.access import Seat
from competition.core.reads import announcements, boards, descriptions
from competition.core.responses import downloads as responses
from competition.core.rules import downloads
from competition.errors import Forbidden
from competition.http.pages import paginate, render_page, route
from competition.models import Role

COLUMNS_A_PAGE = 200


def overview(request: HttpRequest, seat: Seat) -> HttpResponse:
    return render_page(
        request,
        seat,
        "core/about/overview.html",
        announcements=announcements.newest_first(seat),
        top=boards.top(seat),
    )


def data(request: HttpRequest, seat: Seat) -> HttpResponse:
    try:
        released = list(downloads.released(seat, now=timezone.now()))
    except Forbidden as refusal:
        return render_page(request, seat, "core/about/data.html", not_yet=refusal.detail)
    entries = descriptions.entries(seat.competition, withheld=False)
    of_files = descriptions.texts(entries, descriptions.FILE)
    of_columns = descriptions.texts(entries, descriptions.COLUMN)
    report = seat.competition.split.totals
    page = paginate(request, report.columns, COLUMNS_A_PAGE)
    in_train = {column.name for column in report.columns}
    return render_page(
        request,
        seat,
        "core/about/data.html",
        files=[(f, of_files.get(f.name)) for f in released if f.name != downloads.ARCHIVE],
        has_archive=any(file.name == downloads.ARCHIVE for file in released),
        page=page,
        columns=page.object_list,
        described=[(column, of_columns[column.name]) for column in page],
        other_columns=[(n, text) for n, text in of_columns.items() if text and n not in in_train],
        rows=[row[page.start_index() - 1 : page.end_index()] for row in report.head],
    )


def download(request: HttpRequest, seat: Seat, name: str) -> FileResponse:
    found = downloads.find(seat, name, now=timezone.now())
    return responses.download(found.path, name=found.name)


def rules(request: HttpRequest, seat: Seat) -> HttpResponse:
    return render_page(request, seat, "core/about/rules.html")


urlpatterns = [
    route("", overview, "overview", Role.VISITOR),
    route("data/", data, "data", Role.PARTICIPANT),
    route("files/<str:name>", download, "download", Role.PARTICIPANT),
    route("rules/", rules, "rules", Role.VISITOR),
]
