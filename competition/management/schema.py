"""Bringing the database up to date."""

from django.conf import settings
from django.core.management import CommandError
from django.db import DEFAULT_DB_ALIAS, connection
from filelock import FileLock

from competition.models import User
from competition.models.encryption import WrongKey
from competition.operations import secret_key, upgrades


def migrate(*, any_key: bool = False) -> None:
    """Apply migrations, one command at a time, and stop if the secret key does not fit."""
    with FileLock(settings.DATA_DIR / "migrate.lock"):
        upgrades.upgrade(DEFAULT_DB_ALIAS)
    try:
        secret_key.require_right_key()
    except WrongKey as error:
        if not any_key:
            raise CommandError(error.detail) from None


def exists() -> bool:
    return User._meta.db_table in connection.introspection.table_names()
