"""Every metric, in one registry."""

from scoring.metrics.metric import Accepts, Array, Metric, Params
from scoring.metrics.registry import available, get, register
from scoring.metrics.samples import Sample

__all__ = ["Accepts", "Array", "Metric", "Params", "Sample", "available", "get", "register"]
