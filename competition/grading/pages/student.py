"""One student's points: the staff's page, with marks and the override, and the Points tab."""

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from competition.access import Seat
from competition.core.reads.students import Progress
from competition.errors import Conflict, Refused
from competition.grading.actions import marks, overrides
from competition.grading.pages.forms import MarkForm, OverrideForm
from competition.grading.reads import gradebook, history, own_points
from competition.grading.reads.gradebook import Grade
from competition.grading.reads.marks import Marks
from competition.http import repeated_forms
from competition.http.pages import (
    post_data_for,
    redirect_with_message,
    render_page,
    route,
    showing_refusals,
)
from competition.models import Role


def _mark_forms(request: HttpRequest, seat: Seat, grade: Grade) -> dict[str, MarkForm]:
    """A form for each of the team's marks, by the part's name."""
    student, found = grade.student, {}
    if grade.assessment and student.team_id and student.status != Progress.DISQUALIFIED:
        marks = Marks(seat.competition)
        for number, part in enumerate(marks.parts):
            bound = post_data_for(request, f"mark:{part.name}") | {"auto_id": f"mark{number}_%s"}
            given = marks.of_team(student.team_id, part)
            found[part.name] = MarkForm(part, given, team=student.team, **bound)
    return found


def _override(seat: Seat, student_key: str, form: OverrideForm) -> str:
    """Save the override and return a message, or "" if the form now has an error or a question."""
    points, reason = form.cleaned_data["points"], form.cleaned_data["reason"]
    with showing_refusals(form):
        try:
            overrides.override(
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


def student_page(request: HttpRequest, seat: Seat, student_key: str) -> HttpResponse:
    book = gradebook.for_one_student(seat, student_key)
    (line,) = book.grades
    here = ("grade", seat.competition.slug, student_key)
    of_team = _mark_forms(request, seat, line)
    for name, form in of_team.items():
        if form.is_valid() and line.student.team_id:
            with showing_refusals(form):
                news = marks.set_mark(seat, line.student.team_id, part=name, **form.edited())
                return redirect_with_message(
                    request, "The mark is saved." if news else "Nothing has changed.", *here
                )
    override = OverrideForm(line.override, **post_data_for(request, "override"))
    if override.is_valid() and (text := _override(seat, student_key, override)):
        return redirect_with_message(request, text, *here)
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
        changes=history.final_points_changes(seat.competition, line.student.known_as),
    )


@require_safe
def points_tab(request: HttpRequest, seat: Seat) -> HttpResponse:
    return render_page(request, seat, "grading/points.html", own=own_points.points_of(seat))


urlpatterns = [
    route("points/", points_tab, "points", Role.VISITOR),
    route("manage/gradebook/students/<slug:student_key>/", student_page, "grade", Role.ASSISTANT),
]
