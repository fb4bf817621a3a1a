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
from competition.programs.jobs import isolation

SCRATCH = "scratch-"
# Time enough to undo a change of list, and for a run that has begun to end.
UNUSED_LIFETIME = timedelta(hours=1)


class PackagesMissing(Exception):
    """This machine does not have the competition's packages at the moment."""


def root() -> Path:
    return settings.DATA_DIR / "environments"


def path_for(versions: dict[str, str]) -> Path:
    """Another Python gets another folder, since wheels and bytecode are made for one."""
    python = [sys.base_prefix, sysconfig.get_python_version(), platform.machine()]
    facts = json.dumps([python, versions], sort_keys=True)
    return root() / hashlib.sha256(facts.encode()).hexdigest()[:24]


def is_installed(versions: dict[str, str]) -> bool:
    return _made_at(versions) is not None


def _made_at(versions: dict[str, str]) -> float | None:
    try:
        return (path_for(versions) / "pyvenv.cfg").stat().st_mtime
    except FileNotFoundError:
        return None


def _environments() -> QuerySet[Environment]:
    return Environment.objects.all() if settings.BUILDS_PACKAGES else Environment.objects.none()


@contextmanager
def interpreter(competition: Competition) -> Iterator[isolation.Interpreter]:
    """The interpreter for a run. If its folder is deleted meanwhile, the run does not count."""
    environment = _environments().filter(competition=competition).first()
    if environment is None:
        yield isolation.interpreter(settings.RUNNER_PYTHON)
        return
    made_at = _made_at(environment.versions)
    if made_at is None:
        raise PackagesMissing
    try:
        yield isolation.built_interpreter(path_for(environment.versions), environment.versions)
    finally:
        if _made_at(environment.versions) != made_at:
            raise PackagesMissing


def next_run(*, now: datetime) -> Job | None:
    """Programs whose packages are missing keep their places, and hold up no others."""
    return runs.next_run(now=now, without=competitions_lacking_packages())


def competitions_lacking_packages() -> set[int]:
    """The competitions that have a program waiting, which this machine cannot run yet."""
    needed = _environments().filter(competition__in=runs.unfinished().values("competition"))
    return {one.competition_id for one in needed if not is_installed(one.versions)}


@contextmanager
def scratch() -> Iterator[Path]:
    with TemporaryDirectory(dir=root(), prefix=SCRATCH) as folder:
        yield Path(folder)


def move_into_place(made: Path, versions: dict[str, str]) -> None:
    os.sync()  # After a power cut, the name must not stand for files that were never written.
    _remove(path_for(versions))
    made.rename(path_for(versions))


def remove_unused(used: Collection[Path], *, now: datetime) -> None:
    """Call it only while no build runs: it also removes what killed builds have left."""
    for folder in [path for path in root().iterdir() if path.is_dir()]:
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
