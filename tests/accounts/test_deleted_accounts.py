"""When a student may delete their account, what goes with it, and what stays."""

import pytest
from django.utils import timezone

from competition.accounts.actions import erasure
from competition.core.actions import repairs, submissions
from competition.errors import Conflict
from competition.grading.actions import waivers
from competition.infra import files
from competition.models import HandIn, Job, Team, User
from scoring.metrics import Params
from tests.calls import Calls
from tests.courses.classes import apply, class_list, enrol
from tests.grading.grades import RANK, REPORT, hand_in, mark, percent, points, save, send_and_fail
from tests.programs.conftest import real_sandbox  # noqa: F401
from tests.programs.test_flow import PROGRAM
from tests.tabs import Tab
from tests.world import Contest, browser, person, upload, work

pytestmark = pytest.mark.usefixtures("db", "noon")


def delete(name):
    erasure.delete_own_account(person(name), confirm=name)
    work()
    assert not User.objects.filter(username=name).exists()


def refused(name, words):
    tab = Tab(browser(person(name)), "/account/delete/")
    assert words in tab.page.text
    with pytest.raises(Conflict, match=words):
        erasure.delete_own_account(person(name), confirm=name)


def test_a_student_on_the_roster_waits_for_the_reveal(contest):
    apply(contest, class_list(1))
    enrol(contest, 1)
    refused("student1", "still running")
    contest.reveal()
    delete("student1")


def test_a_student_waits_for_their_score(contest):
    save(contest, percent())
    contest.join("ann")
    contest.send("ann")
    refused("ann", "waiting for its score")
    work()
    delete("ann")


def test_a_student_waits_until_the_servers_failure_is_settled(contest):
    save(contest, percent())
    contest.join("ann")
    send_and_fail(contest, "ann")
    refused("ann", "could not score")
    waivers.waive(contest.staff, "server_failed", reason="It was empty.")
    delete("ann")


def test_a_student_waits_for_their_mark_but_the_administrator_does_not(contest):
    save(contest, REPORT)
    contest.join("ann", "bob")
    refused("ann", "has not been entered")
    mark(contest, "ann", 0)
    delete("ann")

    root = User.objects.create(username="root", is_superuser=True)
    erasure.delete_account(root, person("bob").pk, confirm="bob")
    assert points(contest) == []


def test_an_unmatched_account_waits_until_it_is_known_to_be_no_students(contest):
    save(contest, percent())
    contest.join("ann")
    apply(contest, class_list(1))
    refused("ann", "not on the roster")
    waivers.waive(contest.staff, "unmatched", reason="A guest.")
    delete("ann")


def test_a_hand_in_and_a_teams_name_go_with_the_last_account_that_shared_them():
    contest = Contest(hand_in_files="report.pdf", max_team_size=2)
    contest.join("ann", "bob")
    contest.merge("ann", "bob")
    report = hand_in(contest, "ann")
    contest.submit("ann")

    delete("ann")
    assert files.store().exists(report.path)
    assert contest.board() == [(1, "ann", 1)]

    delete("bob")
    assert not files.store().exists(report.path)
    assert not HandIn.objects.exists()
    assert not Team.every.filter(name__in=["ann", "bob"]).exists()
    assert [score for _, _, score in contest.board()] == [1]


def test_the_roster_keeps_the_name_the_mark_and_the_history(contest):
    apply(contest, class_list(1, teams="A"))
    enrol(contest, 1)
    save(contest, percent(), REPORT)
    contest.submit("student1")
    mark(contest, "student1", 3)
    contest.reveal()
    mark(contest, "student1", 4)
    before = Calls("organizer").get("grading/")

    delete("student1")

    kept = Calls("organizer").get("grading/")
    assert kept["results"] == [before["results"][0] | {"user_id": None}]
    assert [(one["before"], one["after"]) for one in kept["changes"]] == [(103, 104)]


@pytest.mark.usefixtures("real_sandbox")
def test_a_program_goes_and_its_predictions_are_still_rescored():
    contest = Contest(takes="code")
    sent = submissions.submit(contest.join("ann"), upload(PROGRAM, "ann.py"), now=timezone.now())
    work()
    contest.reveal()
    ((_, _, score),) = contest.board("private")

    delete("ann")
    assert not files.store().exists(sent.path)
    assert Job.objects.get(submission=sent).output == ""

    opposite = upload(contest.predictions(public_wrong=40, private_wrong=40))
    repairs.rescore(contest.staff, metric="accuracy", params=Params(), labels=opposite, reason="x")
    work()
    assert [one for _, _, one in contest.board("private")] == [pytest.approx(1 - score)]


def test_a_student_waits_while_the_scheme_is_stale():
    contest = Contest(hand_in_files="report.pdf")
    save(contest, percent(), REPORT)
    contest.join("ann")
    hand_in(contest, "ann")
    repairs.rescore(contest.staff, metric="f1", params=Params(), labels=None, reason="x")
    work()

    refused("ann", "another metric")


def test_a_waiver_goes_on_freeing_the_rivals_of_a_deleted_account(contest):
    save(contest, RANK)
    contest.join("ann", "bob")
    send_and_fail(contest, "ann")
    contest.submit("bob")
    contest.reveal()
    waivers.waive(contest.staff, "server_failed", reason="It was empty.")

    delete("ann")

    (bob,) = Calls("organizer").get("grading/")["results"]
    assert (bob["points"], bob["holds"]) == (10, [])
