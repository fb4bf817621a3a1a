"""Choosing a metric and a split."""

import re
from collections.abc import Iterable
from dataclasses import fields, replace
from typing import Any

from django.urls import path
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from competition.core.actions import drafts, inputs
from competition.core.api import shared_serializers
from competition.core.api.shared_serializers import string_list
from competition.core.rules import findings, split_questions
from competition.http.api_fields import (
    FiniteNumber,
    Input,
    OneOrMany,
    OptionalBoolean,
    OptionalText,
    Output,
)
from competition.http.api_views import SeatView, View, operation, route
from competition.infra import dispatch
from competition.models import Job, Role
from scoring import metrics
from scoring.metrics import Parameter, Params
from scoring.splitting import Plan
from scoring.splitting.plan import OPTIONS, Option


class Shares(OneOrMany):
    child = FiniteNumber()

    def to_internal_value(self, data: Any) -> list[Any]:
        values = data if isinstance(data, list) else [data]
        if len(values) == 1 and isinstance(values[0], str):
            values = re.split(r"[/,]", values[0])
        return super().to_internal_value(values)


class Terms(serializers.JSONField):
    """A list, or in a form its JSON, whose faults the plan explains."""

    def get_value(self, dictionary: Any) -> Any:
        return dictionary.get(self.field_name, serializers.empty)

    def to_internal_value(self, data: Any) -> Any:
        return data


def _field(declared: Parameter) -> "serializers.Field[Any, Any, Any, Any]":
    described: dict[str, Any] = {
        "required": False,
        "allow_null": declared.default is None,
        "help_text": f"{declared.label}. {declared.help}".strip(),
    }
    if declared is OPTIONS["terms"]:
        return Terms(**described)
    if isinstance(declared, Option) and declared.several:
        return OneOrMany(child=serializers.CharField(), **described)
    if isinstance(declared, Option) and declared.choices:
        return serializers.ChoiceField(declared.choices, **described)
    plain: dict[type, type[serializers.Field[Any, Any, Any, Any]]] = {
        str: OptionalText,
        int: serializers.IntegerField,
        float: FiniteNumber,
        bool: OptionalBoolean,
    }
    return plain[declared.type](**described)


class MetricChoice(Input):
    metric = serializers.CharField(required=False, help_text="A name from `metrics/`.")

    def get_fields(self) -> dict[str, Any]:
        parameters = {name: _field(one) for name, one in metrics.all_parameters().items()}
        return parameters | super().get_fields()


class PlanChoice(MetricChoice):
    target = OneOrMany(child=serializers.CharField(), required=False, allow_empty=False)
    shares = Shares(required=False, help_text="Train, public and private, as in 60/20/20.")

    def get_fields(self) -> dict[str, Any]:
        return super().get_fields() | {name: _field(option) for name, option in OPTIONS.items()}


def _take(chosen: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    taken = {name: chosen.pop(name) for name in names if name in chosen}
    return {name: None if value == "" else value for name, value in taken.items()}


def take_params(chosen: dict[str, Any], current: Params) -> Params:
    """Move a metric's parameters out of a request's fields."""
    return current.changed(**_take(chosen, metrics.all_parameters()))


def take_plan(chosen: dict[str, Any], current: Plan | None = None) -> Plan:
    """Move a plan out of a request's fields. What they leave out stays as it is in `current`."""
    if "target" in chosen:
        chosen["targets"] = tuple(dict.fromkeys(chosen.pop("target")))
    elif chosen.get("terms"):
        chosen["targets"] = ()
    params = take_params(chosen, current.params if current else Params())
    given = {**_take(chosen, (field.name for field in fields(Plan))), "params": params}
    with inputs.as_refusal():
        if current and "encoding" in given:
            current = current.with_encoding(given["encoding"])
        if current is None:
            return Plan(**{"targets": (), **given})
        return replace(current, **current.unused_by(given.get("metric", current.metric)) | given)


class Choice(Output):
    value = serializers.JSONField()
    text = serializers.CharField(source="label")


class Question(Output):
    field = serializers.CharField(help_text="Split again, with a choice's value in this field.")
    text = serializers.CharField()
    choices = Choice(many=True)


class Split(Output):
    plan = serializers.DictField()
    ready = serializers.BooleanField()
    columns = string_list()
    report = serializers.DictField(help_text="Totals of each part, and the leak check's findings.")
    question = Question(allow_null=True, help_text="What the split waits for.")
    work = shared_serializers.Work(allow_null=True)


class SplitView(SeatView):
    role = Role.ASSISTANT

    @operation("hosting.split", "The split's plan, totals and leak check (staff)", gives=Split)
    def get(self, request: Request, slug: str) -> Response:
        return self._show(200)

    @operation(
        "hosting.split_again",
        "Split a draft again, with these changes to its plan (organizer)",
        takes=PlanChoice,
        gives=Split,
        status=202,
    )
    def post(self, request: Request, slug: str) -> Response:
        split = self.seat.competition.split
        drafts.split_again(
            self.seat, take_plan(self.parse_body(PlanChoice), Plan.from_json(split.plan))
        )
        split.refresh_from_db()
        return self._show(202)

    def _show(self, status: int) -> Response:
        split = self.seat.competition.split
        shown = {name: getattr(split, name) for name in ("plan", "ready", "columns", "report")}
        if split.report:
            found = findings.for_draft(self.seat.competition)
            shown["report"] = split.report | {"findings": list(map(vars, found))}
        work = dispatch.latest(self.seat.competition, Job.Kind.PREPARE)
        asked = split_questions.open_question(self.seat.competition)
        shown |= {"work": work, "question": asked and asked.question}
        return self.respond(Split, shown, status)


class Metric(Output):
    name = serializers.CharField()
    title = serializers.CharField()
    explanation = serializers.CharField()
    higher_is_better = serializers.BooleanField()
    accepts = serializers.CharField()
    params = string_list()


class MetricsView(View):
    @operation("hosting.metrics", "The metrics that this server has", lists=Metric)
    def get(self, request: Request) -> Response:
        return self.respond_page(metrics.available(), Metric)


urlpatterns = [
    path("metrics/", MetricsView.as_view(), name="metrics"),
    route("split/", SplitView, "split"),
]
