"""E-mail addresses that the campus sign-in has verified. An address that a user typed is not."""

from collections.abc import Mapping
from typing import Any

from allauth.socialaccount.models import SocialAccount

from competition.courses.rules.class_list import match_key


def verified_address(answer: Mapping[str, Any]) -> str | None:
    """The address in a provider's answer, if the same set of claims calls it verified."""
    for claims in filter(None, [answer.get("userinfo"), answer.get("id_token")]):
        # Microsoft Entra says instead that the owner of the address's domain is verified.
        verified = claims.get("email_verified", claims.get("xms_edov"))
        if verified in (True, "true", "1") and isinstance(claims.get("email"), str):
            return match_key(claims["email"]) or None
    return None


def accounts_by_address() -> dict[str, int]:
    """User ids by verified address. A reused address belongs to its latest sign-in."""
    answers = SocialAccount.objects.order_by("last_login").values_list("extra_data", "user")
    return {address: user for answer, user in answers if (address := verified_address(answer))}
