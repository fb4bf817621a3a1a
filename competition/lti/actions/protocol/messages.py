"""The login that begins a launch, the launch itself, and the answer to a deep-linking request."""

import hashlib
import secrets
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode, urlsplit

import jwt
from django.core import signing
from jwt.types import Options

from competition.errors import Forbidden, Refused
from competition.lti.actions.protocol import calls, keys
from competition.lti.reads.launches import DeepLinkRequest, Launch, Message
from competition.lti.rules import people
from competition.lti.rules.people import as_text, is_id
from competition.models import Competition
from competition.models.lti import Platform

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
DEEP_LINKING = "https://purl.imsglobal.org/spec/lti-dl/claim/"
GRADES = "https://purl.imsglobal.org/spec/lti-ags/claim/endpoint"
MEMBERS = "https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice"
VERSION = "1.3.0"
STATE_SALT = "shakeup.lti.state"
STATE_SECONDS = 600
CLOCK_SKEW_SECONDS = 60
TRY_AGAIN = "Go back to your course, reload the page, and open Shakeup again."


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def with_query(url: str, **more: str) -> str:
    parts = urlsplit(url)
    return parts._replace(query="&".join(filter(None, [parts.query, urlencode(more)]))).geturl()


def platform_of(login: Mapping[str, Any]) -> Platform:
    if not (is_id(login.get("iss")) and login.get("login_hint")):
        raise Refused("This address is for Canvas or Moodle. Open Shakeup from your course there.")
    found = Platform.objects.filter(issuer=login["iss"])
    if client_id := as_text(login.get("client_id")):
        found = found.filter(client_id=client_id)
    if len(found) != 1:
        raise Forbidden(
            f"The platform {login['iss']} with the client id “{client_id[:255]}” is not registered "
            "here. Tell Shakeup's administrator."
        )
    return found[0]


def require_fresh(login: Mapping[str, Any]) -> None:
    """Refuse an expired login. Canvas's hint lasts five minutes, and its own error is no help."""
    with suppress(jwt.DecodeError):
        try:
            checks: Options = {"verify_signature": False, "verify_exp": True}
            jwt.decode(as_text(login.get("lti_message_hint")), options=checks)
        except jwt.ExpiredSignatureError:
            raise Forbidden(f"The course's page has been open for too long. {TRY_AGAIN}") from None


def authorization_url(login: Mapping[str, Any], *, launch_url: str, browser: str) -> str:
    """The platform's address that continues a login.

    The state is signed, so nothing has to be stored for an anonymous request.
    """
    platform, nonce = platform_of(login), secrets.token_urlsafe(24)
    return with_query(
        platform.auth_url,
        scope="openid",
        response_type="id_token",
        response_mode="form_post",
        prompt="none",
        client_id=platform.client_id,
        redirect_uri=launch_url,
        state=signing.dumps([platform.pk, nonce, digest(browser)], salt=STATE_SALT),
        nonce=nonce,
        **{hint: login[hint] for hint in ("login_hint", "lti_message_hint") if hint in login},
    )


def verify(*, state: str, id_token: str) -> Launch:
    """Verify a launch. The caller must still check the browser, and that the nonce is unused."""
    try:
        pk, nonce, browser = signing.loads(state, salt=STATE_SALT, max_age=STATE_SECONDS)
        platform = Platform.objects.get(pk=pk)
    except (signing.BadSignature, Platform.DoesNotExist):
        raise Forbidden(f"This launch did not begin here, or took too long. {TRY_AGAIN}") from None
    try:
        claims = jwt.decode(
            id_token,
            keys.platform_key(platform, jwt.get_unverified_header(id_token).get("kid")),
            algorithms=[keys.ALGORITHM],
            audience=platform.client_id,
            issuer=[platform.issuer],
            leeway=CLOCK_SKEW_SECONDS,
            options={"require": ["exp", "iat", "sub", "nonce"]},
        )
    except jwt.PyJWTError as error:
        raise Forbidden(f"The launch could not be verified ({error}). {TRY_AGAIN}") from None
    audiences = claims["aud"] if isinstance(claims["aud"], list) else [claims["aud"]]
    if claims.get("azp", audiences[0] if len(audiences) == 1 else None) != platform.client_id:
        raise Forbidden("The launch is meant for another tool.")
    if claims["nonce"] != nonce:
        raise Forbidden(f"The launch belongs to another login. {TRY_AGAIN}")
    if (deployment := as_text(claims.get(f"{CLAIM}deployment_id"))) not in platform.deployment_ids:
        raise Forbidden(
            f"The deployment “{deployment}” is not registered. Shakeup's administrator can add it."
        )
    return Launch(platform, nonce, browser, _message(claims, deployment))


def _section(claims: Mapping[str, Any], name: str) -> Mapping[str, Any]:
    return found if isinstance(found := claims.get(name), dict) else {}


def _message(claims: Mapping[str, Any], deployment: str) -> Message:
    kind, picking = claims.get(f"{CLAIM}message_type"), None
    known = kind in ("LtiResourceLinkRequest", "LtiDeepLinkingRequest")
    if not known or claims.get(f"{CLAIM}version") != VERSION or not is_id(claims["sub"]):
        raise Refused("Shakeup takes LTI 1.3 launches of a link, and deep-linking requests.")
    if kind == "LtiDeepLinkingRequest":
        asked = _section(claims, f"{DEEP_LINKING}deep_linking_settings")
        product = _section(claims, f"{CLAIM}tool_platform").get("product_family_code")
        picking = DeepLinkRequest(
            return_url=as_text(asked.get("deep_link_return_url")),
            data=asked.get("data"),
            takes_any_maximum=product == "canvas",
        )
        if not calls.origin(picking.return_url):
            raise Refused("The platform gave no HTTPS address to return to.")
    context, custom = _section(claims, f"{CLAIM}context"), _section(claims, f"{CLAIM}custom")
    # A variable that the platform will not fill in comes back as it was asked for.
    custom = {name: value for name, value in custom.items() if not as_text(value).startswith("$")}
    if not is_id(context.get("id")):
        raise Refused("Open Shakeup from inside a course.")
    return Message(
        person=people.person_from_claims(
            claims,
            subject=claims["sub"],
            roles=claims.get(f"{CLAIM}roles"),
            student_id=_section(claims, f"{CLAIM}lis").get("person_sourcedid"),
            canvas_id=custom.get("canvas_id"),
            login=custom.get("login") or _section(claims, f"{CLAIM}ext").get("user_username"),
        ),
        deployment_id=deployment,
        context_id=as_text(context["id"]),
        context_title=(as_text(context.get("title")) or as_text(context.get("label")) or "Course")[
            :120
        ],
        competition=as_text(custom.get("competition")),
        members_url=as_text(_section(claims, MEMBERS).get("context_memberships_url")),
        line_items_url=as_text(_section(claims, GRADES).get("lineitems")),
        line_item_url=as_text(_section(claims, GRADES).get("lineitem")),
        picking=picking,
    )


def deep_link_response(
    launch: Launch, competition: Competition, *, line_item: dict[str, Any] | None, launch_url: str
) -> str:
    """The signed answer that makes an assignment of this competition."""
    platform, request = launch.platform, launch.message
    if line_item and request.picking and not request.picking.takes(line_item["scoreMaximum"]):
        line_item = None  # The column is made when its points are sent.
    item = {
        "type": "ltiResourceLink",
        "title": competition.title,
        "url": launch_url,
        "window": {"targetName": "_blank"},
        "custom": {"competition": competition.slug},
        "submission": {"endDateTime": competition.closes_at.isoformat(timespec="seconds")},
        **({"lineItem": line_item} if line_item else {}),
    }
    claims = {
        "iss": platform.client_id,
        "aud": platform.issuer,
        "nonce": secrets.token_urlsafe(24),
        f"{CLAIM}deployment_id": request.deployment_id,
        f"{CLAIM}message_type": "LtiDeepLinkingResponse",
        f"{CLAIM}version": VERSION,
        f"{DEEP_LINKING}content_items": [item],
    }
    if request.picking and request.picking.data is not None:
        claims[f"{DEEP_LINKING}data"] = request.picking.data
    return keys.sign(claims, seconds=STATE_SECONDS)
