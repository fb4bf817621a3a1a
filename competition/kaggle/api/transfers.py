"""Downloads and uploads. They use signed, short-lived links, without the token."""

import shutil
from datetime import timedelta
from tempfile import TemporaryFile
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.core import signing
from django.core.files.base import File
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import path
from django.utils import timezone
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_safe
from rest_framework.request import Request
from rest_framework.response import Response

from competition import access
from competition.access import Seat
from competition.core.responses import downloads as responses
from competition.core.rules import downloads
from competition.errors import Forbidden, Refused
from competition.infra import links
from competition.kaggle import actions
from competition.kaggle.api.base import Rpc, rpc
from competition.models import Role, User

# An upload's link is checked only after the last byte has arrived.
LIFETIMES = {"download": timedelta(minutes=10), "upload": timedelta(minutes=30)}


def _sign(purpose: str, seat: Seat, **facts: object) -> str:
    holder = {"user": seat.user.pk, "slug": seat.competition.slug}
    return signing.dumps({**holder, **facts}, salt=f"shakeup.kaggle.{purpose}")


def _verify(purpose: str, ticket: str) -> tuple[Seat, dict[str, Any]]:
    """A link's user and contents. The seat is read anew, so that lost access ends a link too."""
    refusal = Forbidden("This link is wrong or has expired. Run the command again.")
    try:
        facts = signing.loads(ticket, salt=f"shakeup.kaggle.{purpose}", max_age=LIFETIMES[purpose])
    except signing.BadSignature:
        raise refusal from None
    user = User.objects.filter(pk=facts["user"], is_active=True).first()
    if user is None:
        raise refusal
    return access.seat(user, facts["slug"], Role.PARTICIPANT), facts


class Download(Rpc):
    def post(self, request: Request) -> HttpResponse:
        seat = self.seat()
        name = downloads.find(seat, self.call["fileName"] or downloads.ARCHIVE, now=self.now).name
        # The client names the file after the link's last part.
        ticket = _sign("download", seat, name=name)
        return HttpResponseRedirect(links.absolute(request, "api:kaggle_file", ticket, name))


@login_not_required
@require_safe
def file(request: HttpRequest, ticket: str, name: str) -> FileResponse:
    seat, facts = _verify("download", ticket)
    found = downloads.find(seat, facts["name"], now=timezone.now())
    response = responses.download(found.path, name=found.name)
    # Older clients append to an outdated copy when they see this.
    del response["Accept-Ranges"]
    return response


class StartUpload(Rpc):
    def post(self, request: Request) -> Response:
        seat, size = self.seat(), self.call["contentLength"]
        key = actions.start_upload(seat, size=size, now=self.now)
        ticket = _sign("upload", seat, key=key, size=size, name=self.call["fileName"][-255:])
        link = links.absolute(request, "api:kaggle_upload", ticket)
        return Response({"token": ticket, "createUrl": link})


@login_not_required
@csrf_exempt
@require_http_methods(["PUT"])
def upload(request: HttpRequest, ticket: str) -> HttpResponse:
    seat, facts = _verify("upload", ticket)
    with TemporaryFile() as content:
        shutil.copyfileobj(request, content)
        if content.tell() != facts["size"]:
            raise Refused("The file is not of the size that was announced.")
        content.seek(0)
        actions.store_upload(seat, facts["key"], File(content, facts["name"]))
    return HttpResponse(status=201)


class Submit(Rpc):
    def post(self, request: Request) -> Response:
        seat = self.seat()
        holder, facts = _verify("upload", self.call["blobFileTokens"])
        if holder.participant != seat.participant:
            raise Forbidden("That file was uploaded by somebody else, or for another competition.")
        if self.call["sandbox"]:
            raise Refused("This server has no sandbox. `shakeup check` tries a file at no cost.")
        description = self.call["submissionDescription"]
        sent = actions.submit(seat, facts["key"], description=description, now=self.now)
        message = f"Successfully submitted to {seat.competition.title}"
        if sent.in_late_window:
            message += ". It is late, so it does not rank, but it can earn points."
        elif sent.late:
            message += ". It is over, so this is for practice and does not rank."
        return Response({"message": message, "ref": sent.pk})


urlpatterns = [
    rpc("DownloadDataFile", Download),
    rpc("DownloadDataFiles", Download),
    rpc("StartSubmissionUpload", StartUpload),
    rpc("CreateSubmission", Submit),
    path("kaggle/files/<str:ticket>/<str:name>", file, name="kaggle_file"),
    path("kaggle/uploads/<str:ticket>", upload, name="kaggle_upload"),
]
