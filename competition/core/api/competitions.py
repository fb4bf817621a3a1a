"""A competition from its creation to its deletion."""

from typing import Any

from django.urls import path
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from competition import access
from competition.access import Seat
from competition.core.actions import announcing, deletion, drafts, joining, lifecycle
from competition.core.api import plans, shared_serializers
from competition.core.api.shared_serializers import Competition
from competition.core.reads import announcements
from competition.errors import Refused
from competition.http.api_fields import (
    Confirmation,
    Input,
    LocalDateTime,
    OneOrMany,
    OptionalBoolean,
    OptionalText,
    Output,
    UploadField,
)
from competition.http.api_views import SeatView, View, no_content, operation, route
from competition.models import Role


class Settings(Input):
    def get_fields(self) -> shared_serializers.Fields:
        return {**shared_serializers.setting_fields(required=False), **super().get_fields()}


class Copy(Input):
    slug = serializers.SlugField()
    title = serializers.CharField()
    closes_at = LocalDateTime()


class NewCompetition(Copy, Settings, plans.PlanChoice):
    data = UploadField(help_text="The labelled table.")  # type: ignore[assignment]
    target = OneOrMany(
        child=serializers.CharField(),
        required=False,
        allow_empty=False,
        help_text="Required, unless `terms` name the columns.",
    )
    metric = serializers.CharField()
    course = OptionalText(help_text="A course that you organize. Without one, it stands alone.")
    ready = OptionalBoolean(help_text="`data` is a solution file with a Usage column.")
    files = OneOrMany(child=UploadField(), required=False, help_text="Further files to release.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if "target" not in attrs and not attrs.get("terms"):
            raise serializers.ValidationError({"target": "This field is required."})
        return dict(super().validate(attrs))


class Launching(Input):
    accept = OneOrMany(
        child=serializers.CharField(),
        required=False,
        help_text="The kinds of the findings to launch in spite of, such as target_leak.",
    )


class Revealing(Input):
    without_programs = OptionalBoolean(
        source="set_aside", help_text="Set aside the programs that the server cannot run."
    )


class Joining(Input):
    code = OptionalText(help_text="Not needed for a public competition, or by those on its roster.")
    team_name = OptionalText()


def _show(view: View, seat: Seat, status: int = 200) -> Response:
    return view.respond(
        Competition, shared_serializers.competition_data(seat, now=view.now), status
    )


def _show_changed(view: SeatView) -> Response:
    return _show(view, access.seat(view.user, view.seat.competition.slug))


class CompetitionsView(View):
    @operation("competitions.list", "Your competitions, and the public ones", lists=Competition)
    def get(self, request: Request) -> Response:
        return self.respond_page(
            access.seats(self.user),
            Competition,
            describe=lambda seats: [
                shared_serializers.competition_data(s, now=self.now) for s in seats
            ],
        )

    @operation(
        "hosting.create",
        "Create a competition; a worker then makes its split (organizer)",
        takes=NewCompetition,
        gives=Competition,
        status=201,
    )
    def post(self, request: Request) -> Response:
        access.creator(self.user)
        chosen = self.parse_body(NewCompetition)
        plan, attached = plans.take_plan(chosen), chosen.pop("files", ())
        upload = drafts.upload_table(self.user, chosen.pop("data"))
        try:
            seat = drafts.create(upload, plan=plan, attached=attached, now=self.now, **chosen)
        except Refused:
            drafts.discard(upload)
            raise
        return _show(self, seat, 201)


class CompetitionView(SeatView):
    role = Role.VISITOR

    @operation("competitions.read", "One competition", gives=Competition)
    def get(self, request: Request, slug: str) -> Response:
        return _show(self, self.seat)

    @operation("hosting.edit", "Change settings (organizer)", takes=Settings, gives=Competition)
    def patch(self, request: Request, slug: str) -> Response:
        lifecycle.edit(self.seat, now=self.now, **self.parse_body(Settings))
        return _show_changed(self)

    @operation("hosting.delete", "Delete it with all its files (organizer)", query=Confirmation)
    def delete(self, request: Request, slug: str) -> Response:
        deletion.delete_competition(self.seat, **self.parse_query(Confirmation))
        return no_content()


class JoinView(View):
    @operation("competitions.join", "Accept the rules and join", takes=Joining, gives=Competition)
    def post(self, request: Request, slug: str) -> Response:
        return _show(self, joining.join(self.user, slug, **self.parse_body(Joining)))


class LaunchView(SeatView):
    @operation("hosting.launch", "Launch a draft (organizer)", takes=Launching, gives=Competition)
    def post(self, request: Request, slug: str) -> Response:
        lifecycle.launch(self.seat, now=self.now, **self.parse_body(Launching))
        return _show_changed(self)


class CloseView(SeatView):
    @operation("hosting.close", "Close now (organizer)", gives=Competition)
    def post(self, request: Request, slug: str) -> Response:
        lifecycle.close(self.seat, now=self.now)
        return _show_changed(self)


class RevealView(SeatView):
    @operation(
        "hosting.reveal", "Release a held reveal (organizer)", takes=Revealing, gives=Competition
    )
    def post(self, request: Request, slug: str) -> Response:
        lifecycle.release_reveal(self.seat, now=self.now, **self.parse_body(Revealing))
        return _show_changed(self)


class JoinCodeView(SeatView):
    @operation("hosting.renew_join_code", "Replace the join code (organizer)", gives=Competition)
    def post(self, request: Request, slug: str) -> Response:
        lifecycle.renew_join_code(self.seat)
        return _show_changed(self)


class CopyView(SeatView):
    @operation(
        "hosting.copy",
        "Copy a revealed competition, with public and private dealt again (organizer)",
        takes=Copy,
        gives=Competition,
        status=201,
    )
    def post(self, request: Request, slug: str) -> Response:
        return _show(self, drafts.copy(self.seat, now=self.now, **self.parse_body(Copy)), 201)


class Announcement(Output):
    id = serializers.IntegerField()
    text = serializers.CharField()
    created_at = serializers.DateTimeField()


class News(Input):
    text = serializers.CharField(help_text="Markdown.")


class AnnouncementsView(SeatView):
    role = Role.VISITOR

    @operation("competitions.announcements", "Announcements, newest first", lists=Announcement)
    def get(self, request: Request, slug: str) -> Response:
        return self.respond_page(announcements.newest_first(self.seat), Announcement)

    @operation("hosting.announce", "Announce (staff)", takes=News, gives=Announcement, status=201)
    def post(self, request: Request, slug: str) -> Response:
        return self.respond(
            Announcement, announcing.announce(self.seat, **self.parse_body(News)), 201
        )


class AnnouncementView(SeatView):
    role = Role.ASSISTANT

    @operation("hosting.retract", "Remove an announcement (staff)")
    def delete(self, request: Request, slug: str, announcement_id: int) -> Response:
        announcing.retract(self.seat, announcement_id)
        return no_content()


urlpatterns = [
    path("competitions/", CompetitionsView.as_view(), name="competitions"),
    route("", CompetitionView, "competition"),
    route("join/", JoinView, "join"),
    route("launch/", LaunchView, "launch"),
    route("close/", CloseView, "close"),
    route("reveal/", RevealView, "reveal"),
    route("join-code/", JoinCodeView, "join_code"),
    route("copy/", CopyView, "copy"),
    route("announcements/", AnnouncementsView, "announcements"),
    route("announcements/<int:announcement_id>/", AnnouncementView, "announcement"),
]
