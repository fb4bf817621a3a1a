"""One competition lived through twice, with other private labels. Roles and seal share it."""

import random
import secrets
import shutil
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta

import pytest
import time_machine
from django.apps import apps
from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage, storages
from django.db import connection, transaction
from django.utils import timezone

from competition.core.actions import lifecycle
from tests.site.routes.walk import Scene
from tests.snapshot import StoredFiles, forget, restart_ids
from tests.world import NOON, work


@dataclass
class Life:
    """The answers of each walk, and the private board in the end."""

    open: dict
    closed: dict
    private_board: list
    revealed: dict = field(default_factory=dict)


def live_through(scene, solution, patch, *, walk_revealed):
    # The same ids and tokens again, so that answers match to the byte.
    patch.setattr(random, "_urandom", random.Random(0).randbytes)
    restart_ids(apps.get_models(include_auto_created=True))
    contest = scene.contest
    path = f"{contest.competition.revision.folder}/solution.csv"
    storages["vault"].save(path, ContentFile(solution.to_csv(index=False).encode()))
    storages["vault"].delete(f"{path}.sha256")
    forget()
    with transaction.atomic():
        scene.play()
        while_open = scene.walk()
        contest.close()
        with time_machine.travel(timezone.now() + timedelta(minutes=1), tick=False):
            work(skip=())
            closed = scene.walk(["GET"])
            lifecycle.release_reveal(contest.staff, now=timezone.now())
            work()
            life = Life(while_open, closed, contest.board("private"))
            if walk_revealed:
                work(skip=())
                life.revealed = scene.walk()
        transaction.set_rollback(True)
    return life


@contextmanager
def unordered_rows_reversed():
    """PostgreSQL may return such rows in any order, so no answer may depend on it."""
    if connection.vendor != "sqlite":
        yield
        return
    connection.connection.execute("PRAGMA reverse_unordered_selects=ON")
    try:
        yield
    finally:
        connection.connection.execute("PRAGMA reverse_unordered_selects=OFF")


@pytest.fixture(scope="session")
def lives(django_db_setup, django_db_blocker):
    with (
        django_db_blocker.unblock(),
        time_machine.travel(NOON, tick=False),
        pytest.MonkeyPatch.context() as patch,
        transaction.atomic(),
    ):
        disk = shutil.disk_usage("/")
        patch.setattr(shutil, "disk_usage", lambda path: disk)
        # The file system has a clock of its own, which does not stand still.
        patch.setattr(FileSystemStorage, "get_modified_time", lambda *_: timezone.now())
        patch.setattr(secrets, "randbits", random.Random(0).getrandbits)
        scene = Scene(ladder=True)
        solution = scene.contest.solution()
        changed = solution.copy()
        changed.loc[changed.Usage == "Private", "label"] ^= 1
        stored = StoredFiles()
        first = live_through(scene, solution, patch, walk_revealed=False)
        stored.restore()
        with unordered_rows_reversed():
            second = live_through(scene, changed, patch, walk_revealed=True)
        transaction.set_rollback(True)
    return first, second
