"""How Shakeup describes itself to a platform, and dynamic registration."""

import json
from typing import Any
from urllib.parse import urlsplit

from django.urls import reverse

from competition.errors import Refused
from competition.lti.actions.protocol import calls
from competition.lti.actions.protocol.services import SCOPES
from competition.lti.rules.people import as_text
from competition.models.lti import Platform, PlatformIdentity

TOOL = "https://purl.imsglobal.org/spec/lti-tool-configuration"
DESCRIPTION = "Prediction competitions for your course"
# Canvas's gradebook export knows a student by these.
CANVAS_VARIABLES = {"canvas_id": "$Canvas.user.id", "login": "$Canvas.user.loginId"}


def addresses(base_url: str) -> dict[str, str]:
    names = ("login", "launch", "jwks", "canvas")
    found = {name: base_url + reverse(f"lti_{name}") for name in names}
    # The target of a deep-linking launch, which picks a competition inside the platform's frame.
    return found | {"pick": f"{found['launch']}?pick=1"}


def for_canvas(base_url: str) -> dict[str, Any]:
    own = addresses(base_url)
    placements = [
        ("course_navigation", "LtiResourceLinkRequest", own["launch"]),
        ("assignment_selection", "LtiDeepLinkingRequest", own["pick"]),
        ("link_selection", "LtiDeepLinkingRequest", own["pick"]),
    ]
    shown = [
        {"placement": place, "message_type": kind, "target_link_uri": url}
        for place, kind, url in placements
    ]
    shown[0]["windowTarget"] = "_blank"
    return {
        "title": "Shakeup",
        "description": DESCRIPTION,
        "oidc_initiation_url": own["login"],
        "target_link_uri": own["launch"],
        "public_jwk_url": own["jwks"],
        "scopes": SCOPES,
        "custom_fields": CANVAS_VARIABLES,
        "extensions": [
            {
                "domain": urlsplit(base_url).netloc,
                "platform": "canvas.instructure.com",
                "privacy_level": "public",
                "settings": {"text": "Shakeup", "placements": shown},
            }
        ],
    }


def _request(base_url: str) -> dict[str, Any]:
    own = addresses(base_url)
    return {
        "application_type": "web",
        "grant_types": ["client_credentials", "implicit"],
        "response_types": ["id_token"],
        "client_name": "Shakeup",
        "initiate_login_uri": own["login"],
        "redirect_uris": [own["launch"]],
        "jwks_uri": own["jwks"],
        "token_endpoint_auth_method": "private_key_jwt",
        "scope": " ".join(SCOPES),
        TOOL: {
            "domain": urlsplit(base_url).netloc,
            "description": DESCRIPTION,
            "target_link_uri": own["launch"],
            "custom_parameters": CANVAS_VARIABLES,
            "claims": ["iss", "sub", "name", "given_name", "family_name", "email"],
            "https://canvas.instructure.com/lti/privacy_level": "public",
            "messages": [
                {
                    "type": "LtiResourceLinkRequest",
                    "placements": ["course_navigation"],
                    "https://canvas.instructure.com/lti/display_type": "new_window",
                },
                {
                    "type": "LtiDeepLinkingRequest",
                    "target_link_uri": own["pick"],
                    "placements": ["assignment_selection", "link_selection"],
                },
            ],
        },
    }


def _require_usable(url: str, *, base_url: str) -> str:
    """Return the URL's origin. Only a server on loopback may register a platform on loopback."""
    found = calls.origin(url)
    here = found and urlsplit(url).hostname in calls.LOOPBACK
    if not found or (here and urlsplit(base_url).hostname not in calls.LOOPBACK):
        raise Refused(f"“{url[:200]}” is not an HTTPS address of a platform.")
    return found


def register(configuration_url: str, *, token: str, base_url: str) -> Platform:
    """Register with the platform, and return it unsaved."""
    host = _require_usable(configuration_url, base_url=base_url)
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    configuration = calls.call("GET", configuration_url, allowed={host}, headers=headers).json(dict)
    platform = Platform(
        issuer=as_text(configuration.get("issuer")),
        auth_url=as_text(configuration.get("authorization_endpoint")),
        token_url=as_text(configuration.get("token_endpoint")),
        jwks_url=as_text(configuration.get("jwks_uri")),
        hosts=[host],  # On Canvas it is the school's own, which no other address has.
    )
    for url in (platform.issuer, platform.auth_url, platform.token_url, platform.jwks_url):
        _require_usable(url, base_url=base_url)
    # Whoever can sign for an issuer can sign in to the accounts of all its people.
    known = set(Platform.objects.filter(issuer=platform.issuer).values_list("jwks_url", flat=True))
    has_people = PlatformIdentity.objects.filter(issuer=platform.issuer).exists()
    if (known or has_people) and platform.jwks_url not in known:
        raise Refused(
            f"{platform.issuer} is known with other keys, or was removed. Add it by hand."
        )
    made = calls.call(
        "POST",
        as_text(configuration.get("registration_endpoint")),
        allowed=calls.origins(platform),
        headers={**headers, "Content-Type": "application/json"},
        data=json.dumps(_request(base_url)),
    ).json(dict)
    tool = made[TOOL] if isinstance(made.get(TOOL), dict) else {}
    platform.client_id = as_text(made.get("client_id"))
    deployment = as_text(tool.get("deployment_id") or made.get("deployment_id"))
    platform.deployment_ids = [deployment] if deployment else []
    return platform
