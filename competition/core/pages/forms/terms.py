"""The fields with which a page builds the terms of a combined score."""

import re
from collections.abc import Sequence
from typing import Any

from django import forms

from competition.core.pages.forms.columns import ColumnBoxes, offering
from scoring import metrics
from scoring.tasks.kinds.combined import is_combinable
from scoring.tasks.terms import Term

OFFERED_TERMS = 6
# Each term lists the columns again. A wider table gets fewer terms, so that its page stays light.
_MOST_BOXES = 1500
_PARTS = ("metric", "columns", "weight", "floor")


class Fraction(forms.FloatField):
    """A number, which may be typed as 1/3."""

    def __init__(self, *, placeholder: str = "", **options: Any) -> None:
        widget = forms.TextInput({"placeholder": placeholder})
        super().__init__(required=False, widget=widget, **options)

    def to_python(self, value: Any) -> Any:
        if parts := re.fullmatch(r"\s*(-?\d{1,15})\s*/\s*([1-9]\d{0,14})\s*", str(value)):
            return int(parts[1]) / int(parts[2])
        return super().to_python(value)


class TermFields:
    """Adds `offset`, and rows of fields such as `term_0_metric`, to a form."""

    def __init__(self, form: forms.Form, columns: Sequence[str]) -> None:
        self._form, self._earlier = form, form.initial.get("terms", [])
        roomy = min(OFFERED_TERMS, max(2, _MOST_BOXES // max(1, len(columns))))
        self._count = max(roomy, len(self._earlier))
        choices = [(m.name, m.title) for m in metrics.available() if is_combinable(m)]
        for place in range(self._count):
            fields = {
                "metric": forms.ChoiceField(
                    label="Scored by", choices=[("", "None"), *choices], required=False
                ),
                "columns": forms.MultipleChoiceField(
                    label="Columns, whose scores are averaged",
                    choices=offering(columns),
                    widget=ColumnBoxes,
                    required=False,
                ),
                "weight": Fraction(
                    label="Weight", placeholder="1", help_text="Such as 0.5 or 1/3."
                ),
                "floor": Fraction(label="Floor", help_text="The least that a column can score."),
            }
            form.fields |= {f"term_{place}_{part}": field for part, field in fields.items()}
        form.fields["offset"] = Fraction(
            label="Offset", placeholder="0", help_text="Added to the sum of the terms."
        )

    def rows(self) -> list[dict[str, forms.BoundField]]:
        return [
            {part: self._form[f"term_{place}_{part}"] for part in _PARTS}
            for place in range(self._count)
        ]

    def chosen(self) -> list[dict[str, Any]]:
        """A term that keeps its metric keeps the parameters that the API gave it."""
        terms = []
        for place in range(self._count):
            term = {part: self._form.cleaned_data[f"term_{place}_{part}"] for part in _PARTS}
            earlier = self._earlier[place] if place < len(self._earlier) else {}
            if term["metric"]:
                term["weight"] = 1 if term["weight"] is None else term["weight"]
                terms.append((earlier if earlier.get("metric") == term["metric"] else {}) | term)
        return terms

    @staticmethod
    def initial_for(terms: Sequence[Term]) -> dict[str, Any]:
        return {
            f"term_{place}_{part}": term.to_json()[part]
            for place, term in enumerate(terms)
            for part in _PARTS
        }
