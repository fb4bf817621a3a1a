"""The forms for staff's repairs and announcements."""

from django import forms

from competition.core.actions.repairs import MAX_GRANT
from competition.core.rules import team_names
from competition.http.forms import LocalDateTimeField, ReasonForm, UploadField


class AnnouncementForm(forms.Form):
    text = forms.CharField(
        label="Announcement", widget=forms.Textarea({"rows": 2}), help_text="In Markdown."
    )


class GrantForm(ReasonForm):
    attempts = forms.IntegerField(
        min_value=1,
        max_value=MAX_GRANT,
        initial=1,
        help_text="Used once the day's own are. They do not expire.",
    )
    field_order = ["attempts"]


class ExtensionForm(ReasonForm):
    until = LocalDateTimeField(
        label="This team's deadline",
        required=False,
        help_text="The reveal waits for it. Leave it empty to end an extension.",
    )
    field_order = ["until"]


class RenameForm(ReasonForm):
    team_name = forms.CharField(max_length=team_names.MAX_LENGTH)
    field_order = ["team_name"]


class PutBackForm(forms.Form):
    file = UploadField(
        label="The same file", help_text="Only the very bytes that were sent are taken."
    )
