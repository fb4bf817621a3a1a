"""Settings of campus sign-in through OpenID Connect."""

from typing import Any as _Any

from competition.config import environment as _environment

_env = _environment.read()

SOCIALACCOUNT_ADAPTER = "competition.courses.pages.campus.CampusAdapter"
# Local addresses are unverified, so an address never opens an existing account.
SOCIALACCOUNT_EMAIL_AUTHENTICATION = False
SOCIALACCOUNT_PROVIDERS: dict[str, _Any] = {
    "openid_connect": {"provider_class": "competition.courses.pages.campus.CampusProvider"}
}

if _env.oidc_issuer:
    _campus = {
        "provider_id": "campus",
        "name": _env.oidc_name,
        "client_id": _env.oidc_client_id,
        "secret": _env.oidc_client_secret,
        "settings": {"server_url": _env.oidc_issuer.rstrip("/"), "oauth_pkce_enabled": True},
    }
    SOCIALACCOUNT_PROVIDERS["openid_connect"]["APPS"] = [_campus]
