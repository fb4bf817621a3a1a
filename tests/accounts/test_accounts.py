import pytest

from competition.accounts.actions import accounts
from competition.errors import Forbidden, NotFound, Refused
from competition.models import ApiToken, User
from tests.world import person

pytestmark = pytest.mark.django_db
PASSWORD = "a long enough phrase"


def test_the_setup_link_makes_one_administrator():
    token = accounts.setup_token()
    with pytest.raises(NotFound):
        accounts.create_administrator("guess", username="admin", password=PASSWORD)
    with pytest.raises(Refused, match="too common"):
        accounts.create_administrator(token, username="admin", password="password")

    accounts.create_administrator(token, username="admin", password=PASSWORD)

    with pytest.raises(NotFound):
        accounts.create_administrator(token, username="second", password=PASSWORD)
    assert list(User.objects.values_list("username", "is_superuser")) == [("admin", True)]


def test_only_the_administrator_grants_the_organizer_role():
    admin = accounts.create_administrator(accounts.setup_token(), username="a", password=PASSWORD)
    student = person("student")

    with pytest.raises(Forbidden):
        accounts.set_organizer(person("colleague", organizer=True), student.pk, organizer=True)
    assert accounts.set_organizer(admin, student.pk, organizer=True).is_organizer


def test_a_token_is_kept_as_a_digest_and_revoked_by_its_owner_alone():
    token, secret = accounts.create_token(person("student"), name="Laptop")
    assert secret[4:] not in str(list(ApiToken.objects.values()))
    assert accounts.token_owner(secret) == person("student")

    with pytest.raises(NotFound):
        accounts.revoke_token(person("other"), token.pk)
    accounts.revoke_token(person("student"), token.pk)

    assert accounts.token_owner(secret) is None


def test_usernames_differ_by_more_than_case():
    person("student")

    with pytest.raises(Refused, match="taken"):
        accounts.create_user("Student")
