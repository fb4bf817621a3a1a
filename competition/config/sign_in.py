"""Settings of accounts and sign-in."""

from competition.config import environment as _environment
from competition.config.campus import *  # noqa: F403

AUTH_USER_MODEL = "competition.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
PASSWORD_HASHERS = ["competition.infra.hashers.Argon2"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"

ACCOUNT_ADAPTER = "competition.accounts.pages.adapters.AccountAdapter"
ACCOUNT_LOGIN_METHODS = {"username"}
# An address is only of use for a mailed password reset.
_address = ["email"] if _environment.read().smtp_host else []
ACCOUNT_SIGNUP_FIELDS = ["username*", *_address, "password1*"]
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_SUBJECT_PREFIX = "[Shakeup] "
# Addresses are unverified, so entering somebody else's must not keep its owner from using it.
ACCOUNT_UNIQUE_EMAIL = False
ACCOUNT_FORMS = {
    "change_password": "competition.accounts.pages.password_forms.ChangeForm",
    "reset_password_from_key": "competition.accounts.pages.password_forms.MailedResetForm",
}
# So a mailed link still signs the owner in while somebody's wrong guesses keep the account locked.
ACCOUNT_LOGIN_ON_PASSWORD_RESET = True
ACCOUNT_SESSION_REMEMBER = True
# Strict for one account, loose for one IP address: a lecture hall shares an address.
ACCOUNT_RATE_LIMITS = {
    "login": "3000/m/ip",
    "login_failed": "600/m/ip,10/5m/key",
    "login_known_browser": "10/5m/key",
    "signup": "3000/10m/ip",
    "reset_password": "300/m/ip,5/m/key",
    "reset_password_from_key": "300/m/ip",
}

MFA_ADAPTER = "competition.accounts.pages.adapters.SecondFactorAdapter"
MFA_SUPPORTED_TYPES = ["totp", "recovery_codes"]
MFA_TOTP_ISSUER = "Shakeup"
MFA_ALLOW_UNVERIFIED_EMAIL = True
