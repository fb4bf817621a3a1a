"""Handing in code and reports, collecting them, and marking them from a sheet."""

from django.http import FileResponse, HttpResponse
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from competition import access
from competition.core.api.shared_serializers import string_list
from competition.grading.actions import marks
from competition.hand_ins import responses
from competition.hand_ins.actions import hand_ins, sheets
from competition.hand_ins.reads.receipts import class_statuses, team_status
from competition.http.api_fields import (
    Input,
    OneOrMany,
    OptionalBoolean,
    OptionalText,
    Output,
    UploadField,
)
from competition.http.api_views import FILE, SeatView, operation, route
from competition.models import Role


class HandInFiles(Input):
    files = OneOrMany(child=UploadField(), allow_empty=False, help_text="Each under an asked name.")


class Receipt(Output):
    id = serializers.IntegerField()
    name = serializers.CharField()
    size = serializers.IntegerField()
    sha256 = serializers.CharField()
    received_at = serializers.DateTimeField()
    author = serializers.CharField()
    by_staff = serializers.BooleanField()
    lost = serializers.BooleanField(help_text="The server's copy is missing or damaged.")


class HandIn(Output):
    team_id = serializers.IntegerField()
    team = serializers.CharField()
    deadline = serializers.DateTimeField()
    is_open = serializers.BooleanField()
    asked = string_list()
    missing = string_list()
    files = Receipt(many=True, help_text="The versions that count.")
    unasked = Receipt(many=True, help_text="Files that are no longer asked for.")
    earlier = Receipt(many=True, help_text="Replaced versions.")


class MarkSheet(Input):
    file = UploadField()
    encoding = OptionalText(help_text="The text's encoding, where it is not Unicode.")
    dry_run = OptionalBoolean(help_text="Only say what would change.")
    overwrite = OptionalBoolean(
        help_text="Also replace marks that have changed since the download."
    )


class GivenMark(Output):
    points = serializers.FloatField(allow_null=True)
    comment = serializers.CharField()


class MarkChange(Output):
    team_id = serializers.IntegerField()
    team = serializers.CharField()
    part = serializers.CharField()
    old = GivenMark()
    new = GivenMark()
    unseen = serializers.BooleanField(
        help_text="`old`, or the team's students, changed after the sheet's download."
    )


class MarkChanges(Output):
    applied = serializers.BooleanField()
    changes = MarkChange(many=True)
    notes = string_list()
    doubts = string_list(help_text="What may have been read in the wrong encoding.")


class HandInView(SeatView):
    role = Role.PARTICIPANT

    @operation("hand_ins.own", "What is asked for, and your team's receipts", gives=HandIn)
    def get(self, request: Request, slug: str) -> Response:
        return self.respond(
            HandIn, team_status(self.seat.competition, self.seat.team, now=self.now)
        )

    @operation(
        "hand_ins.send",
        "Hand in files, or replace them",
        takes=HandInFiles,
        gives=HandIn,
        status=201,
    )
    def post(self, request: Request, slug: str) -> Response:
        hand_ins.hand_in(self.seat, self.parse_body(HandInFiles)["files"], now=self.now)
        return self.respond(
            HandIn, team_status(self.seat.competition, self.seat.team, now=self.now), 201
        )


class HandedInFileView(SeatView):
    role = Role.PARTICIPANT

    @operation("hand_ins.download", "A file that was handed in", gives=FILE)
    def get(self, request: Request, slug: str, hand_in_id: int) -> FileResponse:
        return responses.file(self.seat, hand_in_id)


class HandInsView(SeatView):
    role = Role.ASSISTANT

    @operation("hand_ins.list", "Each team's files, and what is missing (staff)", lists=HandIn)
    def get(self, request: Request, slug: str) -> Response:
        return self.respond_page(class_statuses(self.seat, now=self.now), HandIn)


class PutInView(SeatView):
    @operation(
        "hand_ins.put_in",
        "Hand in for a team, whatever the deadline (organizer)",
        takes=HandInFiles,
        gives=HandIn,
        status=201,
    )
    def post(self, request: Request, slug: str, team_id: int) -> Response:
        hand_ins.put_in(self.seat, team_id, self.parse_body(HandInFiles)["files"], now=self.now)
        team = access.team(self.seat, team_id)
        return self.respond(HandIn, team_status(self.seat.competition, team, now=self.now), 201)


class ArchiveView(SeatView):
    role = Role.ASSISTANT

    @operation("hand_ins.archive", "Every team's files, in one zip (staff)", gives=FILE)
    def get(self, request: Request, slug: str) -> FileResponse:
        return responses.archive(self.seat, now=self.now)


class MarkSheetView(SeatView):
    role = Role.ASSISTANT

    @operation("hand_ins.sheet", "The sheet of marks, to fill in (staff)", gives=FILE)
    def get(self, request: Request, slug: str) -> HttpResponse:
        return responses.sheet(self.seat, "csv", now=self.now)

    @operation(
        "hand_ins.mark", "Enter the marks of a sheet (staff)", takes=MarkSheet, gives=MarkChanges
    )
    def post(self, request: Request, slug: str) -> Response:
        asked = self.parse_body(MarkSheet)
        encoding, applied = asked.get("encoding", ""), not asked.get("dry_run")
        reading = sheets.read_sheet(self.seat, asked["file"], encoding=encoding, now=self.now)
        if applied:
            sheets.require_safe_without_preview(reading, overwrite=asked.get("overwrite", False))
            marks.enter(self.seat, reading.changes)
        return self.respond(MarkChanges, {"applied": applied, **vars(reading)})


urlpatterns = [
    route("hand-in/", HandInView, "hand_in"),
    route("hand-in/<int:hand_in_id>/file", HandedInFileView, "handed_in_file"),
    route("hand-ins/", HandInsView, "hand_ins"),
    route("hand-ins/<int:team_id>/", PutInView, "put_in"),
    route("hand-ins.zip", ArchiveView, "hand_ins_archive"),
    route("marks.csv", MarkSheetView, "mark_sheet"),
]
