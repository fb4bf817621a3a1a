"""Registration, keys, and the limits on calls."""

import re
from html import unescape
from itertools import count
from types import SimpleNamespace

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test import Client

from competition.accounts.actions import accounts
from competition.lti.actions.protocol import calls
from competition.management.commands import addplatform
from competition.models.lti import Platform as Registered
from competition.operations import secret_key
from tests.lti.platform import Platform
from tests.lti.visits import PASSWORD
from tests.tabs import Tab
from tests.world import browser, later


@pytest.fixture
def admin(db):
    token = accounts.setup_token()
    return browser(accounts.create_administrator(token, username="admin", password=PASSWORD))


def register(admin, platform, token="once", link=None):
    if link is None:
        page = admin.post("/admin/platforms/link/", follow=True).text
        link = unescape(re.search(r"/lti/register/[^<]+", page)[0])
    asked = f"openid_configuration={platform.url}/configuration&registration_token={token}"
    return link, Client().get(f"{link}&{asked}", headers={"Host": "127.0.0.1"})


def test_a_link_registers_one_platform(admin):
    with Platform() as platform:
        link, refused = register(admin, platform, token="wrong")
        assert "401" in refused.text
        assert "is registered" in register(admin, platform, link=link)[1].text
        assert register(admin, platform, link=link)[1].status_code == 404
    found = Registered.objects.get()
    assert (found.issuer, found.client_id, found.deployment_ids) == (platform.url, "client", ["1"])
    assert platform.registered["redirect_uris"] == ["http://127.0.0.1/lti/launch/"]


def test_a_link_cannot_claim_a_known_issuer_with_other_keys(platform, admin):
    with Platform() as other:
        told = {"issuer": platform.url, "jwks_uri": other.url}
        told |= dict.fromkeys(["authorization_endpoint", "token_endpoint"], other.url)
        other.interfere = lambda request: (200, told)
        assert "other keys" in register(admin, other)[1].text


def test_the_command_takes_https_and_adds_deployments(db, monkeypatch):
    monkeypatch.setattr(addplatform, "migrate", lambda: None)
    urls = [f"--{name}-url=https://sso.example/{name}" for name in ("auth", "token", "jwks")]
    given = ["addplatform", "https://lms.example", "--client-id=7", *urls]
    call_command(*given, "--deployment-id=a")
    call_command(*given, "--deployment-id=b", "--host=School.example")
    with pytest.raises(CommandError, match="HTTPS"):
        call_command(*given, "--deployment-id=c", "--token-url=http://sso.example/token")
    found = Registered.objects.get()
    assert (found.deployment_ids, found.hosts) == (["a", "b"], ["https://school.example"])


def test_the_page_adds_changes_and_removes_a_platform(admin):
    fields = dict.fromkeys(["issuer", "auth_url", "token_url", "jwks_url"], "https://lms.example")
    fields |= {"client_id": "7", "deployment_ids": "a"}
    admin.post("/admin/platforms/", fields)
    assert "already exists" in admin.post("/admin/platforms/", fields).text
    own = f"/admin/platforms/{Registered.objects.get().pk}/"
    old = Tab(admin, own)
    admin.post(own, fields | {"deployment_ids": "a b"})
    assert old.send("hosts", hosts="school.example").status_code == 302
    assert 'value="a b"' in admin.get(own).text
    admin.post(own, {"remove": "yes"})
    assert not Registered.objects.exists()


def test_the_key_is_encrypted_survives_a_new_secret_and_can_be_replaced(admin, settings):
    def published():
        return Client().get("/lti/jwks/").json()["keys"]

    [first] = published()
    assert first.keys() == {"kty", "n", "e", "kid", "alg", "use"}
    with connection.cursor() as cursor:
        cursor.execute("SELECT private_key FROM competition_signingkey")
        assert "PRIVATE" not in cursor.fetchone()[0]
    admin.post("/admin/platforms/key/")
    old, settings.SECRET_KEY = settings.SECRET_KEY, "another secret " * 4
    secret_key.reencrypt(old)
    second, before = published()
    assert before == first != second
    with later(hours=2):
        assert published() == [second]


def test_canvas_is_told_where_to_pick_and_to_share_names():
    [canvas] = Client().get("/lti/canvas.json").json()["extensions"]
    places = {one["placement"]: one["message_type"] for one in canvas["settings"]["placements"]}
    assert places["assignment_selection"] == "LtiDeepLinkingRequest"
    assert canvas["privacy_level"] == "public"


def test_calls_stay_on_the_platform_and_within_limits(monkeypatch):
    monkeypatch.setattr(calls, "MAX_BYTES", 100)
    with Platform() as own, Platform() as other:
        answers = {
            "/away": (302, {}, {"Location": other.url}),
            "/home": (302, {}, {"Location": "/small"}),
            "/loop": (302, {}, {"Location": "/loop"}),
            "/small": (200, [1]),
            "/large": (200, "x" * 101),
        }
        own.interfere = lambda request: answers[request.path]
        assert calls.call("GET", f"{own.url}/home", allowed={own.url}).json(list) == [1]
        disguised = other.url.replace("//", f"//{own.url[7:]}@")
        for url in (other.url, disguised, *(f"{own.url}/{p}" for p in ("away", "loop", "large"))):
            with pytest.raises(calls.Failed):
                calls.call("GET", url, allowed={own.url})
        assert other.requests == []
        monkeypatch.setattr(calls, "time", SimpleNamespace(monotonic=count(step=60).__next__))
        with pytest.raises(calls.Busy, match="slowly"):
            calls.call("GET", f"{own.url}/small", allowed={own.url})
