"""The process that holds one class. Django is set up here, so most imports come late."""

import gc
import os
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

from benchmarks.inside import enter
from tests.live import Server

held = SimpleNamespace(stack=ExitStack(), scene=None, cases={})
# Invitations can then be mailed. The messages stay in memory.
MAIL = {"SHAKEUP_SMTP_HOST": "127.0.0.1", "SHAKEUP_MAIL_FROM": "shakeup@example.edu"}


def copy_data(source, target):
    """Stored files never change, so links will do. Files that the target has already stay."""

    def copy(file, to):
        if not Path(to).exists():
            (shutil.copy if ".sqlite3" in file else os.link)(file, to)

    skipped = shutil.ignore_patterns("broker", "cache", "*-shm", "*-wal")
    shutil.copytree(source, target, copy_function=copy, ignore=skipped, dirs_exist_ok=True)


def open_class(folder, students):
    folder.mkdir(parents=True, exist_ok=True)
    built = folder / str(students)
    own = Path(held.stack.enter_context(tempfile.TemporaryDirectory(dir=folder)))
    server = Server(own, env={"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", **MAIL})
    server.env["SHAKEUP_PUBLIC_URL"] = server.url
    if built.exists():
        copy_data(built, server.data_dir)
    enter(server)
    from django.conf import settings

    from benchmarks.everything import building, commands, reads, scene, writes

    settings.EMAIL_BACKEND = "django.core.mail.backends.locmem.EmailBackend"
    if not built.exists():
        building.build(students)
        copy_data(server.data_dir, built)
    held.scene = scene.Scene(server, held.stack, lambda: copy_data(built, server.data_dir))
    # Commands come last, since what they write stays.
    for module in (reads, writes, commands):
        held.cases |= {case.name: case for case in module.cases(held.scene)}
    gc.set_threshold(20_000)  # Both as in the server.
    gc.freeze()


def case_names():
    return list(held.cases)


def measure(name):
    """The timings of the case and of the jobs that it starts, by name."""
    return held.cases[name].measure(held.scene)


def not_timed():
    from benchmarks.everything import gaps

    return gaps.find(held.scene, held.cases.values())


def close():
    held.stack.close()
