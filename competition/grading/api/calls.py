"""The views and routes of the grading calls."""

from dataclasses import replace
from typing import Any

from django.http import HttpResponse
from rest_framework.request import Request
from rest_framework.response import Response

from competition.core.reads.students import keys
from competition.core.responses import generated
from competition.errors import Refused
from competition.grading.actions import marks, overrides, scheme_edits, waivers
from competition.grading.api.serializers import (
    Grading,
    GradingChoice,
    OwnPoints,
    PointsOverride,
    TeamMark,
    Waiver,
)
from competition.grading.reads import exports, gradebook, history, own_points
from competition.grading.rules import schemes
from competition.grading.rules.schemes import BoardChoice, Kind, Scheme, SchemePart
from competition.http.api_views import FILE, SeatView, no_content, operation, route
from competition.models import Role


def _pop_student_key(asked: dict[str, Any]) -> str | None:
    """Remove `entry_id` and `user_id` from the fields, and return that student's key."""
    found = keys(entry_id=asked.pop("entry_id", None), user_id=asked.pop("user_id", None))
    return next(iter(found), None)


class GradingView(SeatView):
    role = Role.ASSISTANT

    def _give(self, trying: Scheme | None = None) -> Response:
        book = gradebook.for_staff(self.seat, trying=trying)
        return self.respond(
            Grading, {"book": book, "changes": history.final_points_changes(self.seat.competition)}
        )

    def _part(self, fields: dict[str, Any]) -> SchemePart:
        part = SchemePart(**{**fields, "kind": Kind(fields["kind"])})
        names = part.baselines
        if part.kind == Kind.BASELINES and "baselines" not in fields:
            names = tuple(schemes.baseline_names(self.seat.competition))
        return replace(
            part, board=BoardChoice(part.board), baselines=None if names is None else (*names,)
        )

    @operation("course.grading", "The grading scheme and its points (staff)", gives=Grading)
    def get(self, request: Request, slug: str) -> Response:
        return self._give()

    @operation(
        "course.set_grading",
        "Save a grading scheme (organizer), or preview one (staff)",
        takes=GradingChoice,
        gives=Grading,
    )
    def put(self, request: Request, slug: str) -> Response:
        asked = self.parse_body(GradingChoice)
        dry_run = asked.pop("dry_run")
        scheme = Scheme(tuple(map(self._part, asked.get("parts", [asked]))))
        if not dry_run:
            scheme_edits.save_scheme(self.seat, scheme)
        return self._give(scheme)


class MarkView(SeatView):
    role = Role.ASSISTANT

    @operation("course.mark", "Give a team its mark for a part (staff)", takes=TeamMark)
    def post(self, request: Request, slug: str) -> Response:
        marks.set_mark(self.seat, **self.parse_body(TeamMark))
        return no_content()


class OverrideView(SeatView):
    role = Role.ORGANIZER

    @operation("course.override", "Set one student's points (organizer)", takes=PointsOverride)
    def post(self, request: Request, slug: str) -> Response:
        asked = self.parse_body(PointsOverride)
        if not (student := _pop_student_key(asked)):
            raise Refused("Say which student, by entry_id or user_id.", field="entry_id")
        overrides.override(self.seat, student, **asked)
        return no_content()


class WaiverView(SeatView):
    role = Role.ORGANIZER

    @operation("course.waive", "Waive a hold, or put it back (organizer)", takes=Waiver)
    def post(self, request: Request, slug: str) -> Response:
        asked = self.parse_body(Waiver)
        waivers.waive(self.seat, student=_pop_student_key(asked), **asked)
        return no_content()


class OwnPointsView(SeatView):
    role = Role.PARTICIPANT

    @operation("course.points", "The scheme, and your points once shown", gives=OwnPoints)
    def get(self, request: Request, slug: str) -> Response:
        return self.respond(OwnPoints, own_points.points_of(self.seat))


def _export_view(name: str, *, verb: str, summary: str) -> type[SeatView]:
    class ExportView(SeatView):
        role = Role.ASSISTANT

        @operation(f"course.{verb}", f"{summary}; `?part=N` for one part (staff)", gives=FILE)
        def get(self, request: Request, slug: str) -> HttpResponse:
            part = request.query_params.get("part", "")
            return generated.sheet(exports.export(self.seat, name, part=part))

    return ExportView


EXPORTS = (
    (exports.WHOLE_CSV, "gradebook", "The gradebook as CSV"),
    (exports.WHOLE_XLSX, "gradebook_xlsx", "The gradebook as a workbook"),
    (exports.CANVAS, "gradebook_canvas", "The final points, for Canvas"),
    (exports.MOODLE, "gradebook_moodle", "The final points, for Moodle"),
)

urlpatterns = [
    route("grading/", GradingView, "grading"),
    route("grading/marks/", MarkView, "mark"),
    route("grading/overrides/", OverrideView, "override"),
    route("grading/waivers/", WaiverView, "waive"),
    route("points/", OwnPointsView, "points"),
    *(
        route(name, _export_view(name, verb=verb, summary=text), verb)
        for name, verb, text in EXPORTS
    ),
]
