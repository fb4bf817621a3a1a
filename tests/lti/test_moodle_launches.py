"""Launches and lists of members as Moodle makes them, and Canvas's short-lived hint."""

import time

import jwt
import pytest
from bs4 import BeautifulSoup
from django.test import Client

from competition.grading.actions import scheme_edits
from competition.grading.rules.schemes import Kind, Scheme
from competition.models import Role
from tests.lti.platform import CLAIM, INSTRUCTOR, SCOPES, member
from tests.lti.visits import arrive, as_new, signed
from tests.world import later, work

TEACHER = {"claims": {f"{CLAIM}roles": [INSTRUCTOR]}}
FRAME = {"Sec-Fetch-Dest": "iframe"}


def listed(name, **more):
    return member(0, user_id=name, name=name, email=f"{name}@example.edu", **more)


def role_of(linked, name):
    return linked.course.staff.filter(user__username=name).values_list("role", flat=True).first()


def after(days):
    with later(days=days, minutes=days):
        work()


def test_a_non_editing_teacher_is_an_assistant_and_no_student(platform, linked):
    platform.members = [member(1), member(2), listed("tutor")]
    linked.fetch()
    after(1)
    assert "tutor" in linked.names
    as_new(platform, "tutor", **TEACHER)
    for day in (0, 2, 3):
        after(day)
        assert (role_of(linked, "tutor"), linked.names) == (
            Role.ASSISTANT,
            ["student1", "student2"],
        )

    assert "no longer counts you" in arrive(platform, "tutor").text
    work()
    assert (role_of(linked, "tutor"), "tutor" in linked.names) == (None, True)


def test_a_non_editing_teacher_links_no_course(platform):
    platform.members = [listed("tutor")]
    assert "has not set up" in arrive(platform, "tutor", **TEACHER).text


def test_an_organizer_who_may_no_longer_edit_becomes_an_assistant(platform, linked):
    as_new(platform, "ada", **TEACHER)
    assert role_of(linked, "ada") == Role.ORGANIZER
    platform.members = [listed("ada")]
    arrive(platform, "ada", **TEACHER)
    assert role_of(linked, "ada") == Role.ASSISTANT


@pytest.mark.parametrize("has_come", [True, False])
def test_a_teacher_who_switches_role_keeps_theirs_and_is_not_enrolled(platform, linked, has_come):
    platform.members = [listed("ada", roles=[INSTRUCTOR])]
    if has_come:
        as_new(platform, "ada", **TEACHER)
    for _ in range(2):
        assert "Return to your normal role" in arrive(platform, "ada").text
    assert (role_of(linked, "ada"), linked.names) == (Role.ORGANIZER if has_come else None, [])


def test_somebody_whom_the_list_lacks_gets_no_role(platform, linked):
    platform.members, client = [member(1)], Client()
    form = signed(platform, client, "manager", **TEACHER)
    platform.staff.clear()
    assert "does not list you" in client.post("/lti/launch/", form).text


def test_without_the_list_a_launch_makes_no_organizer_and_takes_no_role(platform, linked):
    as_new(platform, "ada", **TEACHER)
    platform.refused_scopes.add(SCOPES["members"])
    as_new(platform, "new", **TEACHER)
    arrive(platform, "ada")
    arrive(platform, "ada", **TEACHER)
    assert (role_of(linked, "new"), role_of(linked, "ada")) == (Role.ASSISTANT, Role.ORGANIZER)


def test_a_listed_students_launch_does_not_read_the_list(platform, linked):
    platform.members = [member(1)]
    after(1)
    platform.requests.clear()
    as_new(platform, "student1")
    assert "/members" not in [request.path for request in platform.requests]


def test_names_in_the_list_are_unescaped(platform, linked):
    platform.members = [member(1, name="Ann &amp; Bo &lt;R&notary&gt;")]
    after(1)
    assert linked.names == ["Ann & Bo <R&notary>"]


def test_an_unknown_variable_does_not_hide_moodles_username(platform, linked):
    custom = {"login": "$Canvas.user.loginId", "canvas_id": "$Canvas.user.id"}
    claims = {f"{CLAIM}custom": custom, f"{CLAIM}ext": {"user_username": "ann"}}
    as_new(platform, "student1", claims=claims)
    assert linked.course.roster.values_list("login", "canvas_id").get() == ("ann", "")


@pytest.mark.parametrize(
    ("is_canvas", "points", "offered"),
    [(False, 100, 100), (False, 7.5, None), (False, 150, None), (True, 7.5, 7.5)],
)
def test_a_pick_names_only_a_maximum_that_the_form_takes(
    platform, linked, is_canvas, points, offered
):
    platform.is_canvas, client = is_canvas, Client()
    scheme_edits.save_scheme(
        linked.contest().staff, Scheme.single(Kind.ANY_SCORE, base_points=points)
    )
    form = signed(platform, client, "boss", role="staff", pick=True)
    page = BeautifulSoup(client.post("/lti/launch/", form, headers=FRAME).text, "html.parser")
    token = page.find(attrs={"name": "JWT"})["value"]
    [item] = platform.consumer().check_and_decode_deep_linking_token(token)
    assert item.get("lineItem", {}).get("scoreMaximum") == offered
    assert item["window"] == {"targetName": "_blank"}


def test_a_button_whose_hint_has_expired_says_what_to_do(platform):
    hint = jwt.encode({"exp": int(time.time()) + 300}, "a secret of the platform's own, unknown")
    login = {"iss": platform.url, "login_hint": "1", "lti_message_hint": hint}
    assert Client().get("/lti/login/", login).status_code == 302
    with later(minutes=6):
        assert "reload the page" in Client().get("/lti/login/", login).text
