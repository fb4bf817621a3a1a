"""This machine's environments: a folder for each set of versions, which competitions share.

A folder gets its name only once it is complete, and loses it before it is removed.
"""

import hashlib
import json
import os
import platform
import shutil
import sys
import sysconfig
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.db.models import QuerySet

from competition.core.rules import runs
from competition.models import Competition, Environment, Job
from competition.programs.jobs import walls

SCRATCH = "scratch-"
# Time enough to undo a change of list, and for a run that has begun to end.
UNUSED_LIFETIME = timedelta(hours=1)


class Missing(Exception):
    """This machine does not have the competition's packages at the moment."""


def parent() -> Path:
    return settings.DATA_DIR / "environments"


def place(versions: dict[str, str]) -> Path:
    """Another Python gets another folder, since wheels and bytecode are made for one."""
    python = [sys.base_prefix, sysconfig.get_python_version(), platform.machine()]
    facts = json.dumps([python, versions], sort_keys=True)
    return parent() / hashlib.sha256(facts.encode()).hexdigest()[:24]


def has(versions: dict[str, str]) -> bool:
    return _made_at(versions) is not None


def _made_at(versions: dict[str, str]) -> float | None:
    try:
        return (place(versions) / "pyvenv.cfg").stat().st_mtime
    except FileNotFoundError:
        return None


def _environments() -> QuerySet[Environment]:
    return Environment.objects.all() if settings.BUILDS_PACKAGES else Environment.objects.none()


@contextmanager
def interpreter(competition: Competition) -> Iterator[walls.Interpreter]:
    """The one for a run. If its folder is deleted meanwhile, the run does not count."""
    environment = _environments().filter(competition=competition).first()
    if environment is None:
        yield walls.interpreter(settings.RUNNER_PYTHON)
        return
    made_at = _made_at(environment.versions)
    if made_at is None:
        raise Missing
    try:
        yield walls.built(place(environment.versions), environment.versions)
    finally:
        if _made_at(environment.versions) != made_at:
            raise Missing


def next_run(*, now: datetime) -> Job | None:
    """Programs whose packages are missing keep their places, and hold up no others."""
    return runs.next_run(now=now, without=unprepared())


def unprepared() -> set[int]:
    """The competitions that have a program waiting, which this machine cannot run yet."""
    needed = _environments().filter(competition__in=runs.unfinished().values("competition"))
    return {one.competition_id for one in needed if not has(one.versions)}


@contextmanager
def scratch() -> Iterator[Path]:
    with TemporaryDirectory(dir=parent(), prefix=SCRATCH) as folder:
        yield Path(folder)


def keep(made: Path, versions: dict[str, str]) -> None:
    os.sync()  # After a power cut, the name must not stand for files that were never written.
    _remove(place(versions))
    made.rename(place(versions))


def remove_unused(used: Collection[Path], *, now: datetime) -> None:
    """Call it only while no build runs: it also removes what killed builds have left."""
    for folder in [path for path in parent().iterdir() if path.is_dir()]:
        if folder in used:
            os.utime(folder, (now.timestamp(), now.timestamp()))
        elif folder.name.startswith(SCRATCH):
            shutil.rmtree(folder, ignore_errors=True)
        elif folder.stat().st_mtime < (now - UNUSED_LIFETIME).timestamp():
            _remove(folder)


def _remove(folder: Path) -> None:
    if folder.exists():
        with scratch() as discarded:
            folder.rename(discarded / folder.name)
