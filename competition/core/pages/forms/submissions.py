"""The form that uploads a submission."""

from secrets import token_hex
from typing import Any

from django import forms

from competition.access import Seat
from competition.http.forms import UploadField
from competition.infra import files
from competition.models import Submission


class SubmissionForm(forms.ModelForm[Submission]):
    file = UploadField()
    # The page's script renews it once an answer has come.
    key = forms.CharField(
        widget=forms.HiddenInput, max_length=100, required=False, initial=token_hex
    )

    class Meta:
        model = Submission
        fields = ["baseline", "description", "validation_score"]
        labels = {
            "baseline": "Baseline name",
            "description": "Description (optional)",
            "validation_score": "Your validation score (optional)",
        }
        help_texts = {
            "baseline": "With a name, it is an unranked line on both boards.",
            "validation_score": "What you expect, from your own holdout or cross-validation.",
        }

    def __init__(self, seat: Seat, **options: Any) -> None:
        super().__init__(**options)
        del self.fields["validation_score" if seat.is_staff else "baseline"]

    def submission(self) -> dict[str, Any]:
        """The arguments for `submit`. The same file from the same page gets the same key."""
        given = dict(self.cleaned_data)
        key = given.pop("key")
        return {**given, "idempotency_key": key and f"{key}:{files.sha256(given['file'])}"}
