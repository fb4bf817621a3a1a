"""A page that turns somebody down leads on."""

from urllib.parse import parse_qs, urlsplit

import pytest
from django.test import Client

from competition.site import next_steps
from tests.core.pages.test_student_pages import button
from tests.tabs import Tab
from tests.world import Contest, browser, person

pytestmark = pytest.mark.usefixtures("db")


def test_an_old_sign_in_tab_leads_to_a_fresh_page():
    user, client = person("student"), Client(enforce_csrf_checks=True)
    user.set_password("a long enough password")
    user.save()
    typed = {"login": "student", "password": "a long enough password"}
    old, other = Tab(client, "/accounts/login/"), Tab(client, "/accounts/login/")
    assert other.send("login", **typed).status_code == 302
    client.defaults["HTTP_REFERER"] = "http://testserver/accounts/login/"

    answer = old.send("login", **typed)

    assert (answer.status_code, "was not received" in answer.text) == (403, True)
    assert button(answer) == ("Open the page again", "http://testserver/accounts/login/")
    assert client.get(button(answer)[1], follow=True).request["PATH_INFO"] == "/"


def test_an_old_form_never_leads_to_another_site():
    client = Client(enforce_csrf_checks=True, headers={"Referer": "https://elsewhere.example/"})

    answer = client.post("/accounts/login/")

    assert (answer.status_code, "elsewhere.example" in answer.text) == (403, False)


@pytest.mark.parametrize(("signed_in", "told"), [(True, "out of date"), (False, "signed out")])
def test_a_file_from_an_ended_session_gets_a_fresh_page_that_says_so(contest, signed_in, told):
    client, student = Client(enforce_csrf_checks=True), contest.join("student").user
    if signed_in:
        client.force_login(student)

    answer = client.post("/c/contest/submissions/", headers={"HX-Request": "true"})

    assert answer["HX-Refresh"] == "true"
    fresh = client.get("/c/contest/submissions/", follow=True).text
    assert (told in fresh, "was not received" in fresh) == (True, True)


def test_back_from_a_new_draft_leads_to_it():
    organizer = browser(person("organizer", organizer=True))
    assert button(organizer.get("/new/1/")) == ("Start a new competition", "/new/")

    Contest(launch=False)

    assert button(organizer.get("/new/1/")) == ("Open your latest draft", "/c/contest/manage/")


def test_a_visitor_is_asked_to_join_only_where_that_helps():
    Contest(is_public=True).reveal()
    visitor, back = browser(person("visitor")), ("Back to the competition", "/c/contest/")

    early = visitor.get("/c/contest/debrief/files/shakeup.svg")

    assert ("not ready yet" in early.text, button(early)) == (True, back)
    assert button(visitor.get("/c/contest/manage/")) == back


@pytest.mark.parametrize(("name", "queries"), [("student", 0), ("stranger", 2)])
def test_the_way_on_is_cheap(contest, django_assert_num_queries, name, queries):
    contest.join("student")
    refused = browser(person(name)).get("/c/contest/manage/")
    request = refused.wsgi_request

    with django_assert_num_queries(queries):
        assert next_steps.after_refusal(request, refused.status_code, "No.")


@pytest.mark.parametrize("address", ["/new/", "/courses/ml/manage/roster/", "/c/any/manage/files/"])
def test_a_form_sent_after_the_session_has_ended_says_so_on_any_page(address):
    client = Client()

    answer = client.post(address, headers={"HX-Request": "true"})

    assert answer["HX-Refresh"] == "true"
    assert "was not received" in client.get("/accounts/login/").text


@pytest.mark.parametrize("address", ["/c/any/manage/close/", "/admin/people/1/link/"])
def test_signing_in_after_a_button_leads_back_to_its_page(address):
    def target(source):
        location = Client().post(address, headers={"Referer": source}).url
        return parse_qs(urlsplit(location).query)["next"]

    assert target("http://testserver/page/?q=a") == ["/page/?q=a"]
    assert target("https://elsewhere.example/page/") == [address]
