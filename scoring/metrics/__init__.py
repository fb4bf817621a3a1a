"""The metrics: functions from arrays of labels and predictions to a score.

Start with `metric.Metric`, which declares one. `registry` holds the built-in metrics and the
plug-ins, and `samples` and `running_totals` let a metric score many resamples at once. Most other
modules are a family of metrics, listed in their `METRICS`.
"""

from scoring.metrics.metric import Accepts, Array, Metric, Params, Resampler
from scoring.metrics.parameters import Parameter
from scoring.metrics.registry import all_parameters, available, get, register
from scoring.metrics.samples import Sample

__all__ = [
    "Accepts",
    "Array",
    "Metric",
    "Parameter",
    "Params",
    "Resampler",
    "Sample",
    "all_parameters",
    "available",
    "get",
    "register",
]
