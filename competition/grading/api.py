"""The scheme for points, marks, overrides, and the gradebook's files."""

from dataclasses import replace
from typing import Any

from django.http import HttpResponse
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from competition.core.reads.students import keys
from competition.core.responses import generated
from competition.errors import Refused
from competition.grading.actions import grading, waivers
from competition.grading.reads import changes, exports, gradebook, own
from competition.grading.rules import holds, schemes
from competition.grading.rules.schemes import Kind, On, Scheme, SchemePart
from competition.http.api_fields import (
    FiniteNumber,
    Input,
    LocalDateTime,
    OneOrMany,
    OptionalBoolean,
    OptionalText,
    Output,
    Reason,
)
from competition.http.api_views import FILE, SeatView, no_content, operation, route
from competition.models import Role
from competition.models.fields import LARGEST_ID


class Target(serializers.JSONField):
    """A score, a baseline's name, or “best”."""

    def get_value(self, dictionary: Any) -> Any:
        return serializers.Field.get_value(self, dictionary)

    def to_internal_value(self, data: Any) -> Any:
        try:
            float(data)
        except (TypeError, ValueError, OverflowError):
            if isinstance(data, str):
                return data
        return FiniteNumber().to_internal_value(data)


class Steps(serializers.JSONField):
    def to_internal_value(self, data: Any) -> Any:
        steps = super().to_internal_value(data)
        if not isinstance(steps, list) or not all(
            isinstance(s, list) and len(s) == 2 for s in steps
        ):
            raise serializers.ValidationError("Give [[score, points], …].")
        number = FiniteNumber().to_internal_value
        return tuple((at if isinstance(at, str) else number(at), number(got)) for at, got in steps)


def _id(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=LARGEST_ID, **options)


class GradingPart(Input):
    id = _id(required=False, allow_null=True, help_text="Send it back to keep a renamed part.")
    kind = serializers.ChoiceField([str(kind) for kind in Kind], required=False)
    name = OptionalText(help_text="What the gradebook calls the part.")
    points = FiniteNumber(
        required=False,
        help_text="For each baseline beaten, at `full_score`, for the first, or the best mark.",
    )
    base_points = FiniteNumber(required=False, help_text="Added for any score at all.")
    board = serializers.ChoiceField([str(board) for board in On], required=False)
    at = LocalDateTime(
        required=False, allow_null=True, help_text="The public board as it stood then."
    )
    steps = Steps(required=False, help_text="[[score or baseline's name, points], …]")
    interpolate = OptionalBoolean(help_text="Join the steps by lines.")
    baselines = OneOrMany(
        child=serializers.CharField(),
        required=False,
        allow_null=True,
        help_text="Names. Null is every baseline, also those added later.",
    )
    ties = OptionalBoolean(help_text="An equal score counts as beating a baseline.")
    zero_score = Target(required=False, allow_null=True, help_text="Or a baseline's name.")
    full_score = Target(required=False, allow_null=True, help_text="Or a name, or “best”.")
    last_points = FiniteNumber(required=False, help_text="For the last team.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if "kind" not in attrs and ("base_points" not in attrs or "points" in attrs):
            raise serializers.ValidationError({"kind": ["This field is required."]})
        kind = Kind(attrs.setdefault("kind", Kind.ANY_SCORE))
        if "points" in schemes.OWN_FIELDS[kind] and "points" not in attrs:
            raise serializers.ValidationError({"points": ["This field is required."]})
        if attrs.get("at") and attrs.get("board", On.PUBLIC) != On.PUBLIC:
            raise serializers.ValidationError({"board": ["A checkpoint is on the public board."]})
        return attrs


class Parts(serializers.ListSerializer[Any]):
    """Its complaint names the part and the field."""

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, list) or len(data) > schemes.MOST_PARTS:
            raise serializers.ValidationError([f"Give a list of up to {schemes.MOST_PARTS} parts."])
        parts = [GradingPart(data=fields or {}) for fields in data]
        for number, part in enumerate(parts, start=1):
            if not part.is_valid():
                name, told = next(iter(part.errors.items()))
                first = told[0] if isinstance(told, list) else "Give a list of names."
                raise serializers.ValidationError([f"Part {number}, {name}: {first}"])
        return [part.validated_data for part in parts]


class GradingChoice(GradingPart):
    parts = Parts(child=GradingPart(), required=False, help_text="In place of one part's fields.")
    dry_run = OptionalBoolean(default=False, help_text="Only show the points.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if "parts" not in attrs:
            # Scripts differ in what they expect of the default, and grades depend on it.
            if attrs.get("kind") == Kind.BASELINES and "baselines" not in attrs:
                message = "Give their names, or null for every baseline, also those added later."
                raise serializers.ValidationError({"baselines": [message]})
            return super().validate(attrs)
        if beside := sorted(attrs.keys() - {"parts", "dry_run"}):
            raise serializers.ValidationError(
                {beside[0]: ["Put this field into one of the parts."]}
            )
        return attrs


class SavedScheme(Output):
    parts = GradingPart(many=True)


class PointsRule(Output):
    title = serializers.CharField()
    sentence = serializers.CharField()
    possible = serializers.FloatField()
    provisional = serializers.CharField(allow_null=True)


class PointsLine(Output):
    title = serializers.CharField()
    points = serializers.FloatField()
    reason = serializers.CharField()
    comment = serializers.CharField()


class PointsHold(Output):
    code = serializers.CharField()
    text = serializers.CharField()


class PointsChange(Output):
    at = serializers.DateTimeField()
    by = serializers.CharField()
    text = serializers.CharField()
    before = serializers.FloatField(allow_null=True)
    after = serializers.FloatField(allow_null=True)


class StudentPoints(Output):
    entry_id = serializers.IntegerField(source="student.entry_id", allow_null=True)
    user_id = serializers.IntegerField(source="student.user_id", allow_null=True)
    team_id = serializers.IntegerField(source="student.team_id", allow_null=True)
    name = serializers.CharField(source="student.name")
    status = serializers.CharField()
    baselines_beaten = serializers.IntegerField(source="beaten", allow_null=True)
    points = serializers.FloatField(allow_null=True)
    holds = PointsHold(source="told_holds", many=True, help_text="Final points have none.")
    explanation = PointsLine(many=True, help_text="Its points add up to the student's.")


class Grading(Output):
    scheme = SavedScheme(source="book.scheme", allow_null=True)
    rules = PointsRule(source="book.rules", many=True)
    board = serializers.CharField(source="book.part", help_text="The board that decides ranks.")
    provisional = serializers.CharField(
        source="book.provisional", allow_null=True, help_text="The holds on the whole class."
    )
    points_possible = serializers.FloatField(source="book.possible", allow_null=True)
    results = StudentPoints(source="book.grades", many=True)
    changes = PointsChange(many=True, help_text="Of final points, the latest first.")


class OwnPoints(Output):
    rules = PointsRule(many=True)
    points_possible = serializers.FloatField(source="possible", allow_null=True)
    shown = serializers.BooleanField(help_text="Whether you are shown your points.")
    points = serializers.FloatField(allow_null=True)
    provisional = serializers.CharField(allow_null=True)
    holds = PointsHold(many=True)
    note = serializers.CharField()
    explanation = PointsLine(many=True)
    changes = PointsChange(many=True)


class TeamMark(Input):
    team_id = _id()
    part = serializers.CharField(help_text="The name of a marked part.")
    points = FiniteNumber(required=False, allow_null=True, help_text="Null takes the mark away.")
    comment = OptionalText(help_text="What is left out, this or the points, stays as it is.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.keys().isdisjoint(("points", "comment")):
            raise serializers.ValidationError({"points": ["Give the points, a comment, or both."]})
        return attrs


class Waiver(Reason):
    code = serializers.ChoiceField([str(code) for code in holds.WAIVABLE])
    entry_id = _id(required=False, allow_null=True, help_text="One student, or else `user_id`.")
    user_id = _id(required=False, allow_null=True, help_text="With neither, all who have the hold.")
    waived = OptionalBoolean(help_text="False takes a waiver back.")


def _student(asked: dict[str, Any]) -> str | None:
    """Take the student's ids out of the fields, and return their key."""
    found = keys(entry_id=asked.pop("entry_id", None), user_id=asked.pop("user_id", None))
    return next(iter(found), None)


class PointsOverride(Reason):
    entry_id = _id(required=False, allow_null=True, help_text="The student, or else `user_id`.")
    user_id = _id(required=False, allow_null=True)
    points = FiniteNumber(allow_null=True, help_text="Null undoes the override.")
    allow_above = OptionalBoolean(help_text="Confirms more than the points possible.")


class GradingView(SeatView):
    role = Role.ASSISTANT

    def _give(self, trying: Scheme | None = None) -> Response:
        book = gradebook.read(self.seat, trying=trying)
        return self.respond(
            Grading, {"book": book, "changes": changes.to_final_points(self.seat.competition)}
        )

    def _part(self, fields: dict[str, Any]) -> SchemePart:
        part = SchemePart(**{**fields, "kind": Kind(fields["kind"])})
        names = part.baselines
        if part.kind == Kind.BASELINES and "baselines" not in fields:
            names = tuple(schemes.baseline_names(self.seat.competition))
        return replace(part, board=On(part.board), baselines=None if names is None else (*names,))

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
            grading.save_scheme(self.seat, scheme)
        return self._give(scheme)


class MarkView(SeatView):
    role = Role.ASSISTANT

    @operation("course.mark", "Give a team its mark for a part (staff)", takes=TeamMark)
    def post(self, request: Request, slug: str) -> Response:
        grading.set_mark(self.seat, **self.parse_body(TeamMark))
        return no_content()


class OverrideView(SeatView):
    role = Role.ORGANIZER

    @operation("course.override", "Set one student's points (organizer)", takes=PointsOverride)
    def post(self, request: Request, slug: str) -> Response:
        asked = self.parse_body(PointsOverride)
        if not (student := _student(asked)):
            raise Refused("Say which student, by entry_id or user_id.", field="entry_id")
        grading.override(self.seat, student, **asked)
        return no_content()


class WaiverView(SeatView):
    role = Role.ORGANIZER

    @operation("course.waive", "Waive a hold, or put it back (organizer)", takes=Waiver)
    def post(self, request: Request, slug: str) -> Response:
        asked = self.parse_body(Waiver)
        waivers.waive(self.seat, student=_student(asked), **asked)
        return no_content()


class OwnPointsView(SeatView):
    role = Role.PARTICIPANT

    @operation("course.points", "The scheme, and your points once shown", gives=OwnPoints)
    def get(self, request: Request, slug: str) -> Response:
        return self.respond(OwnPoints, own.points_of(self.seat))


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
