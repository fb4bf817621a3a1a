"""The data folder, which one server uses at a time."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management.base import CommandError
from filelock import FileLock, Timeout


@contextmanager
def locked() -> Iterator[None]:
    """Lock the data folder, and clear the last server's broker messages and temporary files."""
    lock = FileLock(settings.DATA_DIR / "serve.lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise CommandError(
            f"Another server is running on {settings.DATA_DIR}. "
            "Stop it, or set SHAKEUP_DATA_DIR to another folder."
        ) from None
    try:
        scratch = settings.DATA_DIR / "tmp"
        for folder in (settings.BROKER_DIR, scratch):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(mode=0o700, exist_ok=True)
        # Temporary files may hold labels.
        os.environ["TMPDIR"] = tempfile.tempdir = str(scratch)
        yield
    finally:
        shutil.rmtree(settings.BROKER_DIR, ignore_errors=True)  # Its pipes stop some copiers.
        lock.release()
