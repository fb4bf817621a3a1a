"""The staff's list of students, and the page of one roster entry."""

from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from competition.access import AnySeat
from competition.accounts.actions import passwords
from competition.core.reads import students
from competition.core.reads.students import Progress
from competition.core.reads.uncounted import Uncounted
from competition.courses.actions import enrolment
from competition.courses.pages.forms import roster as forms
from competition.courses.reads import invitations
from competition.grading.reads.hold_filter import filter_from_query
from competition.http.pages import (
    paginate,
    post_data,
    redirect_with_message,
    render_page,
    routes,
    search_text,
    showing_refusals,
    url,
)
from competition.infra import links
from competition.models import WAITING, Role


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
    if held := filter_from_query(request.GET, seat):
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


urlpatterns = [
    *routes("manage/students/", class_page, "students", Role.ASSISTANT),
    *routes(
        "manage/students/<int:user_id>/reset-link/", reset_link, "student_reset", Role.ASSISTANT
    ),
    *routes("manage/roster/<int:entry_id>/", student, "student", Role.ORGANIZER),
]
