"""What a new password ends, and who still gets into a locked account."""

import re

import pytest
from allauth.account.models import EmailAddress
from django.contrib.auth.hashers import Argon2PasswordHasher
from django.core.management import CommandError, call_command

from competition.accounts.actions import accounts, passwords
from competition.config import sign_in as real_settings
from tests.accounts.test_pages import PASSWORD, account, is_in, sign_in
from tests.world import api, browser, person

pytestmark = pytest.mark.django_db
NEW = "another long phrase"


def works(caller):
    return caller.get("/api/v1/me/").status_code == 200


def reset_by_mail(name, mailoutbox):
    EmailAddress.objects.create(user=person(name), email=f"{name}@example.edu", primary=True)
    client = browser()
    client.post("/accounts/password/reset/", {"email": f"{name}@example.edu"})
    form = client.get(re.search(r"http://\S+/key/\S+", mailoutbox[-1].body)[0]).url
    client.post(form, {"password1": NEW, "password2": NEW})
    return client


def change(client, **more):
    fields = {"oldpassword": PASSWORD, "password1": NEW, "password2": NEW, **more}
    assert client.post("/accounts/password/change/", fields).status_code == 302


def lock(name):
    for _ in range(10):
        sign_in(name, "wrong")


def signs_in_again(client, name, password=PASSWORD):
    client.post("/accounts/logout/")
    client.post("/accounts/login/", {"login": name, "password": password})
    return is_in(client)


@pytest.mark.parametrize("issuer", ["mail", "staff", "administrator", "operator"])
def test_a_reset_ends_tokens_and_gets_into_a_locked_account(contest, mailoutbox, issuer):
    contest.join("student")
    student = account("student")
    own, neighbours = api(student), api(person("neighbour"))
    admin = accounts.create_administrator(accounts.setup_token(), username="a", password=PASSWORD)
    lock("student")

    if issuer == "mail":
        client = reset_by_mail("student", mailoutbox)
    else:
        token = {
            "staff": passwords.token_from_staff(contest.staff, student.pk),
            "administrator": passwords.token_from_administrator(admin, student.pk),
            "operator": passwords.token_from_operator(student),
        }[issuer]
        client = browser()
        client.post(f"/reset/{token}/", {"password": "short"})
        assert works(own)
        client.post(f"/reset/{token}/", {"password": NEW})

    assert (works(own), works(neighbours), is_in(client)) == (False, True, True)
    assert signs_in_again(client, "student", NEW)
    assert not is_in(sign_in("student", NEW))


def test_djangos_own_command_points_to_the_reset_link():
    with pytest.raises(CommandError, match="resetlink student"):
        call_command("changepassword", "student")


@pytest.mark.parametrize("ticked", [True, False])
def test_a_change_ends_tokens_unless_its_owner_unticks_that(ticked):
    caller, client = api(account("student")), sign_in("student")
    assert re.search(
        r'name="end_tokens"[^>]* checked', client.get("/accounts/password/change/").text
    )

    change(client, **({"end_tokens": "on"} if ticked else {}))

    assert works(caller) != ticked


def test_a_known_browser_gets_into_its_own_locked_accounts_only():
    for name in ("first", "second", "other"):
        account(name)
    shared = sign_in("first")
    assert signs_in_again(shared, "second")
    for name in ("first", "second", "other"):
        lock(name)

    assert not is_in(sign_in("first"))
    assert signs_in_again(shared, "FIRST")
    assert signs_in_again(shared, "second")
    assert not signs_in_again(shared, "other")


def test_a_known_browser_gets_in_when_its_address_has_guessed_too_much(settings):
    settings.ACCOUNT_RATE_LIMITS = settings.ACCOUNT_RATE_LIMITS | {"login_failed": "5/m/ip"}
    account("student")
    client = sign_in("student")
    lock("somebody")

    assert not is_in(sign_in("student"))
    assert signs_in_again(client, "student")


def test_a_known_browser_cannot_guess_without_end():
    account("student")
    client = sign_in("student")
    for _ in range(20):
        signs_in_again(client, "student", "wrong")

    assert not signs_in_again(client, "student")


def test_a_new_password_is_known_to_the_browser_that_set_it_alone():
    account("student")
    owner, thief = sign_in("student"), sign_in("student")
    change(owner)
    lock("student")

    assert signs_in_again(owner, "student", NEW)
    assert not signs_in_again(thief, "student", NEW)


def test_a_hash_at_djangos_setting_verifies_and_is_replaced(settings):
    settings.PASSWORD_HASHERS = real_settings.PASSWORD_HASHERS
    user, earlier = person("student"), Argon2PasswordHasher()
    user.password = earlier.encode(PASSWORD, earlier.salt())
    user.save()

    assert is_in(sign_in("student"))
    assert person("student").password.startswith("argon2$argon2id$v=19$m=19456,t=2,p=1$")
