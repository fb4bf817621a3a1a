"""Bringing the database up to date."""

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from filelock import FileLock

from competition.models import User


def migrate() -> None:
    """Apply migrations, one command at a time."""
    with FileLock(settings.DATA_DIR / "migrate.lock"):
        call_command("migrate", verbosity=0, skip_checks=True)


def exists() -> bool:
    return User._meta.db_table in connection.introspection.table_names()
