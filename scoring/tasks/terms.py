"""The parts of a combined score."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from scoring import metrics
from scoring.metrics import Params
from scoring.tables.errors import InvalidFile

MOST_TERMS = 100
LARGEST_FACTOR = 1e12
_EXAMPLE = '[{"metric": "r2", "columns": ["a", "b"], "weight": 0.5, "floor": 0}]'


@dataclass(frozen=True)
class Term:
    """`weight` times the mean score of `columns`. A column's score counts as at least `floor`."""

    metric: str
    columns: tuple[str, ...]
    weight: float = 1.0
    floor: float | None = None
    params: Params = field(default_factory=Params)

    @property
    def higher_is_better(self) -> bool:
        return metrics.get(self.metric).higher_is_better == (self.weight > 0)

    def to_json(self) -> dict[str, Any]:
        own = {"metric": self.metric, "columns": list(self.columns), "weight": self.weight}
        return {**own, "floor": self.floor, **self.params.to_json()}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        rest = dict(data)
        metric, columns = rest.pop("metric"), tuple(rest.pop("columns"))
        return cls(metric, columns, rest.pop("weight"), rest.pop("floor"), Params(**rest))


def read_terms(given: Any) -> tuple[Term, ...]:
    """Terms from a list or from its JSON, or InvalidFile."""
    if isinstance(given, str):
        try:
            given = json.loads(given)
        except (ValueError, RecursionError):
            raise InvalidFile(f"The terms are not JSON. Write them like {_EXAMPLE}.") from None
    if not isinstance(given, list | tuple | None) or len(given or ()) > MOST_TERMS:
        raise InvalidFile(f"Give a list of at most {MOST_TERMS} terms, like {_EXAMPLE}.")
    return tuple(one if isinstance(one, Term) else _term(one) for one in given or ())


def columns_of(terms: tuple[Term, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for term in terms for name in term.columns))


def is_factor(value: Any) -> bool:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return is_number and abs(value) <= LARGEST_FACTOR and math.isfinite(value)


def _term(data: Any) -> Term:
    rest = dict(data) if isinstance(data, Mapping) else {}
    name, columns = rest.pop("metric", None), rest.pop("columns", None)
    columns = [columns] if isinstance(columns, str) else columns
    named = isinstance(columns, list | tuple) and all(isinstance(one, str) for one in columns)
    if not (isinstance(name, str) and named and columns):
        raise InvalidFile(f"Each term needs a metric and its columns, as in {_EXAMPLE}.")
    metric, weight, floor = metrics.get(name), rest.pop("weight", 1), rest.pop("floor", None)
    if not (is_factor(weight) and weight and (floor is None or is_factor(floor))):
        raise InvalidFile(
            f"The weight of the term “{metric.title}” must be a number other than 0, and its "
            f"floor a number or nothing. Neither may exceed {LARGEST_FACTOR:g}."
        )
    if unknown := set(rest) - set(metric.params):
        raise InvalidFile(f"The term “{metric.title}” has no field “{min(map(str, unknown))}”.")
    if problems := list(Params(**rest).problems(metric.parameters)):
        raise InvalidFile(*problems)
    params = Params(**rest).resolved(tuple(p for p in metric.parameters if p.name in rest))
    floor = None if floor is None else float(floor)
    return Term(metric.name, tuple(dict.fromkeys(columns)), float(weight), floor, params)
