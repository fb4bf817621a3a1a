"""Each hold arises, reads the same everywhere, and is cleared by its remedy or by a waiver."""

from dataclasses import replace
from datetime import timedelta
from io import BytesIO

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from django.utils import timezone

from competition.core.actions import lifecycle, repairs
from competition.courses.actions import enrolment, staff
from competition.grading.actions import overrides
from competition.grading.reads import gradebook, stored_points
from competition.grading.reads.stored_points import StudentLine, Summary
from competition.grading.rules.holds import WAIVABLE, Code
from competition.hand_ins.actions import hand_ins
from competition.models import Opening, Role, User
from scoring.metrics import Params
from tests.calls import Calls
from tests.courses.classes import entry, rows
from tests.courses.terms import Term, join
from tests.grading.grades import RANK, REPORT, after, mark, percent, save, send_and_fail
from tests.snapshot import built_once
from tests.tabs import Tab, values
from tests.world import browser, person, upload, work

BOOK, TERM_BOOK = "/c/contest/manage/gradebook/", "/courses/ml/manage/gradebook/"
PLATFORM_FILES = ("gradebook-canvas.csv", "gradebook-moodle.csv")


class Story:
    """Students 1 and 2 of a course. Student 2 has 90 points.

    The method with a hold's code gives it to `held` or to the class, and returns its remedy.
    """

    def __init__(self):
        self.term, self.held = Term(), "student1"
        self.contest = self.term.add("contest", show_points=True)
        self.term.upload(1, 2, teams="AB", roster_only=False)
        self.term.enrol()
        self.calls = self.term.calls
        join(self.contest, 2)
        self.contest.submit("student2", public_wrong=4, private_wrong=4)
        save(self.contest, percent())

    @property
    def staff(self):
        return self.contest.staff

    def reveal(self):
        self.contest.reveal()
        self.clock.shift(timedelta(hours=1))

    def submit(self):
        join(self.contest, 1)
        self.contest.submit("student1")

    def rescore(self):
        repairs.rescore(self.staff, metric="f1", params=Params(), labels=None, reason="Fairer.")

    def match(self, number, name):
        line = entry(self.contest, number).pk
        enrolment.reissue(self.staff, line, release=True)
        enrolment.assign(self.staff, line, user_id=person(name).pk)

    def upload_again(self, teams):
        self.term.upload(1, 2, teams=teams, competitions="contest", allow_losses=True)

    def not_revealed(self):
        self.submit()
        return self.reveal

    def checkpoint_ahead(self):
        self.submit()
        save(self.contest, percent(at=after(hours=1)))
        return lambda: self.clock.shift(timedelta(hours=2))

    def updating(self):
        self.submit()
        save(self.contest, RANK)
        self.reveal()
        self.rescore()
        return work

    def baseline_missing(self):
        self.submit()
        tree = self.contest.submit("organizer", baseline="Tree")
        save(self.contest, percent(full_score="Tree"))
        self.reveal()
        repairs.withdraw(self.staff, tree.id, reason="Wrong file.")
        work()
        return lambda: self.contest.submit("organizer", baseline="Tree")

    def stale_scheme(self):
        self.submit()
        self.reveal()
        self.rescore()
        work()
        return lambda: save(self.contest, percent())

    def scoring(self):
        join(self.contest, 1)
        save(self.contest, percent(at=after(hours=1)))
        self.contest.send("student1")
        self.clock.shift(timedelta(hours=2))
        return work

    def server_failed(self):
        join(self.contest, 1)
        failed = send_and_fail(self.contest, "student1")
        self.reveal()
        return lambda: repairs.score_again(self.staff, failed.pk, reason="It is back.")

    def rival_waits(self):
        self.held = "student2"
        save(self.contest, RANK)
        return self.server_failed()

    def unmarked(self):
        self.submit()
        save(self.contest, percent(), REPORT)
        mark(self.contest, "student2", 5)
        self.reveal()
        return lambda: mark(self.contest, "student1", 0)

    def mark_outdated(self):
        self.submit()
        due = timezone.now() + timedelta(days=400)
        lifecycle.edit(self.staff, now=timezone.now(), hand_in_files="a.pdf", hand_in_until=due)
        save(self.contest, percent(), REPORT)
        mark(self.contest, "student1", 0)
        mark(self.contest, "student2", 5)
        self.reveal()
        seat = self.contest.seat("student1")
        hand_ins.hand_in(seat, [upload("In time.", "a.pdf")], now=timezone.now())
        return lambda: mark(self.contest, "student1", 4)

    def not_joined(self):
        self.reveal()
        return lambda: join(self.contest, 1)

    def unmatched(self):
        self.held = "nickname"
        join(self.contest, 1)
        self.contest.join("nickname")
        self.reveal()
        return lambda: self.match(1, "nickname")

    def second_account(self):
        join(self.contest, 1)
        self.contest.join("nickname")
        self.contest.submit("nickname")
        self.reveal()
        return lambda: self.match(1, "nickname")

    def other_team(self):
        self.upload_again("BB")
        self.contest.join("nickname")
        self.contest.submit("nickname")
        self.match(1, "nickname")
        self.reveal()
        return lambda: self.upload_again("BB")

    def shut_out(self):
        self.submit()
        self.term.upload(2, teams="B", allow_losses=True)
        self.reveal()
        self.term.upload(1, 2, teams="AB")
        return lambda: self.upload_again("AB")

    def files_gone(self):
        join(self.contest, 1)
        place = self.contest.seat("student1").participant
        kept = {"revision": None, "team_id": place.team_id, "team": "A", "submissions": 1}
        kept |= {"work": {"on_time": {"private": "1"}, "late": {}}, "beaten": 0}
        kept |= {"public": None, "private": None, "status": "scored", "points": None}
        Opening.objects.create(competition=place.competition, participant=place, deleted_team=kept)
        self.reveal()
        return lambda: overrides.override(
            self.staff, self.grade.student.key, points=80, reason="Ok"
        )

    @property
    def grade(self):
        grades = gradebook.for_staff(self.staff).grades
        named = [one for one in grades if one.student.name == self.held]
        return (named or [one for one in grades if one.student.username == self.held])[0]

    def waive(self, code, *, by="organizer", expect=204, **fields):
        Calls(by).post("grading/waivers/", {"code": code, "reason": "Ok", **fields}, expect=expect)

    def told(self):
        """By place, what it says of the held student's holds."""
        student, get = self.grade.student, self.calls.get
        found = {
            "gradebook": shown(self.staff.user, BOOK),
            "the student in the gradebook": shown(
                self.staff.user, f"{BOOK}students/{student.key}/"
            ),
            "course's gradebook": shown(self.staff.user, TERM_BOOK),
            "Needs attention": shown(self.staff.user, "/c/contest/manage/", "main"),
            "API": str(own_line(get("grading/")["results"], student)["holds"]),
        }
        for under in ("", self.term.at):
            found[f"{under}CSV"] = own_line(rows(get(f"{under}gradebook.csv")), student)["holds"]
            sheet = pd.read_excel(BytesIO(get(f"{under}gradebook.xlsx")), keep_default_na=False)
            found[f"{under}Excel"] = own_line(sheet.to_dict("records"), student)["holds"]
        if student.user_id and student.is_graded:
            user = User.objects.get(pk=student.user_id)
            found["Points tab"] = shown(user, "/c/contest/points/")
            found["course's page"] = shown(user, "/courses/ml/")
            found["own API"] = str(Calls(user.username).get("points/")["holds"])
        return found

    def silent_places(self, text):
        return [place for place, told in self.told().items() if text not in told]

    def telling_places(self, text):
        return [place for place, told in self.told().items() if text in told]

    def platform_files(self, **options):
        paths = [under + name for under in ("", self.term.at) for name in PLATFORM_FILES]
        return [str(self.calls.get(path, **options)) for path in paths]

    def is_sent(self):
        (found,) = {self.grade.student.name in file for file in self.platform_files()}
        return found

    def check_stored(self):
        """What students read is what the gradebook works out."""
        competition, book = self.contest.competition, gradebook.for_staff(self.staff)
        for grade in book.grades:
            read = stored_points.summary_and_line(
                competition, grade.student.key, now=timezone.now()
            )
            assert read == (Summary.from_outcome(book), StudentLine.from_outcome(grade))


def own_line(lines, student):
    (line,) = (one for one in lines if one["name"] == student.name)
    return line


def shown(user, address, where=".notice.warning"):
    answer = browser(user).get(address)
    assert answer.status_code == 200, address
    found = BeautifulSoup(answer.text, "html.parser").select(where)
    return " ".join(word for one in found for word in one.text.split())


@built_once
def new_story():
    return Story()


@pytest.fixture
def story(new_story, noon):
    new_story.clock = noon
    return new_story


def codes(story):
    story.check_stored()
    return [hold.code for hold in story.grade.holds]


@pytest.mark.parametrize("code", [code for code in Code if code not in WAIVABLE])
def test_a_hold_on_the_class_is_told_and_stops_the_platforms_files_until_its_remedy(story, code):
    remedy = getattr(story, code)()
    assert codes(story) == [code]
    text = story.grade.holds[0].text

    is_routine = code in ("not_revealed", "checkpoint_ahead")
    assert story.silent_places(text) == ["Needs attention"] * is_routine
    story.platform_files(expect=409)
    story.waive(code, expect=400)

    remedy()
    work()
    assert (codes(story), story.is_sent()) == ([], True)


@pytest.mark.parametrize("code", WAIVABLE)
def test_a_students_hold_is_told_and_keeps_them_from_the_platforms_until_cleared(story, code):
    remedy, is_listed = getattr(story, code)(), code != "unmatched"
    assert codes(story) == [code]
    text, before = story.grade.holds[0].text, story.grade.points
    assert (story.silent_places(text), story.is_sent()) == ([], False)

    story.waive(code)
    assert (codes(story), story.grade.points, story.telling_places(text)) == ([], before, [])
    assert story.is_sent() == (is_listed and before is not None)

    story.waive(code, waived=False)
    assert (codes(story), story.is_sent()) == ([code], False)

    remedy()
    work()
    assert (codes(story), story.is_sent()) == ([], True)


def test_a_waiver_for_a_whole_team_frees_its_rivals(story):
    story.rival_waits()
    story.waive("server_failed", entry_id=entry(story.contest, 1).pk)
    assert (codes(story), story.grade.points) == ([], 10)


def test_a_waiver_for_a_stranger_frees_the_students_who_might_have_been_them(story):
    story.second_account()
    story.waive("unmatched", user_id=person("nickname").pk)
    assert (codes(story), story.grade.points) == ([], 0)


def test_a_waiver_is_for_one_student_and_not_for_a_part_that_is_added_later(story):
    story.unmarked()
    mark(story.contest, "student2", None)
    story.waive("unmarked", entry_id=entry(story.contest, 1).pk)
    assert [grade.is_final for grade in gradebook.for_staff(story.staff).grades] == [True, False]

    save(story.contest, percent(), REPORT, replace(REPORT, name="Talk"))

    assert [one.text for one in story.grade.holds] == ["The mark for “Talk” has not been entered."]


def test_an_override_waives_a_students_holds_until_it_is_undone(story):
    story.server_failed()
    for given, held in ((50, []), (None, ["server_failed"])):
        overrides.override(story.staff, story.grade.student.key, points=given, reason="Ill.")
        assert codes(story) == held


def test_an_old_tab_waives_nothing_that_it_did_not_show(story):
    story.unmarked()
    old = Tab(browser(story.staff.user), BOOK)
    mark(story.contest, "student2", None)

    assert "has changed since you opened the page" in old.send("shown", reason="No report.").text
    assert codes(story) == ["unmarked"]

    Tab(old.client, BOOK).send("shown", reason="No report.")
    assert codes(story) == []
    assert story.contest.competition.events.last().reason == "No report."
    Tab(old.client, BOOK).send("put_back", put_back="", reason="It has come.")
    assert codes(story) == ["unmarked"]


def test_an_assistant_sees_a_hold_and_may_not_waive_it(story):
    story.not_joined()
    staff.appoint(person("helper"), story.term.course, Role.ASSISTANT)
    form = Tab(browser(story.staff.user), BOOK).page.select_one("[name=shown]").find_parent("form")
    tab = Tab(browser(person("helper")), BOOK)

    assert "has not been joined" in tab.page.text
    assert not tab.page.select("[name=shown]")
    assert tab.client.post(form["action"], values(form) | {"reason": "Ok"}).status_code == 403
    story.waive("not_joined", by="helper", expect=403)
    assert codes(story) == ["not_joined"]
