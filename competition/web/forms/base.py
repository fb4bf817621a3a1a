"""Fields and rendering that forms share."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.forms.renderers import TemplatesSetting


class Renderer(TemplatesSetting):
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"


class Moment(forms.DateTimeField):
    """A date and time of day, in the current time zone."""

    widget = forms.DateTimeInput({"type": "datetime-local"}, format="%Y-%m-%dT%H:%M")


class Upload(forms.FileField):
    """An empty file goes through, so that it is explained like any other bad file."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_empty_file=True, **options)


class _SeveralFiles(forms.FileInput):
    allow_multiple_selected = True


class Uploads(forms.FileField):
    widget = _SeveralFiles

    def clean(self, data: Sequence[Any], initial: Any = None) -> list[Any]:
        one = super().clean
        return [one(file) for file in data or [None] if file or self.required]


class ReasonForm(forms.Form):
    reason = forms.CharField(max_length=1000, help_text="Kept in the audit log, for staff.")


class ConfirmForm(forms.Form):
    confirm = forms.CharField(widget=forms.TextInput({"autocomplete": "off"}))

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(**options)
        self.fields["confirm"].label = f"Type {name} to confirm"
