"""The forms for a mark, a waiver and an override."""

from dataclasses import asdict
from typing import Any

from django import forms

from competition.grading.rules import wording
from competition.grading.rules.assessing import Override
from competition.grading.rules.marks import CommonMark
from competition.grading.rules.schemes import SchemePart
from competition.http.forms import EditForm, ReasonForm


class _OverwriteGuard(forms.Form):
    """If the stored value has changed since the page was opened, show it before replacing it."""

    seen = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, current: str, **options: Any) -> None:
        """`current` describes the stored value in words."""
        super().__init__(**options)
        self.current = self.fields["seen"].initial = current

    def require_seen(self) -> None:
        if self.data.get("seen", self.current) != self.current:
            self.data = self.data.copy()  # type: ignore[attr-defined]
            self.data["seen"] = self.current
            # On the next try any number counts as an edit, even the one that was first shown.
            self.data[self.add_initial_prefix("points")] = self.initial.get("points")
            raise forms.ValidationError(
                "Somebody has changed this since you opened the page. "
                f"Send it again to replace what stands now: {self.current}."
            )


class MarkForm(_OverwriteGuard, EditForm):
    points = forms.FloatField(
        required=False, label="Mark", widget=forms.NumberInput({"data-unsent": True})
    )
    comment = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="The team reads it with its points.",
    )

    def __init__(self, part: SchemePart, mark: CommonMark, *, team: str, **options: Any) -> None:
        points = "no mark" if mark.points is None else wording.amount(mark.points)
        current = mark.differing or f"{points} for the team “{team}”"
        super().__init__(current, initial=asdict(mark), **options)
        self.differing = mark.differing
        self.fields["points"].help_text = f"Up to {wording.number(part.points)}."

    def clean(self) -> None:
        super().clean()
        if "points" in self.changed_data:
            self.require_seen()

    def edited(self) -> dict[str, Any]:
        """Only the changed fields, so that each student keeps their own value in the other."""
        fields = ("points", "comment")
        found = {name: self.cleaned_data[name] for name in fields if name in self.changed_data}
        if found.get("points", 0) is None:  # The comment goes with the mark.
            found.pop("comment", None)
        return found


class WaiverForm(ReasonForm):
    code = forms.CharField(max_length=30)
    student = forms.CharField(max_length=30, required=False, empty_value=None)
    shown = forms.CharField(max_length=30, required=False)


class OverrideForm(_OverwriteGuard, ReasonForm):
    points = forms.FloatField(required=False, label="Points in all")
    # The number that the organizer was asked to confirm. Another one needs a new confirmation.
    allow_above = forms.FloatField(required=False, widget=forms.HiddenInput)
    field_order = ("points", "reason")

    def __init__(self, saved: Override | None, **options: Any) -> None:
        current = f"{wording.amount(saved.points)}, set by {saved.by}" if saved else "no override"
        super().__init__(current, **options)

    def clean_points(self) -> float | None:
        """None undoes the override."""
        points: float | None = self.cleaned_data["points"]
        if "undo" in self.data:
            return None
        if points is None:
            raise forms.ValidationError("Give the points.")
        return points

    def is_confirmed(self) -> bool:
        return bool(self.cleaned_data["allow_above"] == self.cleaned_data["points"])

    def ask(self, question: str) -> None:
        self.data = self.data.copy()  # type: ignore[attr-defined]
        self.data["allow_above"] = self.cleaned_data["points"]
        self.add_error("points", f"{question} If you mean it, press Override again.")

    def clean(self) -> None:
        self.require_seen()
