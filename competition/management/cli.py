"""The entry point of `shakeup-server`."""

import atexit
import gc
import os
import secrets
import sys

from competition.management import overview


def main() -> None:
    arguments = sys.argv[1:]
    if arguments in ([], ["help"], ["-h"], ["--help"]):
        print(overview.text())
    else:
        _run(arguments)


def _run(arguments: list[str]) -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "competition.config.settings"
    # Parallelism comes from processes; BLAS threads on top of them only compete.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    gc.set_threshold(20_000)  # Imports and requests make many objects and little garbage.
    atexit.register(gc.freeze)  # Searching for garbage on the way out only delays the exit.

    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line

    from competition.config import environment

    try:
        if _needs_data(arguments):
            environment.read().folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        else:
            # Given a key, the settings store none, and so leave no data folder behind.
            os.environ["SHAKEUP_SECRET_KEY"] = secrets.token_urlsafe(50)
        import competition.config.settings  # noqa: F401  (a bad value stops here, in one line)
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(f"Cannot use the data folder ({error}). SHAKEUP_DATA_DIR chooses another.")
    execute_from_command_line(["shakeup-server", *arguments])


def _needs_data(arguments: list[str]) -> bool:
    plain = arguments[0] in ("split", "score", "help", "version")
    return not (plain or {"-h", "--help", "--version"} & set(arguments))
