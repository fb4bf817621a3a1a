"""Fixtures that are built once by the real actions, and put back for each test."""

import copy
import functools
import random
import secrets
import shutil
from unittest import mock

import pytest
import time_machine
from django.apps import apps
from django.conf import settings
from django.core.management.color import no_style
from django.db import connection, transaction
from django.utils import timezone

from competition.core.jobs import predictions, vault
from competition.core.pages import board_table
from competition.models import Competition, User
from tests.world import NOON


def restart_ids(models):
    """Let the next id of each follow its highest. PostgreSQL's counters outlive a rollback."""
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)


def forget():
    """Workers keep what they have read from a folder, and pages the lines of a board."""
    for module in (board_table, predictions, vault):
        for kept in vars(module).values():
            if hasattr(kept, "cache_clear"):
                kept.cache_clear()


class StoredFiles:
    """The files that all competitions have now. A rollback would not bring them back."""

    def __init__(self):
        self.folders = [
            settings.DATA_DIR / store / competition.folder
            for competition in Competition.objects.all()
            for store in ("files", "vault")
        ]
        paths = (path for folder in self.folders for path in folder.rglob("*"))
        self.contents = {path: path.read_bytes() for path in paths if path.is_file()}

    def restore(self):
        for folder in self.folders:
            shutil.rmtree(folder, ignore_errors=True)
        for path, content in self.contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        forget()


class Snapshot:
    """The rows and files that `build` makes, and what it returns."""

    def __init__(self, build):
        assert not User.objects.exists(), "Name this fixture before those that store rows."
        models = list(apps.get_app_config("competition").get_models())
        self.splits = random.Random(0)
        with (
            time_machine.travel(NOON),
            mock.patch.object(secrets, "randbits", self.splits.getrandbits),
            transaction.atomic(),
        ):
            for model in models:  # What other fixtures of the first test have stored.
                model._base_manager.all().delete()
            self.built = build()
            self.taken_at = timezone.now()
            self.rows = [row for model in models for row in model._base_manager.order_by("pk")]
            self.files = StoredFiles()
            transaction.set_rollback(True)

    def restore(self):
        for row in self.rows:
            row.save_base(raw=True, force_insert=True)  # As `loaddata` does, it keeps the times.
        restart_ids({type(row) for row in self.rows})
        self.files.restore()
        return copy.deepcopy(self.built)


def built_once(build):
    """Turn a function without arguments into a fixture. Each test gets a copy of its own."""
    take_snapshot = functools.cache(lambda: Snapshot(build))

    def restored(db, noon, monkeypatch):
        snapshot = take_snapshot()
        noon.move_to(snapshot.taken_at)
        # The test's next split differs from those in the snapshot.
        monkeypatch.setattr(secrets, "randbits", copy.copy(snapshot.splits).getrandbits)
        return snapshot.restore()

    restored.__doc__ = build.__doc__
    return pytest.fixture(restored, name=build.__name__)
