"""The forms for handing in files, and for uploading and confirming a sheet of marks."""

from django import forms
from pydantic import TypeAdapter, ValidationError

from competition.grading.rules.marks import MarkEdit
from competition.http import previews
from competition.http.forms import MultipleUploadField, UploadField

CHANGES = TypeAdapter(list[MarkEdit])


class HandInForm(forms.Form):
    files = MultipleUploadField(label="Your files", allow_empty_file=True)  # type: ignore[assignment]


class SheetForm(forms.Form):
    file = UploadField(label="The filled-in sheet")
    encoding = forms.CharField(
        label="Encoding (optional)",
        max_length=40,
        required=False,
        help_text="Only for a CSV that is not Unicode, such as cp1251 or gbk.",
    )


class PreviewedForm(forms.Form):
    changes = forms.CharField(widget=forms.HiddenInput)

    @classmethod
    def carrying(cls, changes: list[MarkEdit]) -> "PreviewedForm":
        return cls(initial={"changes": previews.save(CHANGES.dump_json(changes))})

    def clean_changes(self) -> list[MarkEdit]:
        try:
            return CHANGES.validate_json(previews.load(self.cleaned_data["changes"]) or b"")
        except ValidationError:
            raise forms.ValidationError(
                "This preview has expired. Upload the sheet again."
            ) from None
