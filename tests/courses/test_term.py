"""Terms that are played from the first page to the export."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
import time_machine
from bs4 import BeautifulSoup
from django.utils import timezone

from competition.core.actions import joining, lifecycle
from competition.courses.actions import courses, enrolment, roster
from competition.grading.actions import overrides, scheme_edits, waivers
from competition.grading.reads import gradebook
from competition.grading.rules import schemes
from competition.grading.rules.schemes import Kind, Scheme
from competition.infra import files
from competition.models import Competition, Course, Phase
from competition.models.settings import SETTINGS
from tests.courses.classes import class_list, rows
from tests.tabs import Tab
from tests.world import Contest, api, browser, person, upload, work

ML = "/api/v1/courses/ml/"


@pytest.fixture
def course(db):
    """Three students on one roster. The third never comes."""
    seat = courses.create(person("organizer", organizer=True), slug="ml", title="Learning")
    roster.apply(seat, roster.read_class_list(seat, upload(class_list(1, 2, 3))))
    return seat


def task(slug, *, points=10, **settings):
    """The winner gets `points`, and the last a tenth of a point."""
    contest = Contest(slug, course="ml", title=slug.upper(), **settings)
    if points:
        scheme_edits.save_scheme(
            contest.staff, Scheme.single(Kind.RANK, points=points, last_points=0.1)
        )
    return contest


def play(contest):
    """Student 1 leads in public, and student 2 wins."""
    for number in (1, 2):
        user = person(f"student{number}")
        if entry := contest.competition.course.roster.filter(name=user.username, user=None).first():
            enrolment.claim(user, entry.token)
        joining.join(user, contest.slug)
        contest.submit(user.username, public_wrong=number, private_wrong=5 - number)
    return contest


def finish(contest):
    contest.reveal()
    waivers.waive(contest.staff, "not_joined", reason="Never came.")


def exported(course, name="gradebook.csv"):
    return rows(api(course.user).get(ML + name).content)


def read(user, address):
    page = BeautifulSoup(browser(user).get(address).text, "html.parser")
    return " ".join(page.main.get_text().split())


def test_a_term_of_three_competitions_takes_one_roster_and_one_export(course):
    for slug, points in (("one", 10), ("two", 20), ("three", 0.2)):
        finish(play(task(slug, points=points)))

    whole, canvas = exported(course), exported(course, "gradebook-canvas.csv?total=1")

    columns = ("student_id", "one", "two", "three", "total", "points_possible", "provisional")
    assert [[row[name] for name in columns] for row in whole] == [
        ["001", "0.1", "0.1", "0.1", "0.3", "30.2", ""],
        ["002", "10", "20", "0.2", "30.2", "30.2", ""],
        ["003", "0", "0", "0", "0", "30.2", ""],
    ]
    assert [row["Shakeup ml total"] for row in canvas] == ["30.2", "0.3", "30.2", "0"]
    page = BeautifulSoup(
        browser(course.user).get("/courses/ml/manage/gradebook/").text, "html.parser"
    )
    explained = read(course.user, page.find("a", string="30.20")["href"])
    assert explained.count("In all") == 3
    assert "In all 20 / 20" in read(course.user, page.find("a", string="20")["href"])


def test_the_pages_grade_no_settled_competition_and_show_the_same(course, monkeypatch):
    contest = play(task("one"))
    finish(contest)
    key = f"entry-{course.course.roster.get(name='student2').pk}"
    pages = [f"/courses/ml/manage/gradebook/{rest}" for rest in ("", f"{key}/")]
    calculated = [read(course.user, page) for page in pages]
    work()

    monkeypatch.delattr(gradebook, "outcome")
    assert [read(course.user, page) for page in pages] == calculated

    monkeypatch.undo()
    overrides.override(contest.staff, key, points=7.25, reason="An appeal")
    assert all("7.25" in read(course.user, page) for page in pages)


def test_a_students_page_of_a_settled_term_offers_to_put_a_hold_back(course):
    finish(play(task("one")))
    work()
    entry = course.course.roster.get(name="student3")

    assert "Waived: 1 hold" in read(course.user, f"/courses/ml/manage/gradebook/entry-{entry.pk}/")


def test_provisional_points_are_marked_and_never_reach_canvas_or_moodle(course):
    first = play(task("one"))
    assert api(course.user).get(f"{ML}gradebook-moodle.csv").status_code == 409
    first.reveal()
    play(task("total"))
    task("practice", points=None)
    task("draft", launch=False)

    leader = exported(course)[0]

    assert "draft" not in leader
    columns = ("one", "points: total", "practice", "total", "provisional")
    assert [leader[name] for name in columns] == ["0.1", "10", "", "10.1", "total"]
    for name in ("gradebook-canvas.csv", "gradebook-moodle.csv"):
        assert [head for head in exported(course, name)[0] if "Shakeup" in head] == ["Shakeup one"]
    assert "Total of 20 Provisional" in read(course.user, "/courses/ml/manage/gradebook/")
    assert api(course.user).get(f"{ML}gradebook-canvas.csv?total=1").status_code == 409


@pytest.mark.parametrize("name", ["gradebook-canvas.csv", "gradebook-moodle.csv"])
def test_a_platforms_file_counts_no_point_twice_and_has_no_empty_cell(course, name):
    first, second = play(task("one")), play(task("two", points=20))
    finish(first)
    second.reveal()

    def points(address):
        lines = [row for row in exported(course, address) if "Points Possible" not in row.values()]
        return [{head: row[head] for head in row if "Shakeup" in head} for row in lines]

    assert points(name) == [
        {"Shakeup one": "0.1", "Shakeup two": "0.1"},
        {"Shakeup one": "10", "Shakeup two": "20"},
    ]
    assert points(f"{name}?total=1") == [{"Shakeup ml total": "0.2"}, {"Shakeup ml total": "30"}]


def test_a_student_who_leaves_keeps_their_points_but_is_not_sent_to_moodle(course):
    finish(play(task("one")))
    roster.apply(
        course, roster.read_class_list(course, upload(class_list(1, 3))), allow_losses=True
    )

    left = exported(course)[1]

    assert (left["name"], left["on_roster"], left["total"]) == ("student2", "no", "10")
    assert [row["ID number"] for row in exported(course, "gradebook-moodle.csv")] == ["001", "003"]


def test_a_lost_file_holds_the_total_of_its_team_and_of_its_rivals(course):
    finish(play(task("one")))
    second = play(task("two"))
    files.store().delete(second.seat("student2").team.submissions.get().path)
    finish(second)

    assert [(row["total"], row["holds"]) for row in exported(course)] == [
        ("10.1", "two: The points depend on another team's score, which is still open."),
        ("10", "two: The server could not score a submission of the team."),
        ("0", ""),
    ]
    assert [row["ID number"] for row in exported(course, "gradebook-moodle.csv")] == ["003"]


def test_a_student_sees_ranks_and_only_the_points_that_are_shown(course):
    first, student = play(task("one", hand_in_files="report.pdf")), person("student2")
    second = task("two", points=5)
    task("secret", launch=False)
    before = read(student, "/courses/ml/")
    first.reveal()
    lifecycle.edit(first.staff, show_points=True, now=timezone.now())
    after = read(student, "/courses/ml/")
    lifecycle.edit(second.staff, show_points=True, now=timezone.now())

    assert "Rank 2 of 2 on the public board" in before
    assert "report.pdf" in before
    assert not any(word in before for word in ("Your total", "Your points", "SECRET"))
    assert "Rank 1 of 2 on the private board" in after
    assert (
        "Your total 10 of 10 It lacks the competitions whose points are not shown yet: 1" in after
    )
    assert "Your total Provisional 10 of 15" in read(student, "/courses/ml/")
    assert api(student).get(ML).json()["competitions"] == ["one", "two"]
    assert 'href="/courses/ml/"' in browser(student).get("/c/one/").text


def test_a_visitor_of_a_public_competition_learns_nothing_of_its_course(course):
    task("one", is_public=True)

    assert not any("Learning" in browser(who).get("/c/one/").text for who in (None, person("x")))


def test_staff_see_who_has_not_started(course):
    play(task("one"))
    second = task("two")
    joining.join(person("student1"), "two")
    joining.join(person("student2"), "two")
    second.submit("student2")
    task("later", opens_at=timezone.now() + timedelta(days=1))

    page = read(course.user, "/courses/ml/")

    assert "Started: 2 of 3" in page
    assert "On the roster but not joined: 3." in page
    assert page.endswith(
        "Student one two student3 003 Not joined Not joined student1 001 Submitted No submission"
    )


def test_a_copy_shifts_every_date_by_the_wall_clock_and_has_no_people(course):
    paris = ZoneInfo("Europe/Paris")
    days = {"opens_at": 1, "team_deadline": 5, "closes_at": 20, "late_until": 29}
    days["hand_in_until"] = 30
    assert days.keys() == {setting.name for setting in SETTINGS if setting.is_time}
    # Summer time starts on 28 March 2032, between this deadline and the end of its late window.
    times = {name: datetime(2032, 3, day, 23, 59, tzinfo=paris) for name, day in days.items()}
    with time_machine.travel(datetime(2032, 2, 1, tzinfo=UTC)):
        first = task("ml-one", time_zone=paris.key, hand_in_files="report.pdf", **times)
        checkpoint = Scheme.single(Kind.RANK, points=1, at=datetime(2032, 3, 9, 8, tzinfo=paris))
        scheme_edits.save_scheme(first.staff, checkpoint)
        task("two", closes_at=datetime(2032, 3, 25, 12, tzinfo=UTC))
        asked = {"slug": "next", "title": "Next", "first_deadline": "2032-09-20"}
        early = api(course.user).post(f"{ML}copy/", asked)
    with time_machine.travel(datetime(2032, 4, 1, tzinfo=UTC)):
        work()
        tab = Tab(browser(course.user), "/courses/ml/manage/copy/")
        past = tab.send("title", **asked | {"first_deadline": "2032-03-01"})
        assert Course.objects.count() == 1
        made = api(course.user).post(f"{ML}copy/", asked)
        work()

    assert early.status_code == 409
    assert "“ML-ONE”, “TWO”" in early.json()["detail"]
    assert "must lie in the future" in past.text
    assert made.json()["competitions"] == ["next-one", "next-two"]
    one, two = Competition.objects.filter(course__slug="next").order_by("slug")
    for name, day in days.items():
        assert getattr(one, name) == datetime(2032, 9, day, 23, 59, tzinfo=paris), name
    assert schemes.stored(one).parts[0].at == datetime(2032, 9, 9, 8, tzinfo=paris)
    assert two.closes_at == datetime(2032, 9, 25, 12, tzinfo=UTC)
    assert (one.phase, one.hand_in_files) == (Phase.DRAFT, "report.pdf")
    assert (one.course.roster.count(), one.course.staff.count(), one.participants.count()) == (
        0,
        1,
        1,
    )


def test_a_course_is_deleted_with_its_competitions_but_not_with_their_copies(course):
    play(task("one")).reveal()
    day = timezone.localdate() + timedelta(days=200)
    courses.copy_for_next_term(
        course, slug="next", title="Next", first_deadline=day, now=timezone.now()
    )
    tab = Tab(browser(course.user), "/courses/ml/manage/delete/")

    assert "is still being made" in tab.send("confirm", confirm="ml").text
    work()
    assert "Type “ml” to confirm" in tab.send("confirm", confirm="one").text
    assert tab.send("confirm", confirm="ml").status_code == 302
    work()

    assert api(course.user).delete(f"{ML}?confirm=ml").status_code == 404
    assert list(Competition.objects.values_list("slug", "phase")) == [("next-one", Phase.DRAFT)]
    assert "/courses/" not in browser(person("student1")).get("/").text
