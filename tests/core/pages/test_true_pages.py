"""Pages say what is so, also in the less usual turns of a course."""

from datetime import date, timedelta

import pytest
from bs4 import BeautifulSoup
from django.urls import reverse
from django.utils import timezone

from competition import access
from competition.core.actions import announcing, lifecycle, repairs
from competition.core.rules.sorting import alphabetical
from competition.courses.actions import courses
from competition.debrief.rules import lessons
from competition.models import Evaluation, RosterEntry, Status
from scoring.metrics import Params
from tests.debrief.classes import facts
from tests.tabs import Tab
from tests.world import Contest, browser, later, person, table, upload, work

pytestmark = pytest.mark.usefixtures("db", "noon")

NAMES = ["adams", "Çelik", "Diaz", "Łukasz", "Novak", "Øster", "Zhang", "Жуков"]


def page(address, user="organizer"):
    answer = browser(person(user)).get(address)
    assert answer.status_code == 200
    return BeautifulSoup(answer.text, "html.parser")


def texts(found, selector):
    return [" ".join(one.text.split()) for one in found.select(selector)]


def course_with_a_contest(**settings):
    seat = courses.create(person("organizer", organizer=True), slug="ml", title="ML")
    return seat, Contest(course="ml", **settings)


@pytest.mark.parametrize(
    ("public", "told"),
    [
        ({"a": 0.6, "b": 0.7}, "“b” and “a” rose from ranks 2 and 3"),
        ({"a": 0.6, "b": 0.7, "c": 0.7}, "“b”, “c” and “a” rose from ranks between 2 and 4"),
    ],
)
def test_tied_winners_are_each_given_their_own_public_rank(public, told):
    winners = {name: [(score, 0.8)] for name, score in public.items()}

    assert told in lessons.shake_up(facts({**winners, "z": [(0.9, 0.5)]})).sentence


def test_the_projector_offers_the_reveal_only_once_an_extension_has_ended(contest):
    team, now = contest.join("unwell").team, timezone.now()
    lifecycle.edit(contest.staff, now=now, hold_reveal=True)
    contest.close()
    old = Tab(browser(person("organizer")), "/c/contest/projector/")
    until = now + timedelta(days=1)
    repairs.extend_deadline(contest.staff, team.pk, until=until, reason="Ill", now=now)

    during = page("/c/contest/projector/")
    refused = old.send("csrfmiddlewaretoken")

    assert "Reveal the private board" not in during.text
    assert "Go to the reveal" not in page("/c/contest/").text
    assert "an extended deadline" in refused.text
    assert "unwell" not in refused.text
    with later(days=2):
        poll = old.client.get(during.select_one("#board")["hx-get"])
        assert poll["HX-Refresh"] == "true"
        assert "Reveal the private board" in page("/c/contest/projector/").text


def test_a_teams_debrief_knows_what_came_after_the_reveal(contest):
    team = contest.join("ann").team
    contest.submit("ann", private_wrong=3)
    contest.reveal()
    with later(hours=1):
        contest.submit("ann")
        repairs.rescore(contest.staff, metric="mcc", params=Params(), labels=None, reason="Fairer")
        work()
        found = page(f"/c/contest/debrief/teams/{team.pk}/", "ann")

    assert texts(found, "td .badge") == ["Final", "Practice"]
    assert "it was sent for practice" in found.text
    assert "The metric has been changed." in found.text


def test_a_copied_course_does_not_promise_a_code_that_it_refuses():
    seat, contest = course_with_a_contest()
    assert "join by the code" in page("/courses/ml/manage/students/").text
    lifecycle.edit(contest.staff, now=timezone.now(), roster_only=True)
    contest.reveal()
    now = timezone.now()
    courses.copy_for_next_term(
        seat, slug="next", title="ML", first_deadline=date(2032, 3, 1), now=now
    )
    work()
    lifecycle.launch(access.seat(seat.user, "next-contest"), now=now)

    for place in ("/courses/next", "/c/next-contest"):
        assert "the join code lets nobody in" in page(f"{place}/manage/students/").text
    assert "Nobody can join yet" in page("/c/next-contest/manage/").text


def test_students_whose_files_did_not_count_are_told_from_those_who_sent_none():
    _, contest = course_with_a_contest(late_until=timezone.now() + timedelta(days=9))
    contest.join("done", "failed", "idle", "late", "stuck")
    for name in ("done", "failed", "stuck", "stuck"):
        contest.submit(name, "id,label\n")
    contest.submit("done")
    failed = contest.submit("failed")
    Evaluation.objects.filter(submission=failed.id).update(status=Status.FAILED)

    told = page("/c/contest/manage/").text
    assert "Joined but not submitted: 2." in told
    assert "Students whose files were all rejected: 1." in told

    with later(days=8):
        contest.submit("late")
        lacking = ["Scoring failed", "No submission", "Submitted late", "All files rejected"]
        for place in ("/c/contest", "/courses/ml"):
            listed = f"{place}/manage/students/"
            assert texts(page(listed), "td .badge") == ["Submitted", *lacking]
            assert texts(page(f"{listed}?show=all files rejected"), "td strong") == ["stuck"]
        assert texts(page("/courses/ml/"), "td .badge") == lacking
        assert "All files rejected" in texts(page("/c/contest/manage/gradebook/"), "td .badge")


def test_repairs_share_one_notice_and_older_announcements_are_folded(contest):
    team = contest.join("ann").team
    contest.submit("ann")
    contest.reveal()
    for number in range(4):
        repairs.set_disqualified(contest.staff, team.pk, disqualified=number % 2 == 0, reason="R")
        announcing.announce(contest.staff, f"News {number}")
    work()

    [notice] = page("/c/contest/leaderboard/").select("#board .notice")
    overview = page("/c/contest/")

    assert texts(notice, "summary") == ["Corrections after the reveal: 4"]
    assert "reinstated" in texts(notice, "li")[0]
    assert texts(overview, ".page > .notice .prose") == ["News 3", "News 2"]
    assert texts(overview, "details .notice .prose") == ["News 1", "News 0"]


def test_the_overviews_board_has_the_baselines_in_their_place(contest):
    contest.submit("organizer", public_wrong=2, baseline="Forest")
    assert texts(page("/c/contest/"), ".board th")[0] == "Baseline: Forest"
    for name, wrong in (("ann", 1), ("bob", 2)):
        contest.join(name)
        contest.submit(name, public_wrong=wrong)

    assert texts(page("/c/contest/"), ".board th")[:3] == ["ann", "Baseline: Forest", "bob"]


def test_accents_and_case_do_not_move_a_name_to_the_end():
    assert sorted(set(NAMES), key=alphabetical) == NAMES
    assert alphabetical("O’Brien") < alphabetical("Ochoa") < alphabetical("O'Neil")
    assert alphabetical("Li, Zoe") < alphabetical("Lia, Al")


def test_every_list_of_names_has_the_same_order(contest):
    contest.join(*reversed(NAMES))
    lifecycle.edit(contest.staff, now=timezone.now(), hand_in_files="report.pdf")
    admin = person("admin")
    admin.is_superuser = True
    admin.save()

    def order(text):
        return sorted(NAMES, key=text.index)

    for tail in ("students", "teams", "gradebook", "hand-ins"):
        assert order(page(f"/c/contest/manage/{tail}/").main.text) == NAMES, tail
    assert order(page(reverse("people"), "admin").text) == NAMES
    for name in reversed(NAMES):
        RosterEntry.objects.create(course=contest.competition.course, name=name)
    merge = browser(person("organizer")).get(reverse("invitations", args=["contest"]))
    assert order(merge.content.decode()) == NAMES


@pytest.mark.parametrize(
    ("name", "title"),
    [("U.S._house_prices_v1.2.csv", "U.S. house prices v1.2"), ("st.louis.CSV.gz", "St.louis")],
)
def test_the_suggested_title_loses_only_the_files_ending(name, title):
    client = browser(person("organizer", organizer=True))

    form = client.post("/new/", {"table": upload(table(), name)}, follow=True)

    assert BeautifulSoup(form.text, "html.parser").select_one("#id_title")["value"] == title


def test_a_rescore_offers_only_metrics_that_it_takes():
    def offered():
        found = page("/c/contest/manage/rescore/")
        return {option["value"] for option in found.select("[name=metric] option")}

    data = table().assign(amount=[0, 1.5, 2.25, 3.75] * 50)
    contest = Contest(data=data, target="amount", metric="rmse")
    assert {"rmse", "mae"} <= offered()
    assert not offered() & {"accuracy", "angular_error", "lwlrap", "mape"}

    labels = upload(contest.solution().drop(columns="Usage").eval("amount = amount + 1"))
    repairs.rescore(contest.staff, metric="rmse", params=Params(), labels=labels, reason="Off by 1")
    work()

    assert "mape" in offered()
    for metric in sorted(offered()):
        job = repairs.rescore(
            contest.staff, metric=metric, params=Params(), labels=None, reason="R"
        )
        work()
        job.refresh_from_db()
        assert job.status == Status.DONE, job.problems
