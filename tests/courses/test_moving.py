"""A lone competition moves into a course, and nobody loses anything."""

import pytest

from competition.accounts.actions import erasure
from competition.courses.actions import moving
from competition.models import Course
from tests.calls import Calls
from tests.courses.classes import apply, class_list, enrol, entry
from tests.courses.terms import Term, grade, join, points
from tests.tabs import Tab
from tests.world import Contest, browser, person


@pytest.fixture
def lone(db):
    lone = Contest()
    apply(lone, class_list(1, 2, 3, 4, teams="AABA"))
    enrol(lone, 1, 2, 3)
    lone.submit("student1")
    grade(lone)
    return lone


def test_work_points_teams_and_every_link_outlast_the_move(lone):
    term = Term()
    term.upload(1, 2, 4, 5, teams="XYXA")
    lone.reveal()
    erasure.delete_own_account(person("student2"), confirm="student2")
    spent, unused, before = entry(lone, 1).spent_token, entry(lone, 4).token, points(lone)
    theirs = term.tokens()

    shown = term.calls.post("move/", {"course": "ml", "dry_run": True})
    assert [len(shown[kind]) for kind in ("matched", "added")] == [3, 1]
    assert [one.name for one in moving.preview(lone.staff, "ml").absent] == ["student5"]
    assert lone.competition.course.hidden
    term.calls.post("move/", {"course": "ml"})
    term.calls.post("move/", {"course": "ml"}, expect=409)

    assert points(lone) == before | {"student5": 0}
    assert list(Course.objects.all()) == [term.course]
    for name, token in (
        ("student1", spent),
        ("student1", theirs["student1"]),
        ("student4", unused),
    ):
        assert Calls(name).post("/roster/accept/", {"token": token})["slug"] == "ml"
        Calls("stranger").post("/roster/accept/", {"token": token}, expect=409)
    Calls("student5").post("/roster/accept/", {"token": theirs["student5"]})
    assert [team == "A" for team in join(lone, 4, 5)] == [True, False]
    assert join(term.add("next"), 1, 4) == ["X", "X"]


def test_a_student_with_two_accounts_holds_the_move_until_the_reveal(lone):
    term = Term()
    term.upload(1)
    Calls("twin").post("/roster/accept/", {"token": term.tokens()["student1"]})

    assert "another account" in term.calls.post("move/", {"course": "ml"}, expect=409)["detail"]
    lone.reveal()
    term.calls.post("move/", {"course": "ml"})

    lines = term.calls.get("grading/")["results"]
    assert [line["points"] for line in lines if line["user_id"] == person("student1").pk] == [10.5]


def test_no_student_is_moved_onto_the_staff_nor_into_a_strangers_course(lone):
    term = Term()
    Term("theirs", organizer="colleague")
    link = term.calls.post(f"{term.at}staff/invitations/", {"role": "assistant"}, expect=201)
    Calls("student3").post("/staff/accept/", {"token": link["token"]})

    term.calls.post("move/", {"course": "theirs"}, expect=404)
    assert "student3 competes" in term.calls.post("move/", {"course": "ml"}, expect=409)["detail"]


def test_the_page_moves_only_what_it_showed(lone):
    term, client = Term(), browser(person("organizer"))
    address = "/c/contest/manage/move/?course=ml"
    old = Tab(client, address)
    term.upload(1)

    assert "changed since the preview" in old.send("basis").text
    assert Tab(client, address).send("basis").url == "/courses/ml/manage/students/"
    assert term.course.roster.count() == 4
