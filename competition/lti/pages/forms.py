"""The forms for registering a platform, linking a course, and replacing an edited grade."""

from collections.abc import Sequence
from typing import Any

from django import forms

from competition.http.forms import EditForm
from competition.models import Course


class WordsField(forms.CharField):
    """A list, typed with spaces between its items."""

    def prepare_value(self, value: Any) -> Any:
        return " ".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return str(super().clean(value)).split()


class PlatformForm(EditForm):
    issuer = forms.CharField(max_length=255, help_text="Moodle calls it the platform ID.")
    client_id = forms.CharField(max_length=255)
    deployment_ids = WordsField(required=False, help_text="With spaces between them.")
    auth_url = forms.CharField(label="Authentication address", max_length=500)
    token_url = forms.CharField(label="Access token address", max_length=500)
    jwks_url = forms.CharField(label="Public key set address", max_length=500)
    hosts = WordsField(
        label="Other hosts",
        required=False,
        help_text="Shakeup calls no others. For Canvas give your own, like school.instructure.com.",
    )


class LinkForm(forms.Form):
    def __init__(self, courses: Sequence[Course], **options: Any) -> None:
        super().__init__(**options)
        choices = [("", "A new course"), *((course.slug, course.title) for course in courses)]
        self.fields["slug"] = forms.ChoiceField(label="Link it to", choices=choices, required=False)


class ReplaceForm(forms.Form):
    shown = forms.CharField()
    # The student's entry, or nothing for all.
    replace = forms.IntegerField(required=False)
