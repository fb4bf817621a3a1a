"""Encryption of stored secrets under the server's secret key, which is not in the database."""

import base64

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV
from django.utils.crypto import salted_hmac

from competition.errors import Refused


class WrongKey(Refused):
    status = 503

    def __init__(self) -> None:
        super().__init__(
            "This server's secret key is not the one that encrypted its invitation links and "
            "two-factor secrets. Its operator puts the old key back (SHAKEUP_SECRET_KEY, or the "
            "file secret-key in the data folder), or moves to the new one with "
            "`shakeup-server rekey`. If the old key is lost: `shakeup-server rekey --lost`."
        )


def _cipher(key: str | None) -> AESSIV:
    return AESSIV(salted_hmac("shakeup.encryption", "", secret=key, algorithm="sha512").digest())


def encrypt(text: str) -> str:
    """Equal texts give equal results, so that a query can find one. Empty text stays empty."""
    return text and base64.b64encode(_cipher(None).encrypt(text.encode(), None)).decode()


def decrypt(stored: str, *, key: str | None = None) -> str:
    """Decrypt with `key` or, by default, the server's secret key."""
    try:
        return stored and _cipher(key).decrypt(base64.b64decode(stored), None).decode()
    except (InvalidTag, ValueError):
        raise WrongKey from None
