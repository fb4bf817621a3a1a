"""This server's signing keys, and those that a platform publishes."""

import hashlib
import secrets
import time
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

import jwt
from django.core.cache import cache
from django.db.models import Q
from jwt.algorithms import RSAAlgorithm

from competition.errors import Forbidden
from competition.lti.actions.protocol import calls
from competition.models.lti import Platform, SigningKey

ALGORITHM = "RS256"
# A replaced key stays published for this long, so that its last signatures can be checked.
OVERLAP = timedelta(hours=1)
CACHE_SECONDS = 600


@lru_cache(maxsize=4)
def _loaded(pem: str) -> tuple[Any, dict[str, str]]:
    private: Any = RSAAlgorithm(RSAAlgorithm.SHA256).prepare_key(pem)
    public = RSAAlgorithm.to_jwk(private.public_key(), as_dict=True)
    name = hashlib.sha256(public["n"].encode()).hexdigest()[:32]
    numbers = {field: public[field] for field in ("kty", "n", "e")}
    return private, {**numbers, "kid": name, "alg": ALGORITHM, "use": "sig"}


def public_key_set(*, now: datetime) -> dict[str, Any]:
    keys = SigningKey.objects.filter(Q(retired_at=None) | Q(retired_at__gt=now - OVERLAP))
    return {"keys": [_loaded(key.private_key)[1] for key in keys.order_by("-pk")]}


def sign(claims: dict[str, Any], *, seconds: int) -> str:
    private, public = _loaded(SigningKey.objects.latest("pk").private_key)
    now = int(time.time())
    stamps = {"iat": now - 5, "exp": now + seconds, "jti": secrets.token_hex(16)}
    return jwt.encode(claims | stamps, private, ALGORITHM, headers={"kid": public["kid"]})


def platform_key(platform: Platform, name: object) -> jwt.PyJWK:
    """The platform's key with this id. An unknown id fetches the keys again: it may be new."""
    where = f"platform-keys:{hashlib.sha256(platform.jwks_url.encode()).hexdigest()}"
    known = cache.get(where)
    if known is None or (not _with_id(known, name) and cache.add(f"{where}:asked", True, 5)):
        answer = calls.call("GET", platform.jwks_url, allowed=calls.origins(platform))
        known = answer.json(dict).get("keys")
        if not isinstance(known, list):
            raise calls.Failed("The platform's key address has no keys.")
        cache.set(where, known, CACHE_SECONDS)
    if found := _with_id(known, name):
        return jwt.PyJWK(found[0], ALGORITHM)
    raise Forbidden("The launch is signed with a key that the platform does not publish.")


def _with_id(keys: list[Any], name: object) -> list[dict[str, Any]]:
    return [key for key in keys if isinstance(key, dict) and key.get("kid") == name]
