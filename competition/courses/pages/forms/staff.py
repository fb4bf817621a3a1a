"""Inviting somebody to the staff."""

from django import forms

from competition.models import Role


class InvitationForm(forms.Form):
    role = forms.TypedChoiceField(
        coerce=lambda value: Role(int(value)),
        choices=[(role.value, role.label) for role in (Role.ASSISTANT, Role.ORGANIZER)],
    )
