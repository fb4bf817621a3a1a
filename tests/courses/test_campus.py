"""Campus sign-in against a real OpenID Connect provider on this machine."""

import runpy
from importlib import import_module
from types import SimpleNamespace
from urllib.parse import urlsplit

import oidc_provider_mock
import pytest
import requests
from allauth.account.models import EmailAddress
from django.apps import apps
from django.core.exceptions import ImproperlyConfigured
from django.db import connection

from competition.config import campus
from competition.models import User
from tests.courses.classes import apply, class_list, enrol, entry, statuses
from tests.live import free_port
from tests.world import browser, person

LOGIN = "/accounts/oidc/campus/login/"


@pytest.fixture(scope="module")
def provider():
    with oidc_provider_mock.run_server_in_thread() as server:
        yield f"http://localhost:{server.server_port}"


@pytest.fixture
def configure(monkeypatch, settings):
    def configure(issuer, secret="secret", client_id="shakeup"):
        given = {"ISSUER": issuer, "CLIENT_ID": client_id, "CLIENT_SECRET": secret}
        for name, value in given.items():
            monkeypatch.setenv(f"SHAKEUP_OIDC_{name}", value)
        settings.SOCIALACCOUNT_PROVIDERS = runpy.run_path(campus.__file__)[
            "SOCIALACCOUNT_PROVIDERS"
        ]

    return configure


@pytest.fixture
def sign_in(provider, configure, monkeypatch):
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
    configure(provider)

    def sign_in(
        address, *, verified=True, claim="email_verified", client=None, query="", at=provider
    ):
        """Return the browser, and the page that it ends on."""
        client = client or browser()
        client.defaults["HTTP_HOST"] = "localhost"  # The provider takes no “testserver”.
        claims = {"email": address} | ({} if verified is None else {claim: verified})
        requests.put(f"{at}/users/someone", json=claims, timeout=10).raise_for_status()
        there = client.post(LOGIN + query).url
        answer = requests.post(there, {"sub": "someone"}, allow_redirects=False, timeout=10)
        assert answer.is_redirect, (there, answer.text)
        back = urlsplit(answer.headers["Location"])
        return client, client.get(f"{back.path}?{back.query}", follow=True)

    return sign_in


def by_code(contest):
    client = browser()
    client.get(f"/join/{contest.competition.join_code}/")
    return client


def test_a_verified_address_finds_its_entry_and_the_student_joins(contest, sign_in):
    apply(contest, class_list(1, 2))
    assert LOGIN in browser().get("/accounts/login/").text

    client, home = sign_in("Student1@Example.edu")

    assert "/c/contest/join/" in home.text
    client.post("/c/contest/join/", {"accept": "on"})
    assert statuses(contest) == {"student1": "no submission", "student2": "not joined"}


@pytest.mark.parametrize("verified", [False, "false", None])
def test_an_unverified_address_matches_nothing(contest, sign_in, verified):
    invited = by_code(contest)
    apply(contest, class_list(1))

    _, page = sign_in("student1@example.edu", verified=verified)
    assert "has not confirmed your e-mail address" in page.text
    _, page = sign_in("student1@example.edu", verified=verified, client=invited)
    assert page.wsgi_request.user.is_authenticated
    apply(contest, class_list(1))

    assert entry(contest, 1).user is None


def test_the_roster_may_come_after_the_account(contest, sign_in):
    client, _ = sign_in("student1@example.edu", client=by_code(contest))
    client.post(f"/join/{contest.competition.join_code}/", {"accept": "on"})

    apply(contest, class_list(1, teams="A"))

    assert statuses(contest) == {"student1": "no submission"}
    assert entry(contest, 1).user.participants.get().team.roster_name == "A"


def test_a_local_account_is_neither_opened_nor_matched_by_its_address(contest, sign_in):
    local = User.objects.create(username="student1", email="student1@example.edu")
    EmailAddress.objects.create(user=local, email=local.email, verified=True, primary=True)
    apply(contest, class_list(1))
    assert entry(contest, 1).user is None

    _, page = sign_in("student1@example.edu")

    assert entry(contest, 1).user == page.wsgi_request.user != local


def test_a_student_who_used_their_link_gets_no_second_account(contest, sign_in):
    apply(contest, class_list(1))
    enrol(contest, 1)

    _, page = sign_in("student1@example.edu")

    assert (page.status_code, User.objects.count()) == (403, 2)
    assert "sign in with its password" in page.text


def test_connecting_the_campus_to_an_account_takes_the_entry(contest, sign_in):
    contest.join("early")
    apply(contest, class_list(1))

    _, page = sign_in(
        "student1@example.edu", client=browser(person("early")), query="?process=connect"
    )

    assert "has opened this account" in page.text
    assert entry(contest, 1).user == person("early")
    assert sign_in("student1@example.edu")[1].wsgi_request.user == person("early")


def test_the_same_subject_of_another_issuer_is_another_person(contest, sign_in, configure):
    apply(contest, class_list(1, 2))
    sign_in("student1@example.edu")

    with oidc_provider_mock.run_server_in_thread() as server:
        configure(other := f"http://localhost:{server.server_port}")
        _, page = sign_in("student2@example.edu", at=other)

    assert entry(contest, 1).user != page.wsgi_request.user == entry(contest, 2).user


def test_a_login_that_0_2_0_stored_still_opens_its_account(contest, provider, sign_in):
    answer = {"id_token": {"iss": provider, "sub": "someone"}, "userinfo": {"sub": "someone"}}
    person("early").socialaccount_set.create(provider="campus", uid="someone", extra_data=answer)
    upgrade = import_module("competition.migrations.0006_convert_data").tie_logins_to_issuers

    upgrade(apps, SimpleNamespace(connection=connection))

    assert sign_in("early@example.edu")[1].wsgi_request.user == person("early")


def test_an_invitation_leads_through_the_campus_to_the_rules(contest, sign_in):
    apply(contest, class_list(1))
    client, link = browser(), f"/invite/{entry(contest, 1).token}/"
    assert "next=%2Finvite" in client.get(link, follow=True).text.split(LOGIN)[1][:80]

    _, page = sign_in("student1@example.edu", client=client, query=f"?next={link}")
    assert "This invitation is for" in page.text
    client.post(link, {"accept": "on"})

    assert statuses(contest) == {"student1": "no submission"}


def test_a_provider_that_is_down_gets_a_plain_page(db, configure):
    configure(f"http://127.0.0.1:{free_port()}")

    assert "The campus sign-in cannot be reached" in browser().post(LOGIN).text
    assert "Connection refused" in status_page()


@pytest.mark.parametrize(
    ("verified", "status"), [(True, 200), ("1", 200), (False, 403), ("0", 403)]
)
def test_entra_vouches_for_an_address_by_its_domain(contest, sign_in, verified, status):
    apply(contest, class_list(1))

    _, page = sign_in("student1@example.edu", verified=verified, claim="xms_edov")

    assert (page.status_code, bool(entry(contest, 1).user)) == (status, status == 200)


def status_page():
    admin, _ = User.objects.get_or_create(username="admin", is_superuser=True)
    return browser(admin).get("/admin/status/").text


def test_a_mistyped_issuer_is_named_to_the_administrator(db, provider, configure, caplog):
    configure(f"{provider}/typo")

    page = browser().post(LOGIN)

    assert (page.status_code, "campus sign-in does not work" in page.text) == (502, True)
    for told in (status_page(), caplog.text):
        assert "answered 404" in told
        assert "SHAKEUP_OIDC_ISSUER" in told


def test_a_refused_secret_is_named_until_sign_in_works(
    contest, provider, sign_in, configure, caplog
):
    apply(contest, class_list(1))
    callback = f"http://localhost{LOGIN}callback/"
    registration = {"redirect_uris": [callback], "token_endpoint_auth_method": "client_secret_post"}
    client = requests.post(f"{provider}/oauth2/clients", json=registration, timeout=10).json()
    configure(provider, "an-expired-one", client_id=client["client_id"])

    assert sign_in("student1@example.edu")[1].status_code == 502

    for told in (status_page(), caplog.text):
        assert "whether its secret has expired" in told
        assert "an-expired-one" not in told
    configure(provider)
    sign_in("student1@example.edu")
    assert "Campus sign-in failed" not in status_page()


@pytest.mark.parametrize(
    ("issuer", "secret"), [("http://login.example.edu", "s"), ("https://login.example.edu", "")]
)
def test_unsafe_or_half_settings_stop_the_server(configure, issuer, secret):
    with pytest.raises(ImproperlyConfigured):
        configure(issuer, secret)
