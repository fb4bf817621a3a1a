import pytest
from django.utils import timezone

from competition.accounts.actions import accounts, passwords
from competition.courses.actions import staff
from competition.errors import Forbidden, NotFound, Refused
from competition.models import Role
from tests.world import Contest, later, person

NEW = "a new long phrase"


@pytest.fixture
def token(contest):
    return passwords.token_from_staff(contest.staff, contest.join("student").user.pk)


def test_a_link_sets_the_password_once_without_any_mail(token):
    with pytest.raises(Refused, match="too short"):
        passwords.reset(token, password="short")

    passwords.reset(token, password=NEW)

    assert person("student").check_password(NEW)
    with pytest.raises(NotFound):
        passwords.reset(token, password="another long phrase")


def test_a_link_expires(token):
    with later(days=4), pytest.raises(NotFound):
        passwords.account_for(token)


def test_an_account_that_joins_somebody_elses_competition_is_out_of_reach(contest, token):
    Contest("other", organizer="colleague").join("student")

    with pytest.raises(NotFound):
        passwords.account_for(token)
    with pytest.raises(Forbidden):
        passwords.token_from_staff(contest.staff, person("student").pk)


def test_staff_cannot_take_over_staff_organizers_or_the_administrator(contest):
    invitation = staff.invite(contest.staff, Role.ASSISTANT)
    assistant = staff.accept(person("assistant"), invitation.token, now=timezone.now())
    accounts.create_administrator(accounts.setup_token(), username="admin", password=NEW)
    person("colleague", organizer=True)
    contest.join("admin", "colleague")

    for name in ("organizer", "admin", "colleague", "assistant"):
        with pytest.raises(Forbidden):
            passwords.token_from_staff(assistant, person(name).pk)
