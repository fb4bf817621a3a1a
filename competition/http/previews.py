"""Storing a preview's content until it is confirmed. It may be too large for a hidden field.

It is encrypted in a `SentForm` row and expires with those. The key is a ticket in the page.
"""

import hashlib
import zlib

from cryptography.fernet import Fernet
from django.utils import timezone

from competition.http import repeated_forms
from competition.models import SentForm


def _key(ticket: str) -> str:
    return hashlib.sha256(ticket.encode()).hexdigest()


def save(content: bytes) -> str:
    """Store the content, and return the ticket for `load`."""
    repeated_forms.allow_repeat()
    ticket = Fernet.generate_key().decode()
    sealed = Fernet(ticket).encrypt(zlib.compress(content)).decode()
    SentForm.objects.create(key=_key(ticket), at=timezone.now(), answer=sealed)
    return ticket


def load(ticket: str) -> bytes | None:
    """None if the ticket is unknown or has expired."""
    recent = SentForm.objects.filter(at__gte=timezone.now() - repeated_forms.LIFETIME)
    row = recent.filter(key=_key(ticket)).first()
    return zlib.decompress(Fernet(ticket).decrypt(row.answer)) if row else None
