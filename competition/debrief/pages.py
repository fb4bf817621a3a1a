"""The debrief, a team's look back, similar files, and the starter notebook."""

from django.http import FileResponse, HttpRequest, HttpResponse
from django.utils import timezone
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from competition.access import Seat
from competition.core.pages import plots
from competition.core.rules import downloads
from competition.debrief import actions, responses
from competition.debrief.reads import debriefs, hindsight
from competition.http.pages import paginate, redirect_with_message, render_page, route
from competition.models import Role


def debrief(request: HttpRequest, seat: Seat) -> HttpResponse:
    overview = debriefs.overview(seat)
    return render_page(
        request, seat, "debrief/class.html", overview=overview, progress=overview.progress
    )


def progress(request: HttpRequest, seat: Seat) -> HttpResponse:
    """A page polls this while the debrief is made, and is reloaded when that has ended."""
    current = debriefs.progress(seat.competition)
    if current.state != debriefs.State.WAITING:
        return HttpResponseClientRefresh()
    return render_page(request, seat, "debrief/progress.html", progress=current)


def chart(request: HttpRequest, seat: Seat, name: str) -> FileResponse:
    return responses.chart(seat, name)


@require_POST
def retry(request: HttpRequest, seat: Seat) -> HttpResponse:
    actions.retry(seat)
    return redirect_with_message(request, "", "debrief", seat.competition.slug)


def team(request: HttpRequest, seat: Seat, team_id: int) -> HttpResponse:
    look = hindsight.look_back(seat, team_id)
    ranking = [entry for entry in look.entries if not (entry.late or entry.withdrawn)]
    # The order of the series gives them their colours.
    scores = {
        "Public": [entry.exact_public_score for entry in ranking],
        "Validation": [entry.validation_score for entry in ranking if not look.metric_changed],
        "Private": [entry.private_score for entry in ranking],
    }
    return render_page(
        request,
        seat,
        "debrief/team.html",
        look=look,
        page=paginate(request, look.entries, 100),
        plot=plots.by_submission(seat.competition, scores) if len(ranking) > 1 else None,
        progress=debriefs.progress(seat.competition),
    )


def similar(request: HttpRequest, seat: Seat) -> HttpResponse:
    current = debriefs.progress(seat.competition)
    page = paginate(
        request, debriefs.similar(seat) if current.state == debriefs.State.READY else []
    )
    return render_page(request, seat, "debrief/similar.html", page=page, progress=current)


def starter(request: HttpRequest, seat: Seat) -> FileResponse:
    return responses.starter(request, seat, now=timezone.now())


urlpatterns = [
    route("debrief/", debrief, "debrief", Role.VISITOR),
    route("debrief/progress/", progress, "debrief_progress", Role.VISITOR),
    route("debrief/files/<str:name>", chart, "debrief_file", Role.VISITOR),
    route("debrief/retry/", retry, "retry_debrief", Role.ASSISTANT),
    route("debrief/teams/<int:team_id>/", team, "team_debrief", Role.PARTICIPANT),
    route("manage/similar/", similar, "similar", Role.ASSISTANT),
    route(downloads.NOTEBOOK, starter, "notebook", Role.PARTICIPANT),
]
