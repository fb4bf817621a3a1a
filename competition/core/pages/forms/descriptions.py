"""The form that describes files and columns."""

import hashlib
from collections.abc import Sequence
from typing import Any

from django import forms

from competition.core.reads.descriptions import COLUMN, FILE, Entry
from competition.http.forms import EditForm
from competition.models import Description


def field_name(entry: Entry) -> str:
    """It follows from the name and not the place, which a new split may change under an old tab."""
    return f"{entry.subject}_{hashlib.sha256(entry.name.encode()).hexdigest()[:16]}"


class _Text(forms.CharField):
    def to_python(self, value: Any) -> str:
        """A line break counts as one character, as it does in the browser."""
        return "\n".join((super().to_python(value) or "").splitlines())


class DescriptionsForm(EditForm):
    def __init__(self, entries: Sequence[Entry], **options: Any) -> None:
        self.entries = {field_name(entry): entry for entry in entries}
        initial = {name: entry.own for name, entry in self.entries.items()}
        super().__init__(initial=initial, **options)
        for name, entry in self.entries.items():
            self.fields[name] = _Text(
                label=entry.name,
                required=False,
                max_length=Description.LONGEST,
                widget=forms.Textarea({"rows": 2, "placeholder": entry.default}),
                show_hidden_initial=not self.is_bound or f"initial-{name}" in self.data,
            )

    def sections(self) -> list[tuple[str, list[forms.BoundField]]]:
        return [
            (
                title,
                [self[name] for name, entry in self.entries.items() if entry.subject == subject],
            )
            for title, subject in (("Files", FILE), ("Columns", COLUMN))
        ]

    def changes(self, subject: Description.Subject) -> dict[str, str]:
        changed = {self.entries[name]: self.cleaned_data[name] for name in self.changed_data}
        return {entry.name: text for entry, text in changed.items() if entry.subject == subject}

    def orphans(self) -> list[str]:
        """The texts that were typed for files and columns that no longer exist."""
        sent = [name for name in self.data if name.startswith((f"{FILE}_", f"{COLUMN}_"))]
        return [
            self.data[name]
            for name in sent
            if name not in self.fields and self.data[name] != self.data.get(f"initial-{name}", "")
        ]
