"""Forms for passwords, new accounts and API tokens."""

from django import forms


class PasswordForm(forms.Form):
    password = forms.CharField(
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="At least 8 characters, and not a common password.",
    )


class AdministratorForm(PasswordForm):
    username = forms.CharField(widget=forms.TextInput({"autofocus": True}))
    field_order = ["username", "password"]


class PersonForm(forms.Form):
    username = forms.CharField()
    organizer = forms.BooleanField(label="May create competitions", required=False, initial=True)


class TokenForm(forms.Form):
    name = forms.CharField(label="What is it for?", required=False)
