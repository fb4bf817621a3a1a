import time

import jwt
import pytest
from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret
from django.test import Client

from competition.accounts.actions import passwords
from competition.courses.actions import courses, roster
from competition.errors import Forbidden
from competition.models import Course, Role, User
from tests.courses.classes import class_list
from tests.lti.platform import CLAIM, INSTRUCTOR, LEARNER, ROLE, TEST_USER, key_handler
from tests.lti.visits import PASSWORD, arrive, as_new, connect, press, signed, signed_in
from tests.world import Contest, later, person, upload

FRAME = {"Sec-Fetch-Dest": "iframe"}


def roles(*held):
    return {f"{CLAIM}roles": list(held)}


def test_a_student_who_comes_before_the_instructor_is_told_so(platform):
    assert "has not set up Shakeup" in arrive(platform, "student1").text
    assert not User.objects.exists()


def test_an_instructor_gets_a_course_and_creates_competitions_only_there(platform):
    administrator = "http://purl.imsglobal.org/vocab/lis/v2/system/person#Administrator"
    page = as_new(platform, "ada", claims=roles(INSTRUCTOR, administrator))
    page = press(page, slug="")
    user, course = signed_in(page), Course.objects.get()
    assert (user.is_superuser, user.is_organizer) == (False, False)
    assert page.request["PATH_INFO"] == f"/courses/{course.slug}/"
    assert Contest(course=course.slug, organizer="ada").staff.is_organizer
    with pytest.raises(Forbidden, match="linked course"):
        Contest("lone", organizer="ada")


def test_an_instructor_links_only_a_course_of_their_own(platform):
    courses.create(person("other", organizer=True), slug="theirs", title="Theirs")
    courses.create(person("ada", organizer=True), slug="mine", title="Mine")
    page = connect(arrive(platform, "ada", role="staff"), person("ada"))
    assert "valid choice" in press(page, slug="theirs").text
    assert press(page, slug="mine").request["PATH_INFO"] == "/courses/mine/"


def test_a_student_lands_in_the_assignments_competition(platform, linked):
    linked.contest()
    claims = {f"{CLAIM}custom": {"competition": "contest", "login": "$Canvas.user.loginId"}}
    page = as_new(platform, "student1", claims=claims)
    assert "You are in" in press(page, accept="on", team_name="One").text
    assert arrive(platform, "student1", claims=claims).request["PATH_INFO"] == "/c/contest/"
    assert linked.course.roster.get().login == ""


def test_a_launch_is_refused_unless_every_claim_holds(platform, linked):
    past = int(time.time()) - 3600
    faults = [
        {"iss": "https://other.example"},
        {"aud": "other", "azp": "other"},
        {"aud": ["client", "other"], "azp": "other"},
        {"exp": past},
        {"iat": past + 7200},
        {"nonce": "another"},
        {"sub": ""},
        {f"{CLAIM}deployment_id": "2"},
        {f"{CLAIM}version": "1.1"},
        {f"{CLAIM}message_type": "LtiStartProctoring"},
        {f"{CLAIM}context": None},
    ]
    client = Client()

    def status(change, key="first", kid="first", algorithm="RS256", **form):
        good = signed(platform, client, "student1")
        claims = jwt.decode(good["id_token"], options={"verify_signature": False}) | change
        secret = key_handler(key).key.key if algorithm == "RS256" else None
        token = jwt.encode(claims, secret, algorithm, {"kid": kid})
        return client.post("/lti/launch/", good | {"id_token": token} | form).status_code

    assert status({}) == 302
    assert {status(fault) for fault in faults} <= {400, 403}
    assert status({}, key="tool") == status({}, kid="x") == status({}, algorithm="none") == 403
    assert status({}, state="made up") == status({}, id_token="text") == 403


def test_a_launch_works_once_in_time_and_in_its_own_browser(platform, linked):
    own, other = Client(), Client()
    form, stale = signed(platform, own, "student1"), signed(platform, own, "student1")
    signed(platform, other, "student2")
    onward = own.post("/lti/launch/", form).url
    assert "has been used" in own.post("/lti/launch/", form).text
    assert other.post(onward).status_code == Client().post(onward).status_code == 403
    assert signed_in(own.post(onward, follow=True)).username == "student1"
    own.post("/accounts/logout/")
    assert own.get(onward).status_code == 403
    with later(minutes=11):
        assert "took too long" in own.post("/lti/launch/", stale).text


def test_a_platforms_new_key_is_fetched(platform, linked):
    arrive(platform, "student1")
    platform.key = "tool"
    assert "Welcome" in arrive(platform, "student1").text


def test_neither_an_address_nor_an_open_session_gives_away_an_account(platform, linked):
    User.objects.filter(username="organizer").update(email="student1@example.edu")
    page = as_new(platform, "student1", client=linked.client, full_name="organizer")
    assert signed_in(page).username.startswith("organizer-")


def test_a_student_of_the_uploaded_roster_becomes_that_student(platform, linked):
    roster.apply(linked.seat, roster.read_class_list(linked.seat, upload(class_list(1, 2, 3))))
    by_id = {"email_address": None, "claims": {f"{CLAIM}lis": {"person_sourcedid": "002"}}}
    users = [signed_in(as_new(platform, "student1")), signed_in(as_new(platform, "x", **by_id))]
    assert [entry.user for entry in linked.course.roster.order_by("pk")] == [*users, None]
    twin = as_new(platform, "twin", email_address="student1@example.edu", full_name="student1")
    hidden = as_new(platform, "hidden", email_address=None, full_name=None)
    assert "Another student" in twin.text
    assert "cannot tell" in hidden.text
    assert linked.course.roster.count() == 3


def test_a_student_who_used_the_invitation_connects_that_account(platform, linked):
    roster.apply(linked.seat, roster.read_class_list(linked.seat, upload(class_list(1))))
    linked.course.roster.update(user=person("mine"))
    page = arrive(platform, "student1")
    assert press(page).status_code == 409
    assert "another account" in connect(page, person("wrong")).text
    assert signed_in(connect(page, person("mine"))).username == "mine"
    assert signed_in(arrive(platform, "student1")).username == "mine"

    passwords.reset(passwords.token_from_operator(person("mine")), password=PASSWORD + "!")
    assert "Sign in to it" in arrive(platform, "student1").text


def test_a_launch_does_not_skip_the_second_factor(platform, linked):
    TOTP.activate(person("organizer"), generate_totp_secret())
    page = arrive(platform, "boss", role="staff")
    assert page.request["PATH_INFO"] == "/accounts/2fa/authenticate/"
    assert not signed_in(page).is_authenticated


def test_roles_are_those_of_the_course(platform, linked):
    assistant = roles(INSTRUCTOR, f"{ROLE}/Instructor#TeachingAssistant")
    elsewhere = "http://purl.imsglobal.org/vocab/lis/v2/institution/person#Instructor"
    as_new(platform, "helper", claims=assistant)
    as_new(platform, "student1", claims=roles(LEARNER, elsewhere))
    assert dict(linked.course.staff.values_list("user__username", "role")) == {
        "organizer": Role.ORGANIZER,
        "helper": Role.ASSISTANT,
    }
    assert arrive(platform, "parent", claims=roles(f"{ROLE}#Mentor")).status_code == 403
    assert "test student" in arrive(platform, "t", claims=roles(LEARNER, TEST_USER)).text
    assert linked.names == ["student1"]


def test_only_the_way_out_of_the_frame_can_be_framed(platform, linked):
    way_out = Client().get(platform.login_url("student1"), headers=FRAME)
    assert 'target="_blank"' in way_out.text
    assert "X-Frame-Options" not in way_out
    assert "frame-ancestors *" in way_out["Content-Security-Policy"]
    for page in (arrive(platform, "student1"), linked.client.get(linked.at)):
        assert "frame-ancestors 'none'" in page["Content-Security-Policy"]


def test_a_student_picks_no_competition(platform, linked):
    form = signed(platform, Client(), "student1", pick=True)
    assert Client().post("/lti/launch/", form, headers=FRAME).status_code == 403
