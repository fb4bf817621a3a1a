"""The usual competition, made once by the real actions and put back for each test."""

import copy
import shutil

from django.apps import apps
from django.conf import settings
from django.core.management.color import no_style
from django.db import connection, transaction
from django.utils import timezone

from competition.core.jobs import predictions, vault
from competition.core.pages import board_table
from tests.world import Contest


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


class Snapshot:
    def __init__(self, spare):
        with transaction.atomic():
            self.contest = Contest()
            folder = self.contest.competition.folder
            models = apps.get_app_config("competition").get_models()
            self.rows = {model: rows for model in models if (rows := list(model.objects.all()))}
            transaction.set_rollback(True)
        self.taken_at = timezone.now()
        self.folders = {
            spare / store: settings.DATA_DIR / store / folder for store in ("files", "vault")
        }
        for kept, used in self.folders.items():
            shutil.copytree(used, kept)

    def restore(self):
        for model, rows in self.rows.items():
            model.objects.bulk_create(copy.deepcopy(rows))
        restart_ids(self.rows)
        for kept, used in self.folders.items():
            shutil.rmtree(used, ignore_errors=True)
            shutil.copytree(kept, used)
        forget()
        return copy.deepcopy(self.contest)
