"""The server's own settings, on a data folder that is thrown away."""

import atexit
import os
import shutil
import sys
import tempfile

for name in [name for name in os.environ if name.startswith("SHAKEUP_")]:
    del os.environ[name]
os.environ["SHAKEUP_DATA_DIR"] = tempfile.mkdtemp(prefix="shakeup-tests-")
atexit.register(shutil.rmtree, os.environ["SHAKEUP_DATA_DIR"], ignore_errors=True)
os.environ["SHAKEUP_RUNNER_PYTHON"] = sys.executable  # So that programs need no installation.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ.pop("REDIS_URL", None)
os.environ["DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")
# Playwright's event loop stays open in the thread that later tests query from.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"

from competition.config.settings import *  # noqa: E402, F403

BROKER_DIR.mkdir()  # noqa: F405
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Otherwise each new test client lists all static files.
WHITENOISE_AUTOREFRESH = True

if not os.environ["DATABASE_URL"]:
    # In memory, a live server's threads would share one connection, and wait for no lock.
    _sqlite = DATABASES["default"]  # noqa: F405
    _sqlite["TEST"] = {"NAME": str(DATA_DIR / "tests.sqlite3")}  # noqa: F405
    _sqlite["OPTIONS"]["init_command"] = "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF"
    _sqlite["OPTIONS"]["cached_statements"] = 5000
