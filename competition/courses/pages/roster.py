"""The class on the staff's side, and the invitation on the student's."""

from django.contrib.auth.decorators import login_not_required
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from competition import access
from competition.access import AnySeat, Seat
from competition.accounts.actions import passwords
from competition.core.pages.forms.joining import JoinForm
from competition.core.reads import students
from competition.core.reads.students import Progress
from competition.core.reads.uncounted import Uncounted
from competition.core.responses import generated
from competition.courses.actions import class_lists, enrolment, roster
from competition.courses.pages.forms import roster as forms
from competition.courses.pages.forms.class_lists import (
    ClassListForm,
    Reading,
    ReadingForm,
    first_reading,
    pack,
    unpack,
)
from competition.courses.reads import invitations
from competition.courses.rules.changes import Changes
from competition.courses.rules.class_list import ClassList
from competition.courses.rules.columns import FIELDS
from competition.errors import Conflict
from competition.grading.reads import gradebook
from competition.grading.reads.held import narrowed
from competition.http.pages import (
    paginate,
    post_data,
    redirect_with_message,
    render_page,
    route,
    routes,
    search_text,
    showing_refusals,
    sign_up_first,
    url,
)
from competition.infra import links
from competition.models import WAITING, Competition, Role, RosterEntry, User
from competition.owners import owner_of
from scoring.tables.messages import counted


@require_safe
def class_page(request: HttpRequest, seat: AnySeat) -> HttpResponse:
    everybody = students.in_class(seat)
    has_roster = any(student.entry_id for student in everybody)
    groups = {
        str(kind): [s for s in everybody if (s.uncounted or s.status) == kind]
        for kind in (*Progress, *Uncounted)
    }
    groups["not on the roster"] = students.unlisted(everybody) if has_roster else []
    chosen, text = request.GET.get("show", ""), search_text(request)
    found = [s for s in groups.get(chosen, everybody) if students.matches(s, text)]
    if held := narrowed(request.GET, seat):
        found = [s for s in found if s.key in held.students or s.key in held.to_match]
    mailing = invitations.last_mailing(seat.course)
    return render_page(
        request,
        seat,
        "courses/students.html",
        page=paginate(request, found),
        narrowed=held,
        total=len(everybody),
        groups=[(name, len(group)) for name, group in groups.items() if group],
        chosen=chosen if chosen in groups else "",
        has_roster=has_roster,
        roster_only=students.needs_roster(seat),
        unlisted=len(groups["not on the roster"]),
        waiting=invitations.waiting(seat.course).count(),
        unmailed=invitations.unmailed(seat.course).count(),
        mailing=mailing,
        sending=mailing and mailing.status in WAITING,
    )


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
    plan = roster.preview(seat, given)
    form = forms.ApplyForm(seat.course, plan, data=request.POST)
    if form.is_valid():
        with showing_refusals(form):
            basis = request.POST.get("basis", "")
            plan = roster.apply(seat, given, basis=basis, **form.choices())
            told = f"The roster has {plan.summary}"
            return redirect_with_message(request, told, url(seat, "students"))
        fixed, scope = map(form.choices().get, ("teams_fixed", "competitions"))
        plan = roster.preview(seat, given, teams_fixed=fixed, competitions=scope)
        form.ask_again(plan)
    return _preview(request, seat, reading, given, plan, form)


@never_cache
def reapply(request: HttpRequest, seat: Seat) -> HttpResponse:
    """The stored roster, for a competition that does not follow it."""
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
    holds = [held for held in gradebook.read(seat).held if held.hold.needs_roster]
    return render_page(request, seat, "courses/reapply.html", form=form, plan=plan, holds=holds)


@never_cache
def student(request: HttpRequest, seat: AnySeat, entry_id: int) -> HttpResponse:
    entry = invitations.entry(seat, entry_id)
    unlisted = students.unlisted(students.in_class(seat))
    form = forms.AssignForm(unlisted, **post_data(request))
    if form.is_valid():
        with showing_refusals(form):
            enrolment.assign(seat, entry_id, **form.cleaned_data)
            return redirect_with_message(
                request, f"{entry.name} has joined.", url(seat, "students")
            )
    link = invitations.link(entry, base_url=links.base_url(request))
    context = {"entry": entry, "link": link, "form": form, "unlisted": unlisted}
    return render_page(request, seat, "courses/student.html", **context)


@require_POST
def reissue(request: HttpRequest, seat: AnySeat, entry_id: int) -> HttpResponse:
    enrolment.reissue(seat, entry_id, release="release" in request.POST)
    told = "Here is the new link. The old one no longer works."
    return redirect_with_message(request, told, url(seat, "student", entry_id))


@never_cache
@require_POST
def reset_link(request: HttpRequest, seat: AnySeat, user_id: int) -> HttpResponse:
    token = passwords.token_from_staff(seat, user_id)
    return render_page(
        request,
        seat,
        "courses/reset_link.html",
        account=passwords.account_for(token),
        link=links.absolute(request, "reset_password", token),
        days=passwords.LIFETIME.days,
    )


@never_cache
@require_safe
def mail_merge(request: HttpRequest, seat: AnySeat) -> HttpResponse:
    return generated.sheet(invitations.mail_merge(seat, base_url=links.base_url(request)))


@require_POST
def mail(request: HttpRequest, seat: AnySeat) -> HttpResponse:
    count = enrolment.mail_invitations(seat, again="again" in request.POST)
    told = f"Sending {counted(count, 'invitation')}."
    return redirect_with_message(request, told, url(seat, "students"))


@login_not_required
@never_cache
def invitation(request: HttpRequest, token: str) -> HttpResponse:
    user = request.user
    entry = invitations.entry_for_link(token, user)
    owner = owner_of(entry.course)
    if not isinstance(user, User):
        return sign_up_first(request, title=owner.subject.title)
    if reason := enrolment.why_not(user.pk, entry):
        raise Conflict(f"This link is for {entry.name}. {reason}")
    if competition := owner.lone_competition:
        return _join_competition(request, competition, user, entry, token)
    if request.method == "POST":
        enrolment.claim(user, token)
        return redirect_with_message(request, "You are in the course.", "course", entry.course.slug)
    if entry.user_id:
        return redirect("course", entry.course.slug)
    return render(request, "courses/enrol.html", {"course": entry.course, "entry": entry})


def _join_competition(
    request: HttpRequest, competition: Competition, user: User, entry: RosterEntry, token: str
) -> HttpResponse:
    place = competition.participants.filter(user=user).select_related("team").first()
    if entry.user_id and access.places_of(user).filter(competition=competition).exists():
        return redirect("overview", competition.slug)
    form = JoinForm(competition, **post_data(request))
    if place:
        del form.fields["team_name"]
    if form.is_valid():
        with showing_refusals(form):
            enrolment.claim(user, token, team_name=form.cleaned_data.get("team_name", ""))
            team = access.seat(user, competition.slug).team
            return redirect_with_message(
                request, f"You are in, as “{team.name}”.", "data", competition.slug
            )
    context = {"competition": competition, "form": form, "entry": entry, "place": place}
    return render(request, "courses/join.html", context)


STUDENTS, ROSTER = "manage/students/", "manage/roster/"
urlpatterns = [
    *routes(STUDENTS, class_page, "students", Role.ASSISTANT),
    *routes(f"{STUDENTS}<int:user_id>/reset-link/", reset_link, "student_reset", Role.ASSISTANT),
    *routes(ROSTER, upload, "roster", Role.ORGANIZER),
    *routes(f"{ROSTER}apply/", apply, "apply_roster", Role.ORGANIZER),
    route(f"{ROSTER}again/", reapply, "reapply_roster", Role.ORGANIZER),
    *routes(f"{ROSTER}<int:entry_id>/", student, "student", Role.ORGANIZER),
    *routes(f"{ROSTER}<int:entry_id>/reissue/", reissue, "reissue_invitation", Role.ORGANIZER),
    *routes("manage/invitations.csv", mail_merge, "invitations", Role.ORGANIZER),
    *routes("manage/invitations/mail/", mail, "mail_invitations", Role.ORGANIZER),
    path("invite/<slug:token>/", invitation, name="invitation"),
]
