"""Saving a competition's scheme for points."""

from django.db import transaction

from competition.access import Seat
from competition.core.actions import audit, ledger, locks
from competition.errors import Conflict
from competition.grading.reads.marks import Marks
from competition.grading.rules import schemes, wording
from competition.grading.rules.schemes import Scheme
from competition.models import Competition, Role
from competition.models.change_causes import by_staff


@transaction.atomic
def save_scheme(seat: Seat, scheme: Scheme) -> None:
    seat.require(Role.ORGANIZER)
    seat = locks.own_competition(seat)
    competition = seat.competition
    scheme = schemes.validated(competition, scheme)
    if scheme == schemes.in_force(competition):
        return
    _require_room_for_marks(competition, scheme)
    cause = by_staff(seat.user, "The scheme was changed.")
    with ledger.writing(competition, cause, teams=ledger.NO_TEAM):
        competition.grading = schemes.to_store(competition, scheme)
        competition.save(update_fields=["grading"])
    audit.record(seat, f"Set the scheme for points. {wording.description(competition, scheme)}")


def _require_room_for_marks(competition: Competition, scheme: Scheme) -> None:
    """Refuse a scheme whose best mark is below a mark that has been given."""
    if not scheme.marked:
        return
    given = Marks(competition)
    for part in scheme.marked:
        theirs = (own for team in given.students for own in given.of_students(team, part))
        if (highest := max((own.points or 0 for own in theirs), default=0)) > part.points:
            raise Conflict(
                f"A team has {wording.amount(highest)} for “{part.name}”, which is more than "
                "this scheme allows. Lower that mark first."
            )
