"""Finds metrics by name: the built-in ones, and those that the operator has installed."""

import logging
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import iter_modules

from scoring.metrics import classes, lists, numbers, probabilities
from scoring.metrics.metric import Metric
from scoring.metrics.parameters import Parameter
from scoring.tables.errors import InvalidFile

ENTRY_POINT_GROUP = "shakeup.metrics"

logger = logging.getLogger(__name__)


def _built_in() -> dict[str, Metric]:
    """The `METRICS` of every module here. The commonest families come first, as in the form."""
    found = iter_modules([str(Path(__file__).parent)], f"{__package__}.")
    others = [import_module(module.name) for module in found]
    families = (classes, probabilities, numbers, lists, *others)
    return {metric.name: metric for one in families for metric in getattr(one, "METRICS", ())}


_metrics = _built_in()


def register(metric: Metric) -> None:
    """Add a metric to this process. ValueError if another metric already has its name."""
    if not isinstance(metric, Metric):
        raise TypeError(f"Expected a Metric, not {type(metric).__name__}.")
    types = {p.name: p.type for known in _metrics.values() for p in known.parameters}
    if clash := [p.name for p in metric.parameters if types.get(p.name, p.type) is not p.type]:
        raise ValueError(f"Another metric has a parameter {clash[0]} of another type.")
    if _metrics.setdefault(metric.name, metric) != metric:
        raise ValueError(f"There is already a metric named {metric.name}.")


def available() -> list[Metric]:
    """The built-in metrics, then the plug-ins."""
    _load_plugins()
    return list(_metrics.values())


def all_parameters() -> dict[str, Parameter]:
    """The first declaration of each name. Metrics may differ in its default and range."""
    found: dict[str, Parameter] = {}
    for metric in available():
        for parameter in metric.parameters:
            found.setdefault(parameter.name, parameter)
    return found


def get(name: str) -> Metric:
    """The metric of that name, in any letter case."""
    wanted = name.strip().lower()
    if wanted not in _metrics:
        known = [metric.name for metric in available()]
        if wanted not in known:
            raise InvalidFile(f"There is no metric “{name}”. Choose one of: {', '.join(known)}.")
    return _metrics[wanted]


@cache
def _load_plugins() -> None:
    for entry in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.name):
        try:
            register(entry.load())
        except Exception:
            # One broken package must not stop the competitions that do not use it.
            logger.exception("The metric plug-in %s (%s) was skipped.", entry.name, entry.value)
