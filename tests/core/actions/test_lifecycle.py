from datetime import timedelta

import pytest
from django.utils import timezone

from competition.core.actions import lifecycle
from competition.core.rules import schedule
from competition.courses.actions import enrolment, roster
from competition.errors import Conflict
from tests.world import Contest, later, person, upload

pytestmark = pytest.mark.usefixtures("db", "noon")


def test_the_state_follows_the_launch_and_then_the_clock():
    contest = Contest(launch=False, opens_at=timezone.now() + timedelta(days=1))

    def state(**delta):
        return schedule.state(contest.competition, now=timezone.now() + timedelta(**delta))

    assert state(days=2) == "draft"
    lifecycle.launch(contest.staff, now=timezone.now())
    assert [state(days=days) for days in (0, 2, 8)] == ["scheduled", "open", "closed"]


def test_a_draft_whose_deadline_has_passed_is_not_launched():
    contest = Contest(launch=False)

    with later(days=8), pytest.raises(Conflict, match="Move it"):
        lifecycle.launch(contest.staff, now=timezone.now())


@pytest.mark.parametrize("change", [{"ladder": True}, {"opens_at": None}])
def test_what_scores_already_rest_on_is_fixed_once_it_is_open(contest, change):
    with pytest.raises(Conflict):
        lifecycle.edit(contest.staff, now=timezone.now(), **change)


def test_fixing_the_teams_later_puts_students_in_the_rosters_teams(contest):
    listed = upload("Name,Email,Team\nOne,1@example.edu,Red\nTwo,2@example.edu,Red\n")
    roster.apply(contest.staff, roster.read_class_list(contest.staff, listed), teams_fixed=False)
    for entry in contest.competition.course.roster.all():
        enrolment.claim(person(entry.name), entry.token)
    assert contest.seat("One").team != contest.seat("Two").team

    lifecycle.edit(contest.staff, teams_fixed=True, now=timezone.now())

    assert contest.seat("One").team == contest.seat("Two").team
