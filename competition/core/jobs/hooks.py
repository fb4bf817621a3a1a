"""How a subject adds work for the workers. `core.hooks` has the hooks of every process."""

from collections.abc import Callable
from functools import cache

from django.conf import settings
from django.utils.module_loading import import_string

from competition.models import Job

Handlers = dict[str, Callable[[Job], None]]


class JobHooks:
    """A subject subclasses it in its `jobs/hooks.py`, and is named in `config/subjects.py`."""

    # The function for each kind of job. It ends with `leases.finish`.
    handlers: Handlers = {}


@cache
def subjects() -> tuple[JobHooks, ...]:
    return tuple(import_string(name)() for name in settings.JOB_HOOKS)
