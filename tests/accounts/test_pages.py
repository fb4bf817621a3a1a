import re
import time

import pytest
from allauth.mfa.totp.internal.auth import TOTP, format_hotp_value, generate_totp_secret, hotp_value

from competition.accounts.actions import accounts, passwords
from competition.models import User
from tests.world import browser, person

pytestmark = pytest.mark.django_db
PASSWORD = "a long enough phrase"


def account(name):
    accounts.set_password(person(name), PASSWORD)
    return person(name)


def sign_in(name, password=PASSWORD):
    client = browser()
    client.post("/accounts/login/", {"login": name, "password": password})
    return client


def is_in(client):
    return client.get("/account/").status_code == 200


def test_signing_up_takes_a_link_or_code_and_no_mail(contest, mailoutbox):
    client, details = browser(), {"username": "student", "password1": PASSWORD}
    client.post("/accounts/signup/", details)
    assert not User.objects.filter(username="student").exists()

    link = client.post("/join/", {"code": contest.competition.join_code.lower()}).url
    back = client.post(client.get(link).url, details).url
    assert "required" in client.post(back, {"team_name": "Owls"}).text
    client.post(back, {"team_name": "Owls", "accept": "on"})

    assert (contest.seat("student").team.name, mailoutbox) == ("Owls", [])


def test_a_lecture_hall_signs_up_from_one_address(contest):
    link = f"/join/{contest.competition.join_code}/"
    for number in range(60):
        client = browser()
        client.post(client.get(link).url, {"username": f"s{number}", "password1": PASSWORD})

    assert User.objects.filter(username__startswith="s").count() == 60


def test_wrong_passwords_lock_one_account_and_not_its_neighbours():
    for name in ("target", "neighbour"):
        account(name)
    for number in range(40):
        sign_in("target" if number < 10 else f"typo{number}", "wrong")

    assert not is_in(sign_in("target"))
    assert is_in(sign_in("neighbour"))


@pytest.mark.usefixtures("noon")
def test_a_second_factor_is_asked_for_after_a_password_and_after_a_reset_link():
    secret = generate_totp_secret()
    TOTP.activate(account("organizer"), secret)
    client = sign_in("organizer")
    assert not is_in(client)

    code = format_hotp_value(hotp_value(secret, int(time.time()) // 30))
    client.post("/accounts/2fa/authenticate/", {"code": code})
    assert is_in(client)

    client = browser()
    token = passwords.token_from_operator(person("organizer"))
    client.post(f"/reset/{token}/", {"password": "another long phrase"})
    assert person("organizer").check_password("another long phrase")
    assert not is_in(client)


def test_a_token_is_shown_once():
    client = browser(person("student"))

    (secret,) = re.findall(r"shk_\w+", client.post("/account/", {"name": "Laptop"}).text)

    assert accounts.token_owner(secret) == person("student")
    assert secret not in client.get("/account/").text


def test_the_administrator_adds_an_organizer_who_sets_their_own_password():
    admin = accounts.create_administrator(accounts.setup_token(), username="a", password=PASSWORD)

    page = browser(admin).post("/admin/", {"username": "colleague", "organizer": "on"})
    colleague = browser()
    colleague.post(page.context["link"], {"password": PASSWORD})

    assert colleague.get("/new/").status_code == 200


def test_pages_carry_a_strict_content_security_policy():
    policy = browser().get("/accounts/login/")["Content-Security-Policy"]

    assert "default-src 'self'" in policy
    assert "unsafe" not in policy
