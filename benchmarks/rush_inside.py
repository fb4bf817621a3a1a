"""The parts of the rush that run inside the server's settings, through `shakeup-server shell`.

They run in release 0.2.0 too, so they use only names that it has.
"""

import json
import os

from django.conf import settings
from django.contrib import auth
from django.db import transaction

from competition.infra import files
from competition.infra.sessions import SessionStore
from competition.models import DataFile, Evaluation, User


@transaction.atomic
def sign_in():
    """Print a session for each account."""
    sessions = {}
    for user in User.objects.all():
        session = SessionStore()
        session[auth.SESSION_KEY] = str(user.pk)
        session[auth.BACKEND_SESSION_KEY] = settings.AUTHENTICATION_BACKENDS[0]
        session[auth.HASH_SESSION_KEY] = user.get_session_auth_hash()
        session.create()
        sessions[user.username] = session.session_key
    print(json.dumps(sessions))


def scored_at():
    """Print when each submission's score, and with it the board, was written."""
    done = Evaluation.objects.filter(status="done").values_list("submission", "finished_at")
    print(json.dumps({pk: moment.timestamp() for pk, moment in done}))


def enlarge(name, size):
    """Fill a released file up with zeros."""
    released = DataFile.objects.filter(name=name)
    os.truncate(files.store().path(released.get().path), size)
    print(released.update(size=size))
