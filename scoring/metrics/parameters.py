"""The parameters of metrics. One declaration serves the form, API, commands and stored JSON."""

import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

from pydantic_core import CoreSchema, core_schema


@dataclass(frozen=True)
class Parameter:
    name: str
    type: type[str | int | float | bool]
    default: Any
    label: str
    help: str = ""
    # For the competition's page, with {} for the value.
    sentence: str = ""
    above: float | None = None
    at_least: float | None = None
    below: float | None = None
    at_most: float | None = None
    choices: tuple[str, ...] = ()

    def problem(self, value: Any) -> str | None:
        """What is wrong with this value, if anything."""
        if value is None and self.default is None:
            return None
        if self.choices and value not in self.choices:
            return f"{self.label} must be one of: {', '.join(self.choices)}."
        if self.type not in (int, float) or self._in_range(value):
            return None
        bounds = {
            "above": self.above,
            "at least": self.at_least,
            "below": self.below,
            "at most": self.at_most,
        }
        clauses = [f"{word} {bound:,.15g}" for word, bound in bounds.items() if bound is not None]
        number = "a whole number" if self.type is int else "a number"
        return f"{self.label} must be {number}{', ' * bool(clauses)}{' and '.join(clauses)}."

    def stated(self, value: Any) -> str:
        return self.sentence.format(f"{value:.15g}" if isinstance(value, float) else value)

    def _in_range(self, value: Any) -> bool:
        is_number = isinstance(value, Real)
        return (
            is_number
            and abs(value) <= sys.float_info.max
            and (self.type is float or value % 1 == 0)
            and (self.above is None or value > self.above)
            and (self.at_least is None or value >= self.at_least)
            and (self.below is None or value < self.below)
            and (self.at_most is None or value <= self.at_most)
        )


POSITIVE = Parameter(
    "positive", str, None, "Positive class", "Leave it empty for 1, true, yes or a rare class."
)
BETA = Parameter("beta", float, 1.0, "Beta", sentence="Beta is {}.", above=0, at_most=100)
K = Parameter(
    "k",
    int,
    5,
    "k",
    sentence="k is {}: later items in a list do not count.",
    at_least=1,
    at_most=10_000,
)
QUANTILE = Parameter(
    "quantile", float, 0.5, "Quantile", sentence="The quantile is {}.", above=0, below=1
)
# A metric may use these by their names alone.
COMMON = {parameter.name: parameter for parameter in (POSITIVE, BETA, K, QUANTILE)}
_COMMON_DEFAULTS = {name: parameter.default for name, parameter in COMMON.items()}


class Params:
    """The values of parameters, as attributes. A metric gets one for each that it declares."""

    def __init__(self, **values: Any) -> None:
        self._values = values

    def __getattr__(self, name: str) -> Any:
        for values in (vars(self).get("_values", {}), _COMMON_DEFAULTS):
            if name in values:
                return values[name]
        raise AttributeError(f"There is no parameter {name!r}.")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Params) and self._filled() == other._filled()

    def __hash__(self) -> int:
        return hash(frozenset(self._filled().items()))

    def __repr__(self) -> str:
        return f"Params({', '.join(f'{name}={value!r}' for name, value in self._values.items())})"

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> CoreSchema:
        return core_schema.no_info_plain_validator_function(
            lambda value: value if isinstance(value, cls) else cls(**value),
            serialization=core_schema.plain_serializer_function_ser_schema(cls.to_json),
        )

    def to_json(self) -> dict[str, Any]:
        """The values that were given. `Params(**values)` reads them back."""
        return dict(self._values)

    def changed(self, **values: Any) -> "Params":
        return Params(**self._values | values)

    def problems(self, declared: tuple[Parameter, ...]) -> Iterator[str]:
        for parameter in declared:
            if problem := parameter.problem(self._value(parameter)):
                yield problem

    def resolved(self, declared: tuple[Parameter, ...]) -> "Params":
        """Only the declared parameters, with defaults filled in and each value cast to its type."""
        values = ((parameter, self._value(parameter)) for parameter in declared)
        return Params(**{p.name: None if value is None else p.type(value) for p, value in values})

    def _value(self, parameter: Parameter) -> Any:
        value = self._values.get(parameter.name)
        return parameter.default if value is None else value

    def _filled(self) -> Mapping[str, Any]:
        return _COMMON_DEFAULTS | self._values
