"""The competitions of `serve --demo`, made by the same actions and workers as any other.

Each has a module: `penguins` is the simplest.
"""

from django.db import transaction
from django.utils import timezone

from competition.demo import penguins, shapes, simulation
from competition.models import Competition


def add_demos() -> None:
    """Add each demo whose short name is free. An interrupted one is made afresh next time."""
    for demo in (penguins, simulation, shapes):
        with transaction.atomic():
            if not Competition.objects.filter(slug=demo.SLUG).exists():
                demo.add(now=timezone.now())
