"""Keeping a machine's environments as the database wants them.

Every machine for programs needs its own, so this is no job that one worker claims. Each machine
compares its folders with the database, in a thread that takes no program's turn.
"""

import logging
import threading
import time
from contextlib import suppress
from datetime import datetime, timedelta

from django.conf import settings
from django.db import Error, close_old_connections
from django.db.models import QuerySet
from django.utils import timezone
from filelock import FileLock, Timeout

from competition.core.jobs import leases
from competition.infra import dispatch
from competition.models import Environment, Phase
from competition.programs.jobs import folders, imports, sandbox, walls, wheels
from competition.programs.rules import environments

logger = logging.getLogger(__name__)

ROUND_SECONDS = 2
# After the launch nobody can change the list, so a failed build is repeated by itself.
RETRY_PAUSE = timedelta(minutes=5)


class Superseded(Exception):
    """The list has changed, or another machine has settled its versions."""


def start() -> None:
    if settings.BUILDS_PACKAGES:
        threading.Thread(target=_keep_building, daemon=True).start()


def _keep_building() -> None:
    builder = Builder()
    while True:
        try:
            close_old_connections()
            builder.take_turn(now=timezone.now())
        except Exception:
            logger.exception("The packages for programs could not be checked.")
            time.sleep(10 * ROUND_SECONDS)
        time.sleep(ROUND_SECONDS)


class Builder:
    def __init__(self) -> None:
        self.retry_at: dict[int, datetime] = {}

    def take_turn(self, *, now: datetime) -> None:
        """Of the processes that share a data folder, one builds at a time."""
        folders.parent().mkdir(parents=True, exist_ok=True)
        with suppress(Timeout), FileLock(folders.parent() / "lock", blocking=False):
            self._catch_up(now=now)

    def _catch_up(self, *, now: datetime) -> None:
        """Remove what is not needed, and build one that is missing: one with programs first."""
        wanted = list(environments.wanted(now=now).select_related("competition").order_by("pk"))
        folders.remove_unused({folders.place(one.versions) for one in wanted}, now=now)
        missing = [one for one in wanted if not folders.has(one.versions)]
        for environment in wanted:
            # Another machine has failed to build it, but this one can run the programs.
            if environment.problems and environment not in missing:
                _row(environment).update(problems=[])
        if due := [one for one in missing if self._is_due(one, now=now)]:
            awaited = folders.unprepared()
            self._attempt(min(due, key=lambda one: one.competition_id not in awaited))

    def _is_due(self, environment: Environment, *, now: datetime) -> bool:
        is_new = environment.competition.phase != Phase.LAUNCHED and not environment.versions
        if is_new and environment.problems:  # The organizer mends it, or tries again.
            return False
        return now >= self.retry_at.get(environment.pk, now)

    def _attempt(self, environment: Environment) -> None:
        try:
            with suppress(Superseded):
                _build(environment)
        except Error:
            raise
        except Exception as error:
            self.retry_at[environment.pk] = timezone.now() + RETRY_PAUSE
            _row(environment).update(problems=[_told(error)], step="")


def _row(environment: Environment) -> QuerySet[Environment]:
    """The row, unless its versions have been written since it was read. That happens once."""
    return Environment.objects.filter(pk=environment.pk, versions=environment.versions)


def _told(error: Exception) -> str:
    if isinstance(error, wheels.Failed):
        return str(error)
    if isinstance(error, OSError) and error.errno in leases.DISK_FULL:
        return wheels.NO_ROOM
    logger.error("Packages could not be installed.", exc_info=error)
    if isinstance(error, sandbox.NotStarted | sandbox.Starved):
        return "The packages could not be tried: the sandbox is broken, or the server too busy."
    return "The packages could not be installed. The administrator's log has the cause."


def _build(environment: Environment) -> None:
    def report(share: float, step: str) -> None:
        still_wanted = environments.wanted(now=timezone.now()).filter(pk=environment.pk)
        if not (
            still_wanted.exists() and _row(environment).update(progress=share, step=step[:200])
        ):
            raise Superseded

    versions = environment.versions or _installed_already(environment.requirements)
    if not folders.has(versions):
        with folders.scratch() as scratch:
            versions = _install(wheels.Build(scratch, report), environment)
    _row(environment).update(versions=versions, problems=[], progress=1, step="")
    if waiting := folders.next_run(now=timezone.now()):
        dispatch.send(waiting)


def _installed_already(requirements: list[str]) -> dict[str, str]:
    """The versions that this machine has for the same list, if any."""
    same = Environment.objects.filter(requirements=requirements).order_by("-pk")
    return next(filter(folders.has, same.values_list("versions", flat=True)), {})


def _install(build: wheels.Build, environment: Environment) -> dict[str, str]:
    fixed = [f"{name}=={version}" for name, version in environment.versions.items()]
    fetched = build.fetch(fixed or environment.requirements, exactly=bool(fixed))
    versions = environment.versions or fetched
    if not folders.has(versions):
        made = build.install()
        build.report(wheels.COMPILED, "Trying each package in the sandbox")
        asked = environments.names(environment.requirements)
        imports.require_working(walls.built(made, versions), asked, scratch=build.scratch)
        folders.keep(made, versions)
    return versions
