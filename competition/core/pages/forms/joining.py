"""The forms for joining, naming a team and inviting another."""

from typing import Any

from django import forms

from competition.core.rules import team_names
from competition.models import Competition


class CodeForm(forms.Form):
    code = forms.CharField(
        label="Join code",
        max_length=30,
        widget=forms.TextInput({"autocapitalize": "characters", "autocomplete": "off"}),
    )


class JoinForm(forms.Form):
    team_name = forms.CharField(
        max_length=team_names.MAX_LENGTH,
        required=False,
        help_text="Your name on the boards. Only staff see who is behind it. You can change it.",
    )
    accept = forms.BooleanField(label="I accept the rules")

    def __init__(self, competition: Competition, **options: Any) -> None:
        super().__init__(**options)
        if competition.teams_fixed:
            self.fields["team_name"].widget = forms.HiddenInput()


class TeamNameForm(forms.Form):
    team_name = forms.CharField(label="Your team's name", max_length=team_names.MAX_LENGTH)


class TeamInvitationForm(forms.Form):
    team_name = forms.CharField(label="The other team's name", max_length=team_names.MAX_LENGTH)
