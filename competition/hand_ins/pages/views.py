"""Handing in code and reports; and for staff, collecting and marking them."""

from django import forms
from django.conf import settings
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from competition import access
from competition.access import Seat
from competition.core.reads import students
from competition.errors import Conflict, NotFound
from competition.grading.actions import marks
from competition.grading.reads.held import narrowed
from competition.hand_ins import responses
from competition.hand_ins.actions import hand_ins, sheets
from competition.hand_ins.pages.forms import HandInForm, PreviewedForm, SheetForm, lines, stray
from competition.hand_ins.reads import marking as hand_ins_marking
from competition.hand_ins.reads.marking import TeamWork
from competition.hand_ins.reads.receipts import of_team
from competition.hand_ins.rules import asked
from competition.http import receipt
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
from competition.models import HandIn, Role

# With every part's inputs, a page stays within Django's 1,000 fields.
TEAMS_A_PAGE = 20


def _received(new: list[HandIn]) -> str:
    if not new:
        return "The server has exactly that already, so the receipt stays as it is."
    return f"Received {', '.join(file.name for file in new)}."


def hand_in(request: HttpRequest, seat: Seat) -> HttpResponse:
    slug, now = seat.competition.slug, receipt.received_at(request)
    if seat.is_staff:
        return redirect("hand_ins", slug)
    form = HandInForm(**post_data(request))
    if form.is_valid():
        with showing_refusals(form):
            new = hand_ins.hand_in(seat, form.cleaned_data["files"], now=now)
            return redirect_with_message(request, _received(new), "hand_in", slug)
    due, limit = of_team(seat.competition, seat.team, now=now), settings.MAX_SUBMISSION_BYTES
    return render_page(request, seat, "hand_ins/own.html", due=due, form=form, limit=limit)


def handed_in_file(request: HttpRequest, seat: Seat, hand_in_id: int) -> FileResponse:
    return responses.file(seat, hand_in_id)


def _is_wanted(request: HttpRequest, team: TeamWork) -> bool:
    kinds = {"missing": bool(team.due.missing), "unmarked": team.unmarked}
    text = search_text(request)
    named = text.casefold() in team.due.team.casefold()
    found = named or any(students.matches(student, text) for student in team.members)
    return found and kinds.get(request.GET.get("show", ""), True)


def collect(request: HttpRequest, seat: Seat) -> HttpResponse:
    work, sent = hand_ins_marking.read(seat, now=timezone.now()), request.POST.dict()
    found = [team for team in work.teams if _is_wanted(request, team)]
    if held := narrowed(request.GET, seat):
        found = [team for team in found if any(one.key in held.students for one in team.members)]
    page = paginate(request, found, TEAMS_A_PAGE)
    # The page that was sent may have held other teams than it would now.
    teams = [team for team in work.teams if f"stamp-{team.due.team_id}" in sent]
    shown, form = lines(work, teams or list(page), sent), forms.Form(**post_data(request))
    if form.is_valid():
        with showing_refusals(form):
            cells = [one for line in shown for one in line.cells]
            if any(one.problem for one in cells):
                raise Conflict("No mark is saved. Something below needs a look.")
            if gone := stray(shown, sent):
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
        "hand_ins/collect.html",
        work=work,
        narrowed=held,
        page=page,
        lines=shown,
        form=form,
        asked=asked(seat.competition),
        lacking=sum(bool(team.due.missing) for team in work.teams),
    )


def team_hand_ins(request: HttpRequest, seat: Seat, team_id: int) -> HttpResponse:
    team, now = access.team(seat, team_id), receipt.received_at(request)
    if team.is_staff:
        raise NotFound("There is no such team.")
    form = HandInForm(**post_data(request))
    form.fields["files"].label = "The team's files"
    if form.is_valid():
        with showing_refusals(form):
            new = hand_ins.put_in(seat, team_id, form.cleaned_data["files"], now=now)
            return redirect_with_message(
                request, _received(new), "team_hand_ins", seat.competition.slug, team_id
            )
    due = of_team(seat.competition, team, now=now)
    return render_page(request, seat, "hand_ins/team.html", due=due, form=form)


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
    route("hand-in/", hand_in, "hand_in", Role.PARTICIPANT),
    route("hand-in/<int:hand_in_id>/file", handed_in_file, "handed_in_file", Role.PARTICIPANT),
    route("manage/hand-ins/", collect, "hand_ins", Role.ASSISTANT),
    route("manage/hand-ins/<int:team_id>/", team_hand_ins, "team_hand_ins", Role.ASSISTANT),
    route("manage/hand-ins.zip", archive, "hand_ins_archive", Role.ASSISTANT),
    route("manage/marks/", upload_marks, "upload_marks", Role.ASSISTANT),
    route("manage/marks.csv", csv_sheet, "mark_sheet", Role.ASSISTANT),
    route("manage/marks.xlsx", excel_sheet, "mark_sheet_xlsx", Role.ASSISTANT),
]
