"""Django's sessions, stored so that a row gives away neither its cookie nor its contents.

The contents may be a reset link, an invitation or a new two-factor secret.
"""

import hashlib
from datetime import datetime
from typing import Any

from django.contrib.sessions.backends import db
from django.contrib.sessions.base_session import AbstractBaseSession
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone

from competition.models import compiled, encryption


@compiled.rows
def _unexpired_data(key: str, now: datetime) -> QuerySet[Session, str]:
    unexpired = Session.objects.filter(pk=key, expire_date__gt=now)
    return unexpired.values_list("session_data", flat=True)


def row_key(cookie: str) -> str:
    return hashlib.sha256(cookie.encode()).hexdigest()[:40]


class SessionStore(db.SessionStore):
    def load(self) -> dict[str, Any]:
        for data in _unexpired_data(row_key(self.session_key or ""), timezone.now()):
            return self.decode(data)
        self._session_key = None  # So that nobody can choose their own.
        return {}

    def exists(self, session_key: str) -> bool:
        return super().exists(row_key(session_key or ""))

    def create_model_instance(self, data: dict[str, Any]) -> AbstractBaseSession:
        row = super().create_model_instance(data)
        row.session_key = row_key(row.session_key)
        return row

    def delete(self, session_key: str | None = None) -> None:
        if cookie := session_key or self.session_key:
            super().delete(row_key(cookie))

    def encode(self, session_dict: dict[str, Any]) -> str:
        return encryption.encrypt(super().encode(session_dict))

    def decode(self, session_data: bytes | str) -> dict[str, Any]:
        try:
            return super().decode(encryption.decrypt(str(session_data)))
        except encryption.WrongKey:
            return {}
