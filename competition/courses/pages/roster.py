"""Uploading a class list, previewing its changes, and applying it."""

from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from competition.access import AnySeat, Seat
from competition.courses.actions import class_lists, roster
from competition.courses.pages.forms import roster as forms
from competition.courses.pages.forms.class_lists import (
    ClassListForm,
    Reading,
    ReadingForm,
    first_reading,
    pack,
    unpack,
)
from competition.courses.rules.class_list import ClassList
from competition.courses.rules.columns import FIELDS
from competition.courses.rules.roster_changes import Changes
from competition.grading.reads import gradebook
from competition.http.pages import (
    post_data,
    redirect_with_message,
    render_page,
    route,
    routes,
    showing_refusals,
    url,
)
from competition.models import Role


@never_cache
def upload(request: HttpRequest, seat: AnySeat) -> HttpResponse:
    form = ClassListForm(**post_data(request))
    if form.is_valid():
        with showing_refusals(form):
            reading = first_reading(seat.course, class_lists.load(seat, **form.cleaned_data))
            return _reread(request, seat, reading)
    return render_page(request, seat, "courses/roster.html", form=form)


def _interpret(reading: Reading) -> ClassList:
    return class_lists.interpret(
        reading.file, assigned=reading.assigned, mail_domain=reading.mail_domain
    )


def _reread(request: HttpRequest, seat: AnySeat, reading: Reading) -> HttpResponse:
    """The preview of this reading or, if the file cannot be read so, the choice of columns."""
    choices = ReadingForm(reading, ReadingForm(reading).initial)
    with showing_refusals(choices):
        given = _interpret(reading)
        plan = roster.preview(seat, given)
        form = forms.ApplyForm.carried_over(seat.course, plan, request.POST)
        return _preview(request, seat, reading, given, plan, form)
    ticks = [prefix + name for name in forms.ApplyForm.SETTINGS for prefix in ("", "initial-")]
    return render_page(
        request,
        seat,
        "courses/columns.html",
        ticks=[(name, request.POST[name]) for name in ticks if name in request.POST],
        packed=pack(seat.course, reading),
        reading_form=choices,
        file_notes=reading.file.doubts,
    )


def _preview(
    request: HttpRequest,
    seat: AnySeat,
    reading: Reading,
    given: ClassList,
    plan: Changes,
    form: forms.ApplyForm,
) -> HttpResponse:
    return render_page(
        request,
        seat,
        "courses/preview.html",
        plan=plan,
        given=given,
        form=form,
        reading_form=ReadingForm(reading),
        packed=pack(seat.course, reading),
        read=[(FIELDS[field], column) for field, column in plan.columns.items()],
    )


@never_cache
@require_POST
def apply(request: HttpRequest, seat: AnySeat) -> HttpResponse:
    """Only what a preview has shown is applied, so other columns lead to another preview."""
    reading = unpack(seat.course, request.POST.get("class_list", ""))
    choices = ReadingForm(reading, request.POST)
    chosen = choices.chosen() if "mail_domain" in request.POST and choices.is_valid() else reading
    if chosen != reading or "reread" in request.POST:
        return _reread(request, seat, chosen)
    given = _interpret(reading)
    form = forms.ApplyForm(seat.course, roster.compare(seat, given), data=request.POST)
    if form.is_valid():
        with showing_refusals(form):
            basis = request.POST.get("basis", "")
            plan = roster.apply(seat, given, basis=basis, **form.choices())
            message = f"The roster has {plan.summary}"
            return redirect_with_message(request, message, url(seat, "students"))
    fixed, scope = map(form.choices().get, ("teams_fixed", "competitions"))
    plan = roster.preview(seat, given, teams_fixed=fixed, competitions=scope)
    form.ask_again(plan)
    return _preview(request, seat, reading, given, plan, form)


@never_cache
def reapply(request: HttpRequest, seat: Seat) -> HttpResponse:
    """Preview and apply the stored roster in a competition that does not follow it."""
    given, slug, form = (
        roster.as_stored(seat.course),
        seat.competition.slug,
        Form(**post_data(request)),
    )
    if form.is_valid():
        with showing_refusals(form):
            roster.apply(
                seat,
                given,
                competitions=[slug],
                allow_losses=True,
                basis=request.POST.get("basis", ""),
                logged_as=f"Applied the roster to {slug}.",
            )
            return redirect_with_message(request, "The roster is applied.", "gradebook", slug)
    plan = roster.preview(seat, given, competitions=[slug])
    holds = [held for held in gradebook.for_staff(seat).held if held.hold.needs_roster]
    return render_page(request, seat, "courses/reapply.html", form=form, plan=plan, holds=holds)


urlpatterns = [
    *routes("manage/roster/", upload, "roster", Role.ORGANIZER),
    *routes("manage/roster/apply/", apply, "apply_roster", Role.ORGANIZER),
    route("manage/roster/again/", reapply, "reapply_roster", Role.ORGANIZER),
]
