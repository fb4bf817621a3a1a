"""The options for a metric that `split` and `score` share."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from django.core.management.base import CommandParser

from scoring import metrics
from scoring.metrics import Params


def add(parser: CommandParser) -> None:
    names = ", ".join(metric.name for metric in metrics.available())
    parser.add_argument("--metric", required=True, help=names)
    parser.add_argument("--positive", help="the positive class")
    parser.add_argument("--beta", type=float, default=Params.beta, help="for fbeta")
    parser.add_argument("--k", type=int, default=Params.k, help="for map_at_k and ndcg_at_k")
    parser.add_argument("--quantile", type=float, default=Params.quantile, help="for pinball")
    parser.add_argument("--id-column")


def params(options: Mapping[str, Any]) -> dict[str, Any]:
    return {field.name: options[field.name] for field in fields(Params)}
