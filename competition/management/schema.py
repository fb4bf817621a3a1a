"""Bringing the database up to date."""

from django.conf import settings
from django.core.management import call_command
from filelock import FileLock


def migrate() -> None:
    """Apply migrations, one command at a time."""
    with FileLock(settings.DATA_DIR / "migrate.lock"):
        call_command("migrate", verbosity=0, skip_checks=True)
