"""allauth's password forms, extended to revoke API tokens."""

from allauth.account import forms as allauth
from django import forms
from django.db import transaction

from competition.accounts.actions import accounts


class ChangeForm(allauth.ChangePasswordForm):  # type: ignore[misc]
    end_tokens = forms.BooleanField(
        label="Revoke my API tokens too",
        help_text="Scripts and notebooks then need a new token.",
        required=False,
        initial=True,
    )

    @transaction.atomic
    def save(self) -> None:
        super().save()
        if self.cleaned_data["end_tokens"]:
            accounts.revoke_all_tokens(self.user)


class MailedResetForm(allauth.ResetPasswordKeyForm):  # type: ignore[misc]
    @transaction.atomic
    def save(self) -> None:
        super().save()
        accounts.revoke_all_tokens(self.user)
