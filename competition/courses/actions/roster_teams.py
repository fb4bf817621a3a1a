"""Putting students in the roster's teams without an upload, and so without a preview."""

from collections.abc import Iterable

from competition.access import Seat
from competition.core.actions import ledger, lifecycle
from competition.core.actions.ledger import Writing
from competition.core.rules import roster, schedule
from competition.core.rules.regrouping import RosterTeams
from competition.errors import Conflict
from competition.grading.reads.differences import Regrouping
from competition.models import Competition, Move, Participant, change_causes
from scoring.tables.messages import some

LARGEST_TEAM = 100


def make_room(competition: Competition, team_sizes: Iterable[int]) -> None:
    """If the roster sets the teams, raise the limit on team size to fit its largest team."""
    if competition.teams_fixed:
        competition.max_team_size = min(max([competition.max_team_size, *team_sizes]), LARGEST_TEAM)
        competition.save(update_fields=["max_team_size"])


def _planned(write: Writing, wishes: RosterTeams, *, teams_fixed: bool) -> Regrouping:
    return Regrouping(write.competition, wishes, teams_fixed=teams_fixed, now=write.now)


def align(seat: Seat) -> None:
    """Give the competition the roster's teams, unless that changes what counts."""
    competition, cause = (
        seat.competition,
        change_causes.by_staff(seat.user, lifecycle.SETTING_CHANGED),
    )
    with ledger.writing(competition, cause) as write:
        planned = _planned(write, roster.team_names_by_participant(competition), teams_fixed=True)
        if names := [one.student.name for one in planned.differences]:
            raise Conflict(
                f"The roster's teams would change what counts for {some(names)}. "
                "Upload the roster again and let it set the teams, in a course for this "
                "competition alone. Its preview shows each change.",
                field="teams_fixed",
            )
        write.regroup(planned.plan)


def settle(write: Writing, place: Participant, *, by_student: bool) -> None:
    """Put an account that has just got its roster entry, and its teammates, in their listed teams.

    A regrouping that affects another student, or harms this one, is left to the next upload.
    """
    competition = write.competition
    restoring = _planned(write, {place.pk: ""}, teams_fixed=False)
    is_over = write.now >= schedule.last_deadline(competition) or schedule.is_revealed(competition)
    if by_student and is_over and restoring.differences:
        return
    write.regroup(restoring.plan)
    placed = restoring.placed
    if not (competition.teams_fixed and place.pk in placed.team_of):
        return
    together = {place.pk, *placed.students(placed.team_of[place.pk])}
    wishes = {
        pk: name
        for pk, name in roster.team_names_by_participant(competition).items()
        if pk in together
    }
    planned = _planned(write, wishes, teams_fixed=True)
    if all(one.student.participant_id == place.pk and not one.harms for one in planned.differences):
        write.regroup(planned.plan)


def take_out(write: Writing, place: Participant, *, active: bool) -> None:
    """Take an account that was not the student out of the roster's teams, with its files."""
    if place.moves.exists():  # Otherwise it has only ever been staff.
        write.move([place.pk], Move.Kind.UNMATCHED)
        write.regroup(_planned(write, {place.pk: ""}, teams_fixed=True).plan)
        write.move([] if active else [place.pk], Move.Kind.DROPPED)
