"""Predictions that arrive in one request and are submitted by the next, as Kaggle's client does.

In between, the file is an `Upload` without a digest. The sweeper removes one that is left over.
"""

from datetime import datetime
from typing import Any

from django.conf import settings
from django.core.files.base import File
from django.db import transaction

from competition.access import Seat
from competition.core.actions import drafts, inputs, submissions
from competition.errors import Conflict, NotFound, Refused
from competition.infra import dispatch, files
from competition.models import Role, Submission, Upload
from competition.models.fields import new_folder

# A waiting file uses no attempt, so only this limits the disk space of one person's uploads.
MOST_WAITING = 5


def start_upload(seat: Seat, *, size: int, now: datetime) -> str:
    """Refuse what can be refused before the upload. Return the key for the two steps below."""
    submissions.require_may_submit(seat, now=now)
    if not size:
        raise Refused("The file is empty.")
    coming: File[Any] = File(None)
    coming.size = size
    inputs.require_size(coming, limit=settings.MAX_SUBMISSION_BYTES, field="file")
    return new_folder()


def store_upload(seat: Seat, key: str, file: "File[Any]") -> None:
    seat.require(Role.PARTICIPANT)
    with transaction.atomic():
        _, is_new = Upload.objects.get_or_create(
            path=key, defaults={"owner": seat.user, "name": (file.name or "")[-255:]}
        )
        if not is_new:
            raise Conflict("This link has been used.")
        for old in seat.user.uploads.filter(sha256="").order_by("-pk")[MOST_WAITING:]:
            dispatch.purge(old.path)
            old.delete()
    files.inbox().save(key, file)


def submit(seat: Seat, key: str, *, description: str, now: datetime) -> Submission:
    """Submit an upload. It is received now, so that no file can be held back past the deadline."""
    if first := seat.user.submissions.filter(idempotency_key=key).first():
        return first
    upload = seat.user.uploads.filter(path=key, sha256="").first()
    if upload is None or not files.inbox().exists(key):
        raise NotFound("The file has not arrived. Submit it again.")
    try:
        with files.inbox().open(key) as content:
            file = File(content, upload.name)
            return submissions.submit(
                seat, file, now=now, description=description, idempotency_key=key
            )
    finally:
        drafts.discard(upload)
