"""A hold's button leads to just what is held, and to what clears it."""

from datetime import timedelta

import pytest
from bs4 import BeautifulSoup
from django.utils import timezone

from competition.core.reads import attention
from competition.courses.actions import staff
from competition.grading.actions import overrides
from competition.infra import files
from competition.models import Role
from tests.courses.classes import entry
from tests.courses.terms import join
from tests.grading.grades import RANK, REPORT, after, percent, save
from tests.grading.test_holds import BOOK, TERM_BOOK, codes, new_story, story  # noqa: F401
from tests.tabs import Tab
from tests.world import browser, person, work

# ruff: noqa: F811


def link(tab, text):
    return tab.page.find("a", string=lambda found: found and found.strip() == text)


def follow(tab, text):
    return Tab(tab.client, link(tab, text)["href"])


def pressed(story, at=BOOK):
    """The page behind the button of the held student's hold."""
    return follow(Tab(browser(story.staff.user), at), story.grade.holds[0].button)


def listed(tab):
    return [one.text.strip() for one in tab.page.select("tbody td:first-child > strong")]


def needs_attention(story):
    return [(m.students, m.text) for m in attention.items(story.staff, now=timezone.now())]


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ("not_joined", ["student1"]),
        ("unmatched", ["nickname"]),
        ("second_account", ["student1", "nickname"]),
        ("other_team", ["student1"]),
        ("shut_out", ["student1"]),
        ("files_gone", ["student1"]),
    ],
)
def test_a_button_lists_the_students_concerned(story, code, names):
    getattr(story, code)()
    for at in (BOOK, TERM_BOOK, "/c/contest/manage/"):
        assert listed(pressed(story, at)) == names


@pytest.mark.parametrize("code", ["scoring", "server_failed", "rival_waits"])
def test_a_button_lists_the_submission_that_is_waited_for(story, code):
    getattr(story, code)()
    waited_for = story.contest.competition.submissions.get(author__username="student1")
    assert listed(pressed(story)) == [f"#{waited_for.pk}"]


def test_a_button_lists_the_teams_to_mark(story):
    story.unmarked()
    assert [one.text for one in pressed(story).page.select("h3 a")] == ["A"]


def test_the_button_on_a_students_page_is_for_that_student(story):
    story.submit()
    save(story.contest, percent(), REPORT)
    story.reveal()
    own = Tab(browser(story.staff.user), f"{BOOK}students/{story.grade.student.key}/")
    assert [one.text for one in follow(own, "Enter marks").page.select("h3 a")] == ["A"]


def test_a_lost_final_leads_to_putting_it_back(story):
    story.submit()
    sent = story.contest.competition.submissions.get(author__username="student1")
    files.store().delete(sent.path)
    story.reveal()
    assert codes(story) == ["server_failed"]

    assert follow(pressed(story), "Put it back").page.select("[type=file]")


@pytest.mark.parametrize("code", ["other_team", "shut_out"])
def test_the_roster_is_applied_again_without_its_file(story, code):
    getattr(story, code)()
    before = list(story.term.course.roster.order_by("pk").values())
    preview = follow(pressed(story), "Preview the roster's changes")
    assert "student1" in preview.page.select_one("form.card").text
    assert codes(story) == [code]

    preview.send("basis")
    work()

    assert (codes(story), story.is_sent()) == ([], True)
    assert list(story.term.course.roster.order_by("pk").values()) == before


def test_an_old_preview_of_the_stored_roster_applies_nothing(story):
    story.shut_out()
    old = follow(pressed(story), "Preview the roster's changes")
    story.term.upload(1, 2, 3, teams="ABC")

    assert "has changed since the preview" in old.send("basis").text
    assert codes(story) == ["shut_out"]


def test_an_assistant_is_not_led_to_the_organizers_page(story):
    story.shut_out()
    staff.appoint(person("helper"), story.term.course, Role.ASSISTANT)
    tab = follow(Tab(browser(person("helper")), BOOK), story.grade.holds[0].button)
    assert (listed(tab), link(tab, "Preview the roster's changes")) == (["student1"], None)


def test_the_address_of_a_hold_that_has_gone_says_so(story):
    remedy = story.not_joined()
    address = pressed(story).address
    remedy()
    assert "Nobody has this hold now" in browser(story.staff.user).get(address).text


def test_needs_attention_names_a_cause_once(story):
    story.server_failed()
    assert needs_attention(story) == [(1, story.grade.holds[0].text)]


def test_while_it_runs_only_the_holds_on_a_checkpoint_need_attention(story):
    save(story.contest, percent(at=after(hours=1)), RANK, REPORT)
    story.clock.shift(timedelta(hours=2))
    story.contest.send("student2")
    assert needs_attention(story) == [(1, story.grade.own_holds[0].text)]
    assert story.grade.own_holds[0].code == "not_joined"


def test_a_change_in_the_history_lists_all_whom_it_concerns(story):
    story.term.upload(1, 2, 3, teams="ABC")
    story.term.enrol()
    story.submit()
    join(story.contest, 3)
    story.reveal()
    save(story.contest, percent(points=50))
    overrides.override(story.staff, f"entry-{entry(story.contest, 3).pk}", points=1, reason="Ill.")
    work()

    tab = Tab(browser(story.staff.user), BOOK)
    found = [
        BeautifulSoup(tab.client.get(BOOK + link(tab, text)["href"]).text, "html.parser")
        for text in ("1 student", "2 students")
    ]
    names = [[one.text for one in page.select("#class td:first-child > strong")] for page in found]
    assert names == [["student3"], ["student1", "student2"]]


def test_a_restored_student_reads_why_a_competition_is_still_closed_to_them(story):
    story.shut_out()
    page = browser(person("student1")).get("/courses/ml/").text
    assert (story.grade.holds[0].text in page, "No competition yet" in page) == (True, False)


def test_an_account_that_is_needed_is_not_offered_for_deletion(story):
    remedy = story.not_revealed()
    client = browser(person("student1"))
    assert not Tab(client, "/account/delete/").page.select("[name=confirm]")
    remedy()
    assert Tab(client, "/account/delete/").page.select("[name=confirm]")


def test_the_history_names_a_new_scheme_and_leaves_its_text_to_the_audit_log(story):
    story.submit()
    story.reveal()
    save(story.contest, percent(points=50))
    work()

    page = browser(person("student2")).get("/c/contest/points/").text
    assert "The scheme was changed. The points went from 90 to 45." in page
    assert "rising evenly to 50 points" in story.contest.competition.events.last().text
