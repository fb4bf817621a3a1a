"""The installation of a draft's packages."""

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_POST

from competition.access import Seat
from competition.http.pages import redirect_with_message, render_page, route
from competition.models import Role
from competition.programs.actions import installing


def progress(request: HttpRequest, seat: Seat) -> HttpResponse:
    """The draft's card polls for itself, so that text typed beside it stays."""
    return render_page(request, seat, "programs/packages_progress.html")


@require_POST
def try_again(request: HttpRequest, seat: Seat) -> HttpResponse:
    installing.try_again(seat)
    return redirect_with_message(request, "", "manage", seat.competition.slug)


urlpatterns = [
    route("manage/packages/", progress, "packages_progress", Role.ASSISTANT),
    route("manage/packages/again/", try_again, "install_again", Role.ORGANIZER),
]
