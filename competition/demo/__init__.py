"""The competitions of `serve --demo`, made by the same actions and workers as any other."""

from django.db import transaction
from django.utils import timezone

from competition.demo import penguins, simulation
from competition.models import Competition


def add_demos() -> None:
    """Add each demo whose short name is free. An interrupted one is made afresh next time."""
    for slug, add in ((penguins.SLUG, penguins.add), (simulation.SLUG, simulation.add)):
        with transaction.atomic():
            if not Competition.objects.filter(slug=slug).exists():
                add(now=timezone.now())
