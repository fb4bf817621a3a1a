"""Django's sessions in the database, with the query that every poll of a board runs prepared."""

from datetime import datetime
from typing import Any

from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone

from competition.prepared import prepared


@prepared
def _unexpired(*, key: str | None, now: datetime) -> QuerySet[Session, str]:
    found = Session.objects.filter(session_key=key, expire_date__gt=now)
    return found.values_list("session_data", flat=True)


class SessionStore(db.SessionStore):
    def load(self) -> dict[str, Any]:
        for data in _unexpired(key=self.session_key, now=timezone.now()):
            return self.decode(data)
        return super().load()  # It forgets the key, so that nobody can choose their own.
