"""One roster and one staff for several competitions."""

import pytest
from bs4 import BeautifulSoup
from django.utils import timezone

from competition.accounts.actions import erasure
from competition.core.actions import deletion, lifecycle
from competition.models import Competition, Course, Role
from tests.calls import Calls
from tests.courses.classes import class_list, entry, statuses
from tests.courses.terms import Term, grade, join, points
from tests.snapshot import built_once
from tests.tabs import Tab, values
from tests.world import Contest, browser, person, table, upload, work


@built_once
def term():
    term = Term()
    term.upload(1, 2, 3, 4, teams="AABB")
    term.enrol()
    return term


@pytest.fixture
def first(term):
    first = term.add("first")
    join(first, 1, 2, 3, 4)
    first.submit("student1", public_wrong=2)
    grade(first)
    return first


def test_one_link_opens_every_later_competition_and_no_draft(term):
    later, student = term.add("later", launch=False), Calls("student1", "later")
    student.get("", expect=404)
    student.post("join/", expect=403)
    lifecycle.launch(later.staff, now=timezone.now())

    assert student.get("")["role"] == "visitor"
    assert join(later, 1, 2, 3) == ["A", "A", "B"]
    assert (later.competition.max_team_size, term.tokens()) == (2, {})
    Calls("stranger", "later").post("join/", {"code": later.competition.join_code}, expect=403)


def test_a_dropped_student_is_told_so_on_the_courses_page(term):
    term.upload(1, 2, 3)

    dropped, stranger = (browser(person(n)).get("/courses/ml/") for n in ("student4", "stranger"))

    assert (dropped.status_code, stranger.status_code) == (404, 404)
    assert "You are no longer on this course" in dropped.text
    assert "There is no such course" in stranger.text


def test_a_later_list_leaves_a_revealed_competition_alone(term, first):
    first.reveal()
    second, before = term.add("second"), points(first)

    told = term.upload(1, 3, 4, 5, teams="BABA")
    term.enrol()

    assert (told["competitions"], told["losses"]) == (["second"], [])
    assert join(second, 1, 3, 4) == ["B", "A", "B"]
    Calls("student2", "second").post("join/", expect=403)
    assert join(first, 5) != ["A"]
    assert points(first) == before | {"student5": 0}
    erasure.delete_own_account(person("student2"), confirm="student2")
    assert points(first)["student2"] == before["student2"] > 0


def test_a_revealed_competition_changes_only_when_asked_and_confirmed(term, first):
    first.reveal()
    asked = {"teams": "ABB", "competitions": ["first"]}

    term.upload(1, 3, 4, expect=409, **asked)
    (loss,) = term.upload(1, 3, 4, allow_losses=True, **asked)["losses"]

    assert (loss["name"], points(first)["student2"]) == ("student2", None)


def test_losses_are_named_for_each_competition_and_the_earlier_list_restores(term, first):
    second = term.add("second")
    join(second, 1, 2, 3, 4)
    second.submit("student3")
    before = first.board(), second.board()

    term.upload(1, 2, 3, 4, teams="CDCD", expect=409)
    told = term.upload(1, 2, 3, 4, teams="CDCD", allow_losses=True)
    term.upload(1, 2, 3, 4, teams="AABB", allow_losses=True)

    where = {loss["name"]: loss["changes"][0].split(",")[0] for loss in told["losses"]}
    assert (where["student2"], where["student4"]) == ("in first", "in second")
    assert (first.board(), second.board()) == before


def test_two_running_competitions_keep_different_teams(term, first):
    second, third = term.add("second"), term.add("third")
    term.upload(1, 2, 3, 4, teams="ABAB", competitions=["second"])
    term.upload(1, 2, 3, teams="ABA")

    assert join(second, 1, 2, 3) == ["A", "B", "A"]
    assert join(third, 1, 2, 3) == ["A", "A", "B"]
    assert (first.seat("student2").team.name, statuses(first)["student4"]) == ("A", "dropped")
    term.upload(1, 2, 3, competitions=["other"], expect=400)


def test_a_preview_from_before_the_reveal_regroups_nothing_after_it(term, first):
    client, url = browser(person("organizer")), "/courses/ml/manage/roster/"
    page = client.post(url, {"file": upload(class_list(1, 3, 4, teams="ABB"))})
    sent = values(BeautifulSoup(page.text, "html.parser").select_one("main form"))
    assert sent["competitions"] == ["first"]
    first.reveal()
    before = points(first)

    assert client.post(f"{url}apply/", sent).url == "/courses/ml/manage/students/"
    assert (points(first), entry(first, 2).dropped) == (before, True)


def test_teams_that_students_formed_carry_over_if_the_organizer_says_so(db):
    term = Term()
    first = term.add("first", max_team_size=2)
    first.join("student1", "student2", "student3")
    first.merge("student1", "student2")

    kept = term.add("kept", keep_teams=True, max_team_size=2)
    assert join(kept, 2, 1, 3) == ["student1", "student1", "student3"]
    assert len(set(join(term.add("anew"), 1, 2))) == 2


def test_an_impostor_is_shut_out_of_the_whole_course(term, first):
    second = term.add("second")
    term.calls.post(f"{term.at}roster/{entry(first, 1).pk}/reissue/", {"release": True})

    assert points(first)["student2"] == 0
    Calls("student1", second.slug).post("join/", expect=403)
    Calls("student1").get(term.at, expect=404)


def test_staff_hold_in_all_the_courses_competitions_and_no_other(term, first):
    other, assistant = Contest("other"), Calls("assistant")
    other.join("student2")
    link = term.calls.post(f"{term.at}staff/invitations/", {"role": "assistant"}, expect=201)
    assistant.post("/staff/accept/", {"token": link["token"]})
    second = term.add("second", launch=False)

    assert {one.seat("assistant").role for one in (first, second)} == {Role.ASSISTANT}
    assistant.get("/competitions/other/", expect=404)
    for name, status in (("student1", 200), ("student2", 403), ("organizer", 403)):
        assistant.post(f"{term.at}participants/{person(name).pk}/reset-link/", expect=status)

    term.calls.send("DELETE", f"/competitions/first/staff/{assistant.user.pk}/", expect=204)
    assistant.get("/competitions/second/", expect=404)


def test_a_deleted_competition_takes_only_its_own_course_along(term, first):
    for contest in (first, Contest("lone")):
        deletion.delete_competition(contest.staff, confirm=contest.slug)
    work()

    assert list(Course.objects.all()) == [term.course]
    assert term.calls.get(f"{term.at}roster/")["count"] == 4
    assert Calls("student1").get("/account/export.zip")


def test_a_course_mails_its_links_before_it_has_a_competition(db, settings, mailoutbox):
    settings.EMAIL_HOST = "localhost"
    term = Term()
    term.upload(1)
    term.calls.post(f"{term.at}invitations/mail/", expect=202)
    term.calls.post(f"{term.at}invitations/mail/", expect=409)
    work()

    (message,) = mailoutbox
    assert "the course “ML”" in message.body
    assert term.tokens()["student1"] in message.body


def test_the_course_is_chosen_when_a_competition_is_created(term):
    Term("theirs", organizer="colleague")
    fields = {"title": "T", "closes_at": "2199-01-01T00:00Z", "target": "label", "metric": "f1"}
    for course, status in (("theirs", 404), ("ml", 201)):
        data = upload(table())
        told = term.calls.form(
            "/competitions/", data=data, slug="one", course=course, expect=status, **fields
        )
    client = browser(person("organizer"))
    Tab(client, client.post("/new/?course=ml", {"table": upload(table())}).url).send("title")

    assert (told["course"], told["roster_only"], told["teams_fixed"]) == ("ml", True, True)
    assert [one.course for one in Competition.objects.all()] == [term.course] * 2
