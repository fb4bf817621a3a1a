"""Widgets that offer every column of a table.

Django renders several templates for each choice, which for 10,000 columns takes seconds.
"""

from collections.abc import Callable, Iterator, Sequence
from html import escape
from typing import Any

from django import forms
from django.forms.utils import flatatt
from django.utils.safestring import SafeString


def offering(names: Sequence[str], *first: tuple[str, str]) -> Callable[[], list[tuple[str, str]]]:
    """Choices that are listed only when needed: Django is slow to take in 10,000 columns."""
    return lambda: [*first, *((name, name) for name in names)]


def _escaped(widget: Any, value: Any) -> Iterator[tuple[str, str, bool]]:
    """The value and label of each choice, and whether it is chosen."""
    chosen = set(widget.format_value(value))
    return ((escape(name), escape(label), name in chosen) for name, label in widget.choices)


class ColumnSelect(forms.Select):
    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        own = flatatt(self.build_attrs(self.attrs, attrs))
        options = "".join(
            f'<option value="{column}"{" selected" * chosen}>{label}</option>'
            for column, label, chosen in _escaped(self, value)
        )
        return SafeString(f'<select name="{escape(name)}"{own}>{options}</select>')


class ColumnBoxes(forms.CheckboxSelectMultiple):
    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        shared = self.build_attrs(self.attrs, attrs)
        own = flatatt({"id": shared.pop("id", None)})
        start = f'<input type="checkbox" name="{escape(name)}"{flatatt(shared)}'
        boxes = "".join(
            f'<div><label>{start} value="{column}"{" checked" * chosen}> {label}</label></div>'
            for column, label, chosen in _escaped(self, value)
        )
        return SafeString(f"<div{own}>{boxes}</div>")
