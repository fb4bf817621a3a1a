import pytest
from django.utils import timezone

from competition import access
from competition.accounts.actions import accounts
from competition.core.actions import announcing, lifecycle
from competition.courses.actions import staff
from competition.errors import Conflict, Forbidden, NotFound
from competition.models import Role
from tests.world import person


def appoint(contest, name, role=Role.ASSISTANT):
    token = staff.invite(contest.staff, role).token
    return staff.accept(person(name), token, now=timezone.now()), token


def test_an_invitation_works_once_and_gives_its_role(contest):
    assistant, token = appoint(contest, "assistant")

    with pytest.raises(NotFound):
        staff.accept(person("second"), token, now=timezone.now())
    with pytest.raises(Forbidden):
        lifecycle.close(assistant, now=timezone.now())
    assert announcing.announce(assistant, "Hello").text == "Hello"


def test_a_student_who_becomes_staff_leaves_the_board(contest):
    contest.join("assistant")
    contest.submit("assistant")

    appoint(contest, "assistant")
    contest.submit("assistant")

    assert contest.board() == []


def test_the_last_organizer_stays(contest):
    with pytest.raises(Conflict):
        staff.remove(contest.staff, person("organizer").pk)

    colleague, _ = appoint(contest, "colleague", Role.ORGANIZER)
    staff.remove(colleague, person("organizer").pk)

    with pytest.raises(NotFound):
        contest.seat("organizer")


def test_the_administrator_is_no_staff_until_they_take_over_in_the_open(contest):
    admin = accounts.create_administrator(
        accounts.setup_token(), username="admin", password="a long enough phrase"
    )
    with pytest.raises(NotFound):
        access.seat(admin, contest.slug)

    assert staff.take_over(admin, contest.slug).is_organizer
    assert contest.competition.events.latest("pk").actor == admin
