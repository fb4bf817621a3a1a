"""The gradebook with the editor of its scheme, one student's explanation, and the Points tab."""

import json
from hashlib import sha256
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.http import urlencode
from django.views.decorators.http import require_POST, require_safe

from competition.access import Seat
from competition.core.actions import lifecycle
from competition.core.reads import students
from competition.core.reads.students import Progress
from competition.core.responses import generated
from competition.errors import Conflict, Refused
from competition.grading.actions import grading, waivers
from competition.grading.pages.forms import (
    KINDS,
    PRESETS,
    MarkForm,
    OverrideForm,
    SchemeEditor,
    WaiverForm,
)
from competition.grading.pages.histograms import histogram
from competition.grading.reads import changes, exports, gradebook, own
from competition.grading.reads.gradebook import Grade, Gradebook
from competition.grading.reads.held import narrowed
from competition.grading.reads.marks import Marks
from competition.grading.rules import schemes
from competition.http import repeated_forms
from competition.http.pages import (
    paginate,
    post_data_for,
    redirect_with_message,
    render_page,
    route,
    search_text,
    showing_refusals,
)
from competition.models import Competition, Role
from scoring.tables.messages import counted


def _stamp(competition: Competition) -> str:
    """It changes with the scores and with the saved scheme."""
    state = json.dumps([competition.revision_id, competition.grading], sort_keys=True)
    return sha256(state.encode()).hexdigest()[:12]


def _figures(book: Gradebook) -> dict[str, Any]:
    points = [grade.points for grade in book.grades if grade.points is not None]
    if not points:
        return {}
    return {
        "mean": sum(points) / len(points),
        "full": sum(one >= (book.possible or 0) for one in points),
        "none": points.count(0),
        "bars": histogram(points, possible=book.possible or 0),
    }


def grades(request: HttpRequest, seat: Seat) -> HttpResponse:
    competition, saving, book = seat.competition, request.method == "POST", None
    sent, stamp = request.POST if saving else request.GET, _stamp(competition)
    names = schemes.baseline_names(competition)
    editor = SchemeEditor(sent, saved=schemes.stored(competition), names=names)
    if saving and sent.get("opened_on", stamp) != stamp:
        told = "The scores or the saved scheme have changed since you began. Check, then save."
        messages.warning(request, told)
        return redirect(f"{request.path}?{urlencode([*editor.carried(), ('opened_on', stamp)])}")
    if scheme := editor.scheme():
        try:
            if saving:
                grading.save_scheme(seat, scheme)
                return redirect_with_message(
                    request, "The scheme is saved.", "gradebook", competition.slug
                )
            book = gradebook.read(seat, trying=scheme)
        except Refused as refusal:
            repeated_forms.allow_repeat()
            editor.blame(refusal)
    previewing, book = book is not None, book or gradebook.read(seat)
    return render_page(
        request,
        seat,
        "grading/gradebook.html",
        editor=editor,
        opened_on=sent.get("opened_on", stamp),
        presets=PRESETS,
        kinds=KINDS,
        previewing=previewing,
        unsaved=book.scheme != schemes.saved(competition),
        stale=schemes.is_stale(competition),
        **_of_class(request, seat, book),
    )


def _of_class(request: HttpRequest, seat: Seat, book: Gradebook) -> dict[str, Any]:
    everybody, text = [grade.student for grade in book.grades], search_text(request)
    has_roster = any(student.entry_id for student in everybody)
    found = [grade for grade in book.grades if students.matches(grade.student, text)]
    if held := narrowed(request.GET, seat, book):
        found = [grade for grade in found if grade.student.key in held.students]
    history = changes.to_final_points(seat.competition)
    changed = [one for one in history if one.at.isoformat() == request.GET.get("changed")]
    if keys := {key for one in changed for key in one.students}:
        found = [grade for grade in found if keys.intersection(grade.student.known_as)]
    page = paginate(request, found)
    return {
        "book": book,
        "page": page,
        "narrowed": held,
        "changes": history,
        "changed": changed,
        "from_two": any(grade.from_two_submissions for grade in page),
        "has_roster": has_roster,
        "not_importable": exports.why_not_importable(book),
        **_figures(book),
    }


@require_POST
def show_points(request: HttpRequest, seat: Seat) -> HttpResponse:
    shown = "show" in request.POST
    lifecycle.edit(seat, now=timezone.now(), show_points=shown)
    told = "Students now see their points." if shown else "Students no longer see their points."
    return redirect_with_message(request, told, "gradebook", seat.competition.slug)


def _mark_forms(request: HttpRequest, seat: Seat, grade: Grade) -> dict[str, MarkForm]:
    """For the team's mark, by part."""
    student, found = grade.student, {}
    if grade.assessment and student.team_id and student.status != Progress.DISQUALIFIED:
        marks = Marks(seat.competition)
        for number, part in enumerate(marks.parts):
            bound = post_data_for(request, f"mark:{part.name}") | {"auto_id": f"mark{number}_%s"}
            given = marks.of_team(student.team_id, part)
            found[part.name] = MarkForm(part, given, team=student.team, **bound)
    return found


def _override(seat: Seat, student_key: str, form: OverrideForm) -> str:
    """What was done. Empty if the form now has an error or a question."""
    points, reason = form.cleaned_data["points"], form.cleaned_data["reason"]
    with showing_refusals(form):
        try:
            grading.override(
                seat, student_key, points=points, reason=reason, allow_above=form.is_confirmed()
            )
        except Refused as refusal:
            if refusal.field != "allow_above":
                raise
            repeated_forms.allow_repeat()
            form.ask(refusal.detail)
        else:
            return f"The override is {'undone' if points is None else 'saved'}."
    return ""


def grade(request: HttpRequest, seat: Seat, student_key: str) -> HttpResponse:
    book = gradebook.of_one(seat, student_key)
    (line,) = book.grades
    here = ("grade", seat.competition.slug, student_key)
    of_team = _mark_forms(request, seat, line)
    for name, form in of_team.items():
        if form.is_valid() and line.student.team_id:
            with showing_refusals(form):
                news = grading.set_mark(seat, line.student.team_id, part=name, **form.edited())
                return redirect_with_message(
                    request, "The mark is saved." if news else "Nothing has changed.", *here
                )
    override = OverrideForm(line.override, **post_data_for(request, "override"))
    if override.is_valid() and (told := _override(seat, student_key, override)):
        return redirect_with_message(request, told, *here)
    offered = [*of_team.values(), override]
    if "form" in request.POST and not any(one.is_bound for one in offered):
        raise Conflict(
            "Nothing is saved. The scheme, or this student's team or mark, has changed since you "
            "opened the page."
        )
    return render_page(
        request,
        seat,
        "grading/grade.html",
        book=book,
        grade=line,
        marks=of_team,
        override=override,
        changes=changes.to_final_points(seat.competition, line.student.known_as),
    )


@require_POST
def waive(request: HttpRequest, seat: Seat) -> HttpResponse:
    form = WaiverForm(request.POST)
    if not form.is_valid():
        raise Refused(" ".join(str(one) for errors in form.errors.values() for one in errors))
    asked, waived = form.cleaned_data, "put_back" not in request.POST
    count = waivers.waive(seat, **asked, waived=waived)
    told = f"The hold is {'waived' if waived else 'back'} for {counted(count, 'student')}."
    here = ("grade", seat.competition.slug, asked["student"])
    return redirect_with_message(
        request, told, *(here if asked["student"] else ("gradebook", here[1]))
    )


@require_safe
def points(request: HttpRequest, seat: Seat) -> HttpResponse:
    return render_page(request, seat, "grading/points.html", own=own.points_of(seat))


@require_safe
def export(request: HttpRequest, seat: Seat, name: str) -> HttpResponse:
    return generated.sheet(exports.export(seat, name, part=request.GET.get("part", "")))


urlpatterns = [
    route("points/", points, "points", Role.VISITOR),
    route("manage/gradebook/", grades, "gradebook", Role.ASSISTANT),
    route("manage/gradebook/shown/", show_points, "show_points", Role.ORGANIZER),
    route("manage/gradebook/waivers/", waive, "waive", Role.ORGANIZER),
    route("manage/gradebook/students/<slug:student_key>/", grade, "grade", Role.ASSISTANT),
    route("manage/gradebook/<str:name>", export, "export_gradebook", Role.ASSISTANT),
]
