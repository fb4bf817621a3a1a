"""Sequences on which the simulator found a wrong grade, status or export."""

import pytest
from django.utils import timezone

from competition.accounts.actions import erasure
from competition.core.actions import lifecycle, repairs, teams
from competition.courses.actions import enrolment
from competition.grading.reads import gradebook
from competition.models import User
from tests.calls import Calls
from tests.courses.classes import apply, class_list, enrol, entry, preview, rows
from tests.courses.terms import Term
from tests.grading.grades import percent, save, send_and_fail
from tests.world import person, work


def grades(contest):
    return {grade.student.name: grade for grade in gradebook.for_staff(contest.staff).grades}


def holds(contest):
    return {name: [hold.code for hold in one.holds] for name, one in grades(contest).items()}


def start(contest, **options):
    apply(contest, class_list(1, 2, teams="AB"), roster_only=False, **options)
    enrol(contest, 1, 2)
    save(contest, percent())


@pytest.mark.parametrize("withdrawn", [False, True])
def test_a_file_that_the_server_failed_on_is_still_a_submission(contest, withdrawn):
    contest.join("ann")
    sent = send_and_fail(contest, "ann")
    if withdrawn:
        repairs.withdraw(contest.staff, sent.pk, reason="Broken.")

    assert grades(contest)["ann"].status == "no scored submission"


def test_a_preview_names_who_would_lose_the_files_of_a_disqualified_team(contest):
    apply(contest, class_list(1, 2, teams="AA"))
    enrol(contest, 1, 2)
    sent = contest.submit("student1")
    repairs.set_disqualified(contest.staff, sent.team_id, disqualified=True, reason="Copied.")

    losses = preview(contest, class_list(1, 2, teams="AB")).losses

    assert [(loss.name, loss.changes) for loss in losses] == [
        ("student2", [f"loses the submissions #{sent.id}"])
    ]


def test_letting_the_roster_set_the_teams_after_the_reveal_holds_nobody(contest):
    start(contest, teams_fixed=False)
    contest.submit("student1")
    contest.reveal()

    lifecycle.edit(contest.staff, teams_fixed=True, now=timezone.now())
    work()

    assert holds(contest) == {"student1": [], "student2": []}


def test_work_without_a_score_holds_the_line_that_a_deleted_account_had(contest):
    start(contest, teams_fixed=False)
    admin = User.objects.create(username="admin", is_superuser=True)
    send_and_fail(contest, "student1")
    erasure.delete_account(admin, person("student1").pk, confirm="student1")
    contest.join("again")
    enrolment.assign(contest.staff, entry(contest, 1).pk, user_id=person("again").pk)
    contest.reveal()

    assert holds(contest)["student1"] == ["second_account"]


def test_a_line_with_two_places_keeps_its_points_through_a_deletion_and_a_new_account(contest):
    admin = User.objects.create(username="admin", is_superuser=True)
    start(contest, teams_fixed=False)
    for name, wrong in (("student1", 4), ("again", 8), ("third", 12)):
        if name != "student1":
            contest.join(name)
            enrolment.assign(contest.staff, entry(contest, 1).pk, user_id=person(name).pk)
        contest.submit(name, public_wrong=wrong)
        before = grades(contest)["student1"].points
        erasure.delete_account(admin, person(name).pk, confirm=name)
        assert grades(contest)["student1"].points == before == 90

    enrolment.claim(person("fourth"), entry(contest, 1).token)

    assert grades(contest)["student1"].student.team_id == contest.seat("fourth").team.pk


def test_an_account_that_is_shut_out_takes_its_files_from_a_team_that_it_has_left(contest):
    apply(contest, class_list(1, 2, teams="AA"))
    enrol(contest, 1, 2)
    contest.submit("student1")
    lifecycle.edit(contest.staff, teams_fixed=False, now=timezone.now())
    teams.leave(contest.seat("student1"), now=timezone.now())

    enrolment.reissue(contest.staff, entry(contest, 1).pk, release=True)

    assert grades(contest)["student2"].status == "no submission"


def test_the_line_that_a_move_keeps_is_not_in_the_canvas_file(contest):
    start(contest)
    contest.submit("student2")
    contest.reveal()
    term = Term()
    term.upload(1, 2)
    Calls("twin").post("/roster/accept/", {"token": term.tokens()["student1"]})
    term.calls.post("move/", {"course": "ml"})

    lines = rows(term.calls.get("gradebook-canvas.csv"))[1:]

    assert [line["Student"] for line in lines] == ["student2"]
