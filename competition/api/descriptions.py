"""A competition as the API shows it."""

from contextlib import suppress
from dataclasses import asdict
from datetime import datetime
from typing import Any

from django.utils import timezone
from rest_framework import serializers

from competition.access import Seat
from competition.actions import running
from competition.api.fields import Output
from competition.errors import Conflict
from competition.models import Status
from competition.rules import schedule


def texts(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), **options)


class Task(Output):
    id_column = serializers.CharField()
    targets = texts()
    columns = texts(help_text="The prediction columns of a submission.")
    expects = serializers.CharField()
    higher_is_better = serializers.BooleanField()
    params = serializers.DictField(help_text="The parameters that the metric uses.")


class Competition(Output):
    slug = serializers.CharField()
    title = serializers.CharField()
    state = serializers.ChoiceField([state.value for state in schedule.State])
    problems = texts(help_text="Why the state is invalid.")
    role = serializers.ChoiceField(["visitor", "participant", "assistant", "organizer"])
    team = serializers.CharField(allow_null=True)
    join_code = serializers.CharField(required=False, help_text="For staff.")
    metric = serializers.CharField(allow_null=True)
    task = Task(allow_null=True)
    overview = serializers.CharField()
    rules = serializers.CharField()
    time_zone = serializers.CharField()
    opens_at = serializers.DateTimeField(allow_null=True)
    closes_at = serializers.DateTimeField()
    revealed_at = serializers.DateTimeField(allow_null=True)
    hold_reveal = serializers.BooleanField()
    daily_limit = serializers.IntegerField()
    max_finals = serializers.IntegerField()
    ladder = serializers.BooleanField()
    is_public = serializers.BooleanField()
    roster_only = serializers.BooleanField()
    max_team_size = serializers.IntegerField()
    team_deadline = serializers.DateTimeField(allow_null=True)
    teams_fixed = serializers.BooleanField()
    simulated = serializers.BooleanField()

    def to_representation(self, instance: dict[str, Any]) -> dict[str, Any]:
        with timezone.override(instance["time_zone"]):
            return super().to_representation(instance)


def competition(seat: Seat, *, now: datetime) -> dict[str, Any]:
    subject = seat.competition
    names = ("slug", "problems", "revealed_at", "simulated", *running.Settings.__annotations__)
    described = {
        **{name: getattr(subject, name) for name in names},
        "state": schedule.state(subject, now=now),
        "role": seat.role.name.lower(),
        "team": seat.team.name if seat.membership else None,
    }
    if seat.is_staff:
        described["join_code"] = subject.join_code
    # Neither unsplit data nor a missing plug-in keeps a competition off a list.
    with suppress(Conflict):
        task = schedule.revision(subject).task
        params = {**asdict(task.params), "positive": next(iter(task.positives), None)}
        described["metric"] = task.metric_name
        described["task"] = {
            "id_column": task.id_column,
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
    problems = texts()
