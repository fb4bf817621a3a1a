"""Installing on this machine the environments that the database lists, and removing others.

Every machine for programs needs its own copies, so this is not a job that one worker claims.
Each machine compares its folders with the database, in a thread that holds up no program.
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
from competition.programs.jobs import environment_folders, import_check, isolation, sandbox, wheels
from competition.programs.rules import environments

logger = logging.getLogger(__name__)

ROUND_SECONDS = 2
# After the launch nobody can change the list, so a failed build is repeated by itself.
RETRY_PAUSE = timedelta(minutes=5)


class Superseded(Exception):
    """The list has changed, or another machine has stored its versions first."""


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
        environment_folders.root().mkdir(parents=True, exist_ok=True)
        with suppress(Timeout), FileLock(environment_folders.root() / "lock", blocking=False):
            self._catch_up(now=now)

    def _catch_up(self, *, now: datetime) -> None:
        """Remove unused environments, and build a missing one: first one that programs wait for."""
        wanted = list(
            environments.to_keep_installed(now=now).select_related("competition").order_by("pk")
        )
        environment_folders.remove_unused(
            {environment_folders.path_for(one.versions) for one in wanted}, now=now
        )
        missing = [one for one in wanted if not environment_folders.is_installed(one.versions)]
        for environment in wanted:
            # Another machine has failed to build it, but this one can run the programs.
            if environment.problems and environment not in missing:
                _unchanged_row(environment).update(problems=[])
        if due := [one for one in missing if self._is_due(one, now=now)]:
            awaited = environment_folders.competitions_lacking_packages()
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
            _unchanged_row(environment).update(problems=[_message_for(error)], step="")


def _unchanged_row(environment: Environment) -> QuerySet[Environment]:
    """The row, unless its versions have been written since it was read. That happens once."""
    return Environment.objects.filter(pk=environment.pk, versions=environment.versions)


def _message_for(error: Exception) -> str:
    if isinstance(error, wheels.InstallFailed):
        return str(error)
    if isinstance(error, OSError) and error.errno in leases.DISK_FULL:
        return wheels.NO_ROOM
    logger.error("Packages could not be installed.", exc_info=error)
    if isinstance(error, sandbox.NotStarted | sandbox.Starved):
        return "The packages could not be tried: the sandbox is broken, or the server too busy."
    return "The packages could not be installed. The administrator's log has the cause."


def _build(environment: Environment) -> None:
    def report(share: float, step: str) -> None:
        still_wanted = environments.to_keep_installed(now=timezone.now()).filter(pk=environment.pk)
        if not (
            still_wanted.exists()
            and _unchanged_row(environment).update(progress=share, step=step[:200])
        ):
            raise Superseded

    versions = environment.versions or _installed_already(environment.requirements)
    if not environment_folders.is_installed(versions):
        with environment_folders.scratch() as scratch:
            versions = _install(wheels.Build(scratch, report), environment)
    _unchanged_row(environment).update(versions=versions, problems=[], progress=1, step="")
    if waiting := environment_folders.next_run(now=timezone.now()):
        dispatch.send(waiting)


def _installed_already(requirements: list[str]) -> dict[str, str]:
    """The versions that this machine has for the same list, if any."""
    same = Environment.objects.filter(requirements=requirements).order_by("-pk")
    return next(
        filter(environment_folders.is_installed, same.values_list("versions", flat=True)), {}
    )


def _install(build: wheels.Build, environment: Environment) -> dict[str, str]:
    fixed = [f"{name}=={version}" for name, version in environment.versions.items()]
    fetched = build.fetch(fixed or environment.requirements, exactly=bool(fixed))
    versions = environment.versions or fetched
    if not environment_folders.is_installed(versions):
        made = build.install()
        build.report(wheels.COMPILED, "Trying each package in the sandbox")
        asked = environments.names(environment.requirements)
        import_check.require_working(
            isolation.built_interpreter(made, versions), asked, scratch=build.scratch
        )
        environment_folders.move_into_place(made, versions)
    return versions
