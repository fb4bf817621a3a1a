"""Asking for a competition's packages to be installed. `jobs.building` does it."""

from django.db import transaction

from competition.access import Seat
from competition.core.actions import audit, locks
from competition.errors import Conflict
from competition.models import Competition, Environment, Phase, Role
from competition.programs.rules import environments


def match_package_list(competition: Competition) -> None:
    """Give a locked draft the environment that its list asks for. An outdated build stops."""
    required = environments.requirements(competition)
    current = Environment.objects.filter(competition=competition).first()
    if current is None or current.requirements != required:
        _replace(competition)


@transaction.atomic
def try_again(seat: Seat) -> None:
    """Install a draft's list anew, if that has failed."""
    seat.require(Role.ORGANIZER)
    seat = locks.own_competition(seat)
    if seat.competition.phase == Phase.LAUNCHED:
        raise Conflict(
            "The packages are fixed from the launch. "
            "If a machine loses them, it installs them again by itself."
        )
    if Environment.objects.filter(competition=seat.competition).exclude(problems=[]).exists():
        _replace(seat.competition)
        audit.record(seat, "Asked for the packages to be installed again.")


def _replace(competition: Competition) -> None:
    Environment.objects.filter(competition=competition).delete()
    required = environments.requirements(competition)
    Environment.objects.create(competition=competition, requirements=required)
