"""Settings of campus sign-in through OpenID Connect."""

from typing import Any as _Any
from urllib.parse import urlsplit as _urlsplit

from django.core.exceptions import ImproperlyConfigured as _ImproperlyConfigured

from competition.config import environment as _env

SOCIALACCOUNT_ADAPTER = "competition.web.campus.CampusAdapter"
# Local addresses are unverified, so an address never opens an existing account.
SOCIALACCOUNT_EMAIL_AUTHENTICATION = False
SOCIALACCOUNT_PROVIDERS: dict[str, _Any] = {}

if _issuer := _env.text("OIDC_ISSUER").rstrip("/"):
    _parts = _urlsplit(_issuer)
    _local = _parts.scheme == "http" and _parts.hostname in ("localhost", "127.0.0.1", "::1")
    # The provider's answers are trusted because of the connection that they come over.
    if not (_local or (_parts.scheme == "https" and _parts.hostname)):
        raise _ImproperlyConfigured("SHAKEUP_OIDC_ISSUER must look like https://login.example.edu.")
    _campus = {
        "provider_id": "campus",
        "name": _env.text("OIDC_NAME"),
        "client_id": _env.required("OIDC_CLIENT_ID", because="OIDC_ISSUER"),
        "secret": _env.required("OIDC_CLIENT_SECRET", because="OIDC_ISSUER"),
        "settings": {"server_url": _issuer, "oauth_pkce_enabled": True},
    }
    SOCIALACCOUNT_PROVIDERS["openid_connect"] = {"APPS": [_campus]}
elif _env.text("OIDC_CLIENT_ID"):
    _env.required("OIDC_ISSUER", because="OIDC_CLIENT_ID")
