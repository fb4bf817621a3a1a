"""The released files, and the organizer's attachments."""

from django.http import FileResponse
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from competition.core.actions import attachments
from competition.core.responses import downloads as responses
from competition.core.rules import downloads
from competition.http.api_fields import Input, OneOrMany, Output, Reason, UploadField
from competition.http.api_views import FILE, SeatView, no_content, operation, route
from competition.models import DataFile, Role


class ReleasedFile(Output):
    name = serializers.CharField()
    kind = serializers.ChoiceField(DataFile.Kind.values, help_text="The archive holds the others.")
    size = serializers.IntegerField()
    created_at = serializers.DateTimeField()


class Attachments(Input):
    files = OneOrMany(child=UploadField(), allow_empty=False)


class Attachment(ReleasedFile):
    status = serializers.ChoiceField(
        DataFile.Status.values, help_text="Nobody can download a file until it is released."
    )
    problems = serializers.ListField(
        child=serializers.CharField(),
        help_text="Why it is refused, or is or was held.",
    )
    inventory = serializers.ListField(child=serializers.CharField(), help_text="What is in it.")
    version = serializers.CharField(help_text="Changes with the file, the split and the labels.")


class Vouching(Reason):
    reviewed = serializers.CharField(
        required=False,
        help_text="The `version` that was looked at. Another one is answered with 409.",
    )


class Attached(Output):
    results = Attachment(many=True)


class FilesView(SeatView):
    role = Role.PARTICIPANT

    @operation("competitions.files", "The released files", lists=ReleasedFile)
    def get(self, request: Request, slug: str) -> Response:
        return self.respond_page(downloads.released(self.seat, now=self.now), ReleasedFile)


class FileView(SeatView):
    role = Role.PARTICIPANT

    @operation(
        "competitions.download",
        "A released file or, for staff after the reveal, solution.csv",
        gives=FILE,
    )
    def get(self, request: Request, slug: str, name: str) -> FileResponse:
        found = downloads.find(self.seat, name, now=self.now)
        return responses.download(found.path, name=found.name)


class AttachmentsView(SeatView):
    role = Role.ASSISTANT

    @operation(
        "hosting.attachments", "The attached files and their checks (staff)", lists=Attachment
    )
    def get(self, request: Request, slug: str) -> Response:
        return self.respond_page(downloads.attached(self.seat.competition), Attachment)

    @operation(
        "hosting.attach",
        "Release further files, once they are checked (organizer)",
        takes=Attachments,
        gives=Attached,
        status=201,
    )
    def post(self, request: Request, slug: str) -> Response:
        self.seat.require(Role.ORGANIZER)
        added = attachments.attach(self.seat, self.parse_body(Attachments)["files"])
        return self.respond(Attached, {"results": added}, 201)


class AttachmentView(SeatView):
    @operation("hosting.detach", "Remove an attached file (organizer)")
    def delete(self, request: Request, slug: str, name: str) -> Response:
        attachments.detach(self.seat, name)
        return no_content()


class ReleaseView(SeatView):
    @operation(
        "hosting.release",
        "Vouch for a held file, and so release it (organizer)",
        takes=Vouching,
        gives=Attachment,
    )
    def post(self, request: Request, slug: str, name: str) -> Response:
        return self.respond(
            Attachment, attachments.release(self.seat, name, **self.parse_body(Vouching))
        )


urlpatterns = [
    route("files/", FilesView, "files"),
    route("files/<str:name>", FileView, "file"),
    route("attachments/", AttachmentsView, "attachments"),
    route("attachments/<str:name>", AttachmentView, "attachment"),
    route("attachments/<str:name>/release/", ReleaseView, "release_attachment"),
]
