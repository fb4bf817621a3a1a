from typing import Any

from django import forms

from competition.access import Seat
from competition.web.forms.base import Upload


class SubmissionForm(forms.Form):
    file = Upload()
    baseline = forms.CharField(
        label="Baseline name",
        max_length=60,
        required=False,
        help_text="With a name, it is an unranked line on both boards.",
    )
    description = forms.CharField(label="Description (optional)", max_length=500, required=False)
    validation_score = forms.FloatField(
        label="Your validation score (optional)",
        required=False,
        help_text="What you expect, from your own holdout or cross-validation.",
    )

    def __init__(self, seat: Seat, **options: Any) -> None:
        super().__init__(**options)
        del self.fields["validation_score" if seat.is_staff else "baseline"]
