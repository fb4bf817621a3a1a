"""Command-line options for a metric and a split plan, generated from their declarations."""

from argparse import BooleanOptionalAction
from collections.abc import Iterable, Mapping
from typing import Any

from django.core.management.base import CommandParser

from scoring import metrics
from scoring.metrics import Parameter
from scoring.splitting.plan import OPTIONS, Option


def add_arguments(parser: CommandParser, plan_options: Iterable[str]) -> None:
    names = ", ".join(metric.name for metric in metrics.available())
    parser.add_argument("--metric", required=True, help=names)
    for name, parameter in metrics.all_parameters().items():
        users = ", ".join(metric.name for metric in metrics.available() if name in metric.params)
        _add(parser, parameter, f"For {users}.")
    for name in plan_options:
        _add(parser, OPTIONS[name], "Repeat for several." if OPTIONS[name].several else "")


def given_values(options: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return {name: options[name] for name in names if options[name] is not None}


def _add(parser: CommandParser, declared: Parameter, note: str) -> None:
    how: dict[str, Any] = {"type": declared.type}
    if declared.type is bool:
        how = {"action": BooleanOptionalAction}
    elif isinstance(declared, Option):
        how |= {"action": "append" if declared.several else "store"}
        how |= {"choices": declared.choices or None}
    text = f"{declared.label}. {declared.help} {note}".replace("%", "%%")
    parser.add_argument(f"--{declared.name.replace('_', '-')}", help=text, **how)
