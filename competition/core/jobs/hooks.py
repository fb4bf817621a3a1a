"""How a subject adds work for the workers. `core.hooks` has the hooks of every process."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from django.conf import settings
from django.utils.module_loading import import_string

from competition.models import Competition, Job
from scoring.splitting import Split

Handlers = dict[str, Callable[[Job], None]]


class JobHooks:
    """A subject subclasses it in its `jobs/hooks.py`, and is named in `config/subjects.py`."""

    # The function for each kind of job. It ends with `leases.finish`.
    handlers: Handlers = {}

    # The steps around a split. They run for every draft, whatever it takes, since it may have
    # taken another kind before. `InvalidFile` makes the draft invalid.

    def before_split(self, job: Job) -> None:
        """The table and the attached files are stored, and none has been read yet."""

    def after_split(
        self, competition: Competition, made: Split, *, out: Path, folder: str
    ) -> dict[str, str]:
        """Change the files in `out` or add findings, before anything is released into `folder`.

        Return the downloads to add or replace: for each name, the file's path under `out`.
        """
        return {}


@cache
def subjects() -> tuple[JobHooks, ...]:
    return tuple(import_string(name)() for name in settings.JOB_HOOKS)
