"""The staff's pages for collecting hand-ins and marking them, in a table or from a sheet."""

from django import forms
from django.http import FileResponse, HttpRequest, HttpResponse
from django.utils import timezone

from competition.access import Seat
from competition.core.reads import students
from competition.errors import Conflict
from competition.grading.actions import marks
from competition.grading.reads.hold_filter import filter_from_query
from competition.hand_ins import responses
from competition.hand_ins.actions import sheets
from competition.hand_ins.pages.forms import PreviewedForm, SheetForm
from competition.hand_ins.pages.mark_table import count_stray_marks, team_rows
from competition.hand_ins.reads import marking
from competition.hand_ins.reads.marking import TeamWork
from competition.hand_ins.rules import asked_names
from competition.http.pages import (
    paginate,
    post_data,
    post_data_for,
    redirect_with_message,
    render_page,
    route,
    search_text,
    showing_refusals,
)
from competition.models import Role

# With every part's inputs, a page stays within Django's 1,000 fields.
TEAMS_A_PAGE = 20


def _is_wanted(request: HttpRequest, team: TeamWork) -> bool:
    kinds = {"missing": bool(team.status.missing), "unmarked": team.unmarked}
    text = search_text(request)
    named = text.casefold() in team.status.team.casefold()
    found = named or any(students.matches(student, text) for student in team.members)
    return found and kinds.get(request.GET.get("show", ""), True)


def marking_page(request: HttpRequest, seat: Seat) -> HttpResponse:
    work, sent = marking.class_work(seat, now=timezone.now()), request.POST.dict()
    found = [team for team in work.teams if _is_wanted(request, team)]
    if held := filter_from_query(request.GET, seat):
        found = [team for team in found if any(one.key in held.students for one in team.members)]
    page = paginate(request, found, TEAMS_A_PAGE)
    # The page that was sent may have held other teams than it would now.
    teams = [team for team in work.teams if f"stamp-{team.status.team_id}" in sent]
    shown, form = team_rows(work, teams or list(page), sent), forms.Form(**post_data(request))
    if form.is_valid():
        with showing_refusals(form):
            cells = [one for line in shown for one in line.cells]
            if any(one.problem for one in cells):
                raise Conflict("No mark is saved. Something below needs a look.")
            if gone := count_stray_marks(shown, sent):
                raise Conflict(
                    "No mark is saved. Marks for teams or parts that have gone since you opened "
                    f"the page: {gone}. Check the page, and save again."
                )
            count = marks.enter(seat, [one.change for one in cells if one.change])
            return redirect_with_message(
                request, f"Marks changed: {count}.", request.get_full_path()
            )
    return render_page(
        request,
        seat,
        "hand_ins/marking.html",
        work=work,
        narrowed=held,
        page=page,
        lines=shown,
        form=form,
        asked=asked_names(seat.competition),
        lacking=sum(bool(team.status.missing) for team in work.teams),
    )


def upload_marks(request: HttpRequest, seat: Seat) -> HttpResponse:
    form = SheetForm(**post_data_for(request, "sheet"))
    previewed = PreviewedForm(**post_data_for(request, "apply"))
    if previewed.is_valid():
        with showing_refusals(previewed):
            count = marks.enter(seat, previewed.cleaned_data["changes"])
            return redirect_with_message(
                request, f"Marks changed: {count}.", "hand_ins", seat.competition.slug
            )
    reading = None
    if form.is_valid():
        with showing_refusals(form):
            reading = sheets.read_sheet(seat, **form.cleaned_data, now=timezone.now())
            previewed = PreviewedForm.carrying(reading.changes)
    context = {"form": form, "previewed": previewed, "reading": reading}
    return render_page(request, seat, "hand_ins/sheet.html", **context)


def archive(request: HttpRequest, seat: Seat) -> FileResponse:
    return responses.archive(seat, now=timezone.now())


def csv_sheet(request: HttpRequest, seat: Seat) -> HttpResponse:
    return responses.sheet(seat, "csv", now=timezone.now())


def excel_sheet(request: HttpRequest, seat: Seat) -> HttpResponse:
    return responses.sheet(seat, "xlsx", now=timezone.now())


urlpatterns = [
    route("manage/hand-ins/", marking_page, "hand_ins", Role.ASSISTANT),
    route("manage/hand-ins.zip", archive, "hand_ins_archive", Role.ASSISTANT),
    route("manage/marks/", upload_marks, "upload_marks", Role.ASSISTANT),
    route("manage/marks.csv", csv_sheet, "mark_sheet", Role.ASSISTANT),
    route("manage/marks.xlsx", excel_sheet, "mark_sheet_xlsx", Role.ASSISTANT),
]
