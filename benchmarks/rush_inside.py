"""The parts of the rush that run inside the server's settings, through `shakeup-server shell`."""

import json
import os

from django.conf import settings
from django.contrib import auth
from django.db import transaction

from competition.accounts.actions import accounts
from competition.core.actions import joining
from competition.infra import files
from competition.infra.sessions import SessionStore
from competition.models import Competition, DataFile, Evaluation


def enrol(slug, count):
    """Print a token and a session for each of so many new participants."""
    code = Competition.objects.get(slug=slug).join_code
    people = []
    for number in range(count):
        with transaction.atomic():
            user, session = accounts.create_user(f"student{number}"), SessionStore()
            joining.join(user, slug, code=code, team_name=f"Team {number}")
            session[auth.SESSION_KEY] = str(user.pk)
            session[auth.BACKEND_SESSION_KEY] = settings.AUTHENTICATION_BACKENDS[0]
            session[auth.HASH_SESSION_KEY] = user.get_session_auth_hash()
            session.create()
            people.append((accounts.create_token(user, name="rush")[1], session.session_key))
    print(json.dumps(people))


def scored_at():
    """Print when each submission's score, and with it the board, was written."""
    done = Evaluation.objects.filter(status="done").values_list("submission", "finished_at")
    print(json.dumps({pk: moment.timestamp() for pk, moment in done}))


def enlarge(name, size):
    """Fill a released file up with zeros."""
    released = DataFile.objects.filter(name=name)
    os.truncate(files.store().path(released.get().path), size)
    print(released.update(size=size))
