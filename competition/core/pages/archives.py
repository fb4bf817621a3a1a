"""The zips of a competition's submissions, and of an account's data."""

from django.http import HttpRequest, StreamingHttpResponse
from django.urls import path
from django.views.decorators.http import require_safe

from competition import access
from competition.access import Seat
from competition.core.reads import archives
from competition.core.responses import generated
from competition.http.pages import route
from competition.models import Role


@require_safe
def submissions_archive(request: HttpRequest, seat: Seat) -> StreamingHttpResponse:
    return generated.archive(archives.of_competition(seat))


@require_safe
def export_account(request: HttpRequest) -> StreamingHttpResponse:
    return generated.archive(archives.of_account(access.signed_in(request.user)))


urlpatterns = [
    route("manage/submissions.zip", submissions_archive, "submissions_archive", Role.ASSISTANT),
    path("account/export/", export_account, name="export_account"),
]
