"""A linked course's pages for staff: taking the roster, and sending points."""

from django.http import HttpRequest, HttpResponse, QueryDict
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from competition.access import CourseSeat, Seat
from competition.courses.actions import roster
from competition.courses.pages.forms.roster import ApplyForm
from competition.errors import Refused
from competition.http.pages import (
    course_route,
    paginate,
    post_data,
    redirect_with_message,
    render_page,
    route,
    showing_refusals,
)
from competition.lti.actions import launches, rosters, sending
from competition.lti.pages.forms import ReplaceForm
from competition.lti.reads import columns, members
from competition.models import Role
from competition.models.lti import Delivery


@require_safe
def overview(request: HttpRequest, seat: CourseSeat) -> HttpResponse:
    link = columns.link_of(seat)
    return render_page(
        request,
        seat,
        "lti/course.html",
        link=link,
        reading=rosters.is_being_read(link),
        competitions=[
            (one, columns.statuses(link, one)) for one in columns.launched_competitions(link)
        ],
    )


@require_POST
def change_link(request: HttpRequest, seat: CourseSeat) -> HttpResponse:
    asked, slug = request.POST.get("do"), seat.course.slug
    if asked == "unlink":
        launches.unlink(seat)
        return redirect_with_message(request, "The course is no longer linked.", "course", slug)
    if asked == "fetch":
        rosters.fetch(seat)
    elif asked in ("automatic", "manual"):
        sending.set_automatic(seat, on=asked == "automatic", now=timezone.now())
    return redirect_with_message(request, "", "course_platform", slug)


@never_cache
def roster_preview(request: HttpRequest, seat: CourseSeat) -> HttpResponse:
    link = columns.link_of(seat)
    shown, given = rosters.members_version(link), members.as_class_list(link)
    plan = roster.preview(seat, given)
    form = ApplyForm(seat.course, plan, **post_data(request))
    if form.is_valid():
        with showing_refusals(form):
            seen = {name: request.POST.get(name, "") for name in ("shown", "basis")}
            plan = rosters.apply(seat, **seen, **form.choices())
            text = f"The roster has {plan.summary}"
            return redirect_with_message(request, text, "course_students", seat.course.slug)
        plan = roster.preview(seat, given, competitions=form.choices().get("competitions"))
        form.ask_again(plan)
    context = {"plan": plan, "given": given, "form": form, "shown": shown}
    return render_page(
        request, seat, "lti/members.html", replaced=members.changes_of_person(link, plan), **context
    )


def sent_points(request: HttpRequest, seat: Seat, checkpoint: int) -> HttpResponse:
    if request.method == "POST":
        _change_sending(request.POST, seat, checkpoint)
        return redirect_with_message(request, "", "sent_points", seat.competition.slug, checkpoint)
    link = columns.link_of(seat)
    found = columns.statuses(link, seat.competition)
    rows = columns.deliveries(seat, seat.competition, checkpoint)
    return render_page(
        request,
        seat,
        "lti/sent.html",
        link=link,
        statuses=[one for one in found if one.column.checkpoint == checkpoint],
        page=paginate(request, rows),
        edited=sum(row.state == Delivery.State.EDITED for row in rows),
        shown=columns.version_of_edits(rows),
    )


def _change_sending(asked: QueryDict, seat: Seat, checkpoint: int) -> None:
    now = timezone.now()
    if "stop" in asked:
        sending.stop_sending(seat, checkpoint)
    elif "maximum" in asked:
        sending.set_maximum(seat, checkpoint, now=now)
    elif "shown" in asked:
        form = ReplaceForm(asked)
        if not form.is_valid():
            raise Refused("Say which grade to replace.")
        chosen, shown = form.cleaned_data["replace"], form.cleaned_data["shown"]
        sending.replace_edits(seat, checkpoint, entry_id=chosen, shown=shown, now=now)
    else:
        sending.start_sending(seat, checkpoint, now=now, deleted="deleted" in asked)


urlpatterns = [
    course_route("manage/platform/", overview, "course_platform", Role.ASSISTANT),
    course_route("manage/platform/change/", change_link, "change_platform_link", Role.ORGANIZER),
    course_route("manage/platform/roster/", roster_preview, "platform_roster", Role.ORGANIZER),
    route("manage/sent/<int:checkpoint>/", sent_points, "sent_points", Role.ASSISTANT),
]
