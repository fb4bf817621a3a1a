"""The tabs Overview, Data and Rules."""

from django.http import FileResponse, HttpRequest, HttpResponse
from django.utils import timezone

from competition.access import Seat
from competition.core import hooks
from competition.core.reads import announcements, boards
from competition.core.responses import downloads as responses
from competition.core.rules import downloads
from competition.errors import Forbidden
from competition.http.pages import paginate, render_page, route
from competition.models import Role

COLUMNS_A_PAGE = 200
PURPOSES = {
    downloads.TRAIN: "Labelled rows to learn from.",
    "test.csv": "The rows to predict. Public and private rows are mixed, and unmarked.",
    downloads.SAMPLE: "Valid predictions that know nothing. Yours have the same columns.",
    "sample_submission.txt": "The same, as one prediction a line in the order of test.csv.",
    "train.zip": "The files that train.csv names.",
    "test.zip": "The files that test.csv names.",
    "folds.csv": "Cross-validation folds for the train rows, split as the test rows were.",
}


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
    purposes = {**PURPOSES, **hooks.kind_of(seat.competition).file_purposes}
    report = seat.competition.split.totals
    page = paginate(request, report.columns, COLUMNS_A_PAGE)
    return render_page(
        request,
        seat,
        "core/about/data.html",
        files=[(f, purposes.get(f.name)) for f in released if f.name != downloads.ARCHIVE],
        has_archive=any(file.name == downloads.ARCHIVE for file in released),
        page=page,
        columns=page.object_list,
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
