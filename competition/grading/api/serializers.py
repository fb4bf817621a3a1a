"""The bodies and answers of the grading calls."""

from typing import Any

from rest_framework import serializers

from competition.grading.rules import holds, schemes
from competition.grading.rules.schemes import BoardChoice, Kind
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
    board = serializers.ChoiceField([str(board) for board in BoardChoice], required=False)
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
        if "points" in schemes.FIELDS_BY_KIND[kind] and "points" not in attrs:
            raise serializers.ValidationError({"points": ["This field is required."]})
        if attrs.get("at") and attrs.get("board", BoardChoice.PUBLIC) != BoardChoice.PUBLIC:
            raise serializers.ValidationError({"board": ["A checkpoint is on the public board."]})
        return attrs


class Parts(serializers.ListSerializer[Any]):
    """A list of parts. An error names the part and the field."""

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, list) or len(data) > schemes.MOST_PARTS:
            raise serializers.ValidationError([f"Give a list of up to {schemes.MOST_PARTS} parts."])
        parts = [GradingPart(data=fields or {}) for fields in data]
        for number, part in enumerate(parts, start=1):
            if not part.is_valid():
                name, errors = next(iter(part.errors.items()))
                first = errors[0] if isinstance(errors, list) else "Give a list of names."
                raise serializers.ValidationError([f"Part {number}, {name}: {first}"])
        return [part.validated_data for part in parts]


class GradingChoice(GradingPart):
    parts = Parts(child=GradingPart(), required=False, help_text="In place of one part's fields.")
    dry_run = OptionalBoolean(default=False, help_text="Only show the points.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if "parts" not in attrs:
            # Scripts differ in what they expect of the default, and grades depend on it.
            if attrs.get("kind") == Kind.BASELINES and "baselines" not in attrs:
                message = "Give their names or, in JSON, null for all, also those added later."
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
    holds = PointsHold(source="hold_texts", many=True, help_text="Final points have none.")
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


class PointsOverride(Reason):
    entry_id = _id(required=False, allow_null=True, help_text="The student, or else `user_id`.")
    user_id = _id(required=False, allow_null=True)
    points = FiniteNumber(allow_null=True, help_text="Null undoes the override.")
    allow_above = OptionalBoolean(help_text="Confirms more than the points possible.")
