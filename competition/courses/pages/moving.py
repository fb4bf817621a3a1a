"""Moving a lone competition into a course."""

from django.http import HttpRequest, HttpResponse

from competition.access import Seat
from competition.courses.actions import moving
from competition.courses.pages.forms.roster import MoveForm
from competition.http.pages import redirect_with_message, render_page, route, showing_refusals
from competition.models import Role
from competition.owners import owner_of


def move(request: HttpRequest, seat: Seat) -> HttpResponse:
    sent = request.POST if request.method == "POST" else request.GET
    form, plan = MoveForm(seat.user, data=sent or None), None
    if not owner_of(seat.course).shared_course and form.is_valid():
        slug = form.cleaned_data["course"]
        with showing_refusals(form):
            plan = moving.preview(seat, slug)
            if request.method == "POST":
                plan = moving.move(seat, slug, basis=sent.get("basis", ""))
                return redirect_with_message(
                    request, f"Moved. {plan.summary}", "course_students", slug
                )
    return render_page(request, seat, "courses/move.html", form=form, plan=plan)


urlpatterns = [route("manage/move/", move, "move_competition", Role.ORGANIZER)]
