"""Fields and rendering that forms share."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.forms.renderers import TemplatesSetting

from competition.models.fields import REASON_LENGTH


class Renderer(TemplatesSetting):
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"


class EditForm(forms.Form):
    """A form for stored values, which changes only the fields that its user changed.

    The page sends back the values that it showed. An unchanged field is cleaned to the value that
    is stored now, so saving an old tab undoes nobody's edit.
    """

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        remembers = not self.is_bound or any(name.startswith("initial-") for name in self.data)
        for field in self.fields.values():
            field.show_hidden_initial = remembers

    def clean(self) -> None:
        for name in (self.initial.keys() & self.cleaned_data.keys()) - set(self.changed_data):
            self.cleaned_data[name] = self.initial[name]
        for name in self.changed_data:
            if isinstance(self.fields[name].widget, forms.Textarea):
                self._report_conflict(name)
        super().clean()

    def _report_conflict(self, name: str) -> None:
        """If somebody else changed the text meanwhile, show theirs before it is replaced."""
        key = self[name].html_initial_name
        if key not in self.data or name not in self.cleaned_data:
            return
        stored = str(self[name].initial or "")
        if stored.split() not in (self.data[key].split(), self.cleaned_data[name].split()):
            self.data = self.data.copy()  # type: ignore[attr-defined]
            self.data[key] = stored
            self.add_error(
                name,
                "Somebody has changed this since you opened it. Save again to replace their text, "
                f"which is: {stored or '(empty)'}",
            )


class LocalDateTimeField(forms.DateTimeField):
    """A date and time of day, in the current time zone."""

    widget = forms.DateTimeInput({"type": "datetime-local"}, format="%Y-%m-%dT%H:%M")


class _PreservedFileField(forms.FileField):
    """When htmx shows the form again with its errors, the chosen files stay chosen."""

    def widget_attrs(self, widget: forms.Widget) -> dict[str, Any]:
        return {**super().widget_attrs(widget), "hx-preserve": True}


class UploadField(_PreservedFileField):
    """An empty file goes through, so that it is explained like any other bad file."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_empty_file=True, **options)


class _MultipleFileInput(forms.FileInput):
    allow_multiple_selected = True


class MultipleUploadField(_PreservedFileField):
    widget = _MultipleFileInput

    def clean(self, data: Sequence[Any], initial: Any = None) -> list[Any]:
        one = super().clean
        return [one(file) for file in data or [None] if file or self.required]


class ReasonForm(forms.Form):
    reason = forms.CharField(
        max_length=REASON_LENGTH, help_text="Kept in the audit log, for staff."
    )


class ConfirmForm(forms.Form):
    confirm = forms.CharField(widget=forms.TextInput({"autocomplete": "off"}))

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(**options)
        self.fields["confirm"].label = f"Type {name} to confirm"
