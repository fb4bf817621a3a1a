"""The serializers that several calls share: a competition with its settings, and a job."""

from contextlib import suppress
from datetime import datetime
from typing import Any

from django.db import models
from django.utils import timezone
from rest_framework import serializers

from competition.access import Seat
from competition.core import hooks
from competition.core.rules import schedule
from competition.errors import Conflict
from competition.http.api_fields import (
    FiniteNumber,
    LocalDateTime,
    OptionalBoolean,
    OptionalText,
    Output,
)
from competition.models import Competition as CompetitionRow
from competition.models import Phase, Status
from competition.models.settings import SETTINGS
from competition.owners import owner_of


def string_list(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), **options)


Fields = dict[str, "serializers.Field[Any, Any, Any, Any]"]
FIELD_FOR = {
    models.BooleanField: OptionalBoolean,
    models.CharField: serializers.CharField,
    models.DateTimeField: LocalDateTime,
    models.FloatField: FiniteNumber,
    models.IntegerField: serializers.IntegerField,
    models.TextField: OptionalText,
}


def setting_fields(*, required: bool) -> Fields:
    """A field for each of a competition's settings. The action checks the values."""
    fields = {}
    for setting in SETTINGS:
        kind = next(ours for base, ours in FIELD_FOR.items() if isinstance(setting.field, base))
        told = f"{setting.label}. {setting.help_text}".strip()
        fields[setting.name] = kind(
            required=required, allow_null=setting.field.null, help_text=told
        )
    return fields


class Task(Output):
    id_column = serializers.CharField(help_text="Several are joined by commas.")
    id_columns = string_list()
    query = serializers.CharField(allow_null=True)
    weight = serializers.CharField(allow_null=True)
    lines = serializers.BooleanField(help_text="Whether one prediction a line is accepted too.")
    runs = serializers.CharField(help_text="For masks: pairs or alternating.")
    pixel_order = serializers.CharField(allow_null=True, help_text="column, row or other.")
    terms = serializers.ListField(child=serializers.DictField())
    offset = serializers.FloatField()
    targets = string_list()
    columns = string_list(help_text="The prediction columns of a submission.")
    expects = serializers.CharField()
    higher_is_better = serializers.BooleanField()
    params = serializers.DictField(help_text="The parameters that the metric uses.")


class Competition(Output):
    slug = serializers.CharField()
    course = serializers.CharField(allow_null=True, help_text="Null if it stands alone.")
    state = serializers.ChoiceField([state.value for state in schedule.State])
    problems = string_list(help_text="Why the state is invalid.")
    role = serializers.ChoiceField(["visitor", "participant", "assistant", "organizer"])
    team = serializers.CharField(allow_null=True)
    join_code = serializers.CharField(required=False, help_text="For staff.")
    metric = serializers.CharField(allow_null=True)
    task = Task(allow_null=True)
    revealed_at = serializers.DateTimeField(allow_null=True)
    simulated = serializers.BooleanField()

    def get_fields(self) -> Fields:
        return {**super().get_fields(), **setting_fields(required=True)}

    def to_representation(self, instance: dict[str, Any]) -> dict[str, Any]:
        with timezone.override(instance["time_zone"]):
            return super().to_representation(instance)


def _problems(subject: CompetitionRow) -> list[str]:
    if subject.problems or subject.phase != Phase.DRAFT:
        return list(subject.problems)
    wait = hooks.kind_of(subject).draft_wait(subject)
    return [wait.reason] if wait and wait.has_failed else []


def competition_data(seat: Seat, *, now: datetime) -> dict[str, Any]:
    subject, course = seat.competition, owner_of(seat.course).shared_course
    names = ("slug", "revealed_at", "simulated", *(s.name for s in SETTINGS))
    described = {
        **{name: getattr(subject, name) for name in names},
        "problems": _problems(subject),
        "state": schedule.state(subject, now=now),
        "course": course.slug if course else None,
        "role": seat.role.name.lower(),
        "team": seat.team.name if seat.participant else None,
    }
    if seat.is_staff:
        described["join_code"] = subject.join_code
    # Neither unsplit data nor a missing plug-in keeps a competition off a list.
    with suppress(Conflict):
        task = schedule.revision(subject).task
        params = {**task.params.to_json(), "positive": next(iter(task.positives), None)}
        described["metric"] = task.metric_name
        described["task"] = {
            **{name: getattr(task, name) for name in ("id_column", "id_columns", "query")},
            **{name: getattr(task, name) for name in ("weight", "lines", "offset")},
            **{name: getattr(task, name) for name in ("runs", "pixel_order")},
            "terms": [term.to_json() for term in task.terms],
            "targets": task.targets,
            "columns": task.columns,
            "expects": task.expects(),
            "higher_is_better": task.metric.higher_is_better,
            "params": {name: params[name] for name in task.metric.params},
        }
    return described


class Work(Output):
    """Something that a worker does. Ask again while it is queued or running."""

    id = serializers.IntegerField()
    status = serializers.ChoiceField(Status.values)
    progress = serializers.FloatField(help_text="From 0 to 1.")
    problems = string_list()
