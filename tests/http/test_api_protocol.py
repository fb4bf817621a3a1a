"""What holds for every call."""

import io
import json
import re

import pytest
import schemathesis
from django.core.management import call_command
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, transaction
from django.test import Client
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode

from competition.accounts.actions import accounts
from competition.kaggle.api import base
from competition.kaggle.api.urls import urlpatterns
from competition.models import User
from tests import world
from tests.calls import Calls

AWKWARD = (
    *("\0", "\ud800", "", "9" * 5000, "NaN", "0001-01-01T00:00+23:59", "9999-12-31T23:59:59"),
    *(10**400, -(2**63) - 1, 1e308, None, [], [[10**30]], {"\ud800": 1}),
)


@pytest.fixture(scope="module")
def schema():
    text = io.StringIO()
    call_command("spectacular", "--fail-on-warn", "--validate", format="openapi-json", stdout=text)
    return json.loads(text.getvalue())


@pytest.fixture
def known(contest):
    """Values for the parts of an address, so that a call gets as far as its action."""
    student = contest.join("student1")
    entry = contest.submit("student1")
    User.objects.filter(username="organizer").update(is_superuser=True)
    Calls("organizer").post("/courses/", {"slug": contest.slug, "title": "A course"}, expect=201)
    return {
        "slug": contest.slug,
        "name": "test.csv",
        "team_id": entry.team_id,
        "submission_id": entry.id,
        "user_id": student.user.pk,
    }


def operations(schema, known):
    for path, methods in schema["paths"].items():
        url = re.sub(r"{(\w+)}", lambda part: str(known.get(part[1], 1)), path)
        for method, described in methods.items():
            yield method.upper(), url, described


def undone(call, *arguments, **options):
    with transaction.atomic():
        answer = call(*arguments, **options)
        transaction.set_rollback(True)
    return answer


def test_every_call_needs_a_token_and_ignores_a_session(schema, known):
    signed_in = world.browser(world.person("organizer"))
    wrong = Client(headers={"Authorization": "Bearer shk_wrong\xff"})
    for method, url, _ in operations(schema, known):
        for client in (signed_in, wrong):
            response = client.generic(method, url)
            assert (response.status_code, list(response.json())) == (401, ["detail"]), url


def test_a_file_comes_whatever_is_accepted(contest):
    assert Calls("organizer").get("files/test.csv", headers={"Accept": "text/csv"})[:3] == b"id,"


@pytest.mark.parametrize(
    ("kind", "body", "status"),
    [
        ("application/json", b"{", 400),
        ("application/json", b"[" * 100_000, 400),
        ("application/json", b"[]", 400),
        ("application/json", b"null", 400),
        ("application/json", b'"\xff"', 400),
        ("multipart/form-data", b"x", 400),
        ("text/csv", b"id", 415),
    ],
    ids=range(7),
)
def test_a_malformed_body_is_refused_in_words(db, kind, body, status):
    response = Calls("student1").client.generic("POST", "/api/v1/tokens/", body, kind)
    assert response.status_code == status
    assert response.json()["detail"]


def test_no_awkward_value_in_any_field_is_a_server_error(schema, known):
    """The test client raises what a server would answer with 500."""
    client = Calls("organizer").client
    usual = {"reason": "Why", "slug": "new", "title": "New", "closes_at": "2040-01-01T12:00"}

    def refusal(method, url, body):
        response = undone(client.generic, method, url, json.dumps(body), "application/json")
        detail = response.json()["detail"] if response.status_code >= 400 else None
        assert detail != "", (url, body)
        return detail or ""

    for method, url, described in operations(schema, known):
        content = described.get("requestBody", {}).get("content", {}).get("application/json")
        if not content:
            continue
        shape = schema["components"]["schemas"][content["schema"]["$ref"].rpartition("/")[2]]
        fields = shape["properties"]
        valid = {name: usual[name] for name in usual.keys() & fields.keys()}
        lacking = set(shape.get("required", ())) - valid.keys()
        for value in AWKWARD:
            # Each field is read by itself, so one request tries them all. Where the value passes,
            # and nothing else is lacking, a request of its own takes it on to the action.
            said = refusal(method, url, dict.fromkeys(fields, value))
            for name in fields:
                if f" {name}: " not in f" {said}" and lacking <= {name}:
                    refusal(method, url, {**valid, name: value})


def test_no_awkward_value_in_a_kaggle_call_is_a_server_error(known):
    client = Calls("student1").client
    routes = [str(route.pattern) for route in urlpatterns if "<" not in str(route.pattern)]
    for name in base.Call().fields:
        # All calls read their fields alike, so only a value that passes goes on to each.
        for value in ("\0", "\ud800", 10**400, -(2**63) - 1, None):
            body = {"competitionName": "contest", name: value}
            for route in routes if base.Call(data=body).is_valid() else routes[:1]:
                url = f"/api/v1/{route}"
                response = client.post(url, json.dumps(body), "application/json")
                assert response.status_code in (200, 302, 400), (route, body)


def test_no_awkward_address_is_a_server_error(schema, known):
    client = Calls("organizer").client
    numbers = dict.fromkeys(re.findall(r"{(\w+_id)}", str(list(schema["paths"]))), 2**63)
    for method, url, _ in operations(schema, {**known, **numbers, "name": "%00"}):
        if "%00" in url or str(2**63) in url:
            assert client.generic(method, url).status_code == 404, url


@pytest.fixture
def application():
    """Called directly, Django would close the test's database connection after a request."""
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield get_wsgi_application()
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


def test_schemathesis_finds_no_server_error(schema, known, application):
    _, token = accounts.create_token(world.person("organizer"), name="fuzz")
    api = schemathesis.openapi.from_dict(schema)
    signed, tried = {"Authorization": f"Bearer {token}"}, []
    for found in api.get_all_operations():
        operation = found.ok()
        takes_input = bool(operation.body or operation.query)
        modes = [GenerationMode.POSITIVE, *([GenerationMode.NEGATIVE] if operation.body else [])]
        for mode in modes:

            @settings(
                max_examples=3 if takes_input else 1,
                derandomize=True,
                database=None,
                deadline=None,
                phases=[Phase.generate],
                suppress_health_check=list(HealthCheck),
            )
            @given(operation.as_strategy(generation_mode=mode))
            def holds(case):
                parts = case.path_parameters or {}
                case.path_parameters = {name: known.get(name, parts[name]) for name in parts}
                response = undone(case.call, app=application, headers=signed)
                assert response.status_code < 500, case
                tried.append(response.status_code)

            holds()
    assert {200, 201, 400} <= set(tried)
