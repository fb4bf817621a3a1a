"""Uploads, invitations and teams, through the actions."""

import pytest
from django.utils import timezone

from competition.accounts.actions import erasure
from competition.core.actions import joining, repairs, teams
from competition.core.reads import boards
from competition.core.rules import attempts
from competition.courses.actions import enrolment
from competition.courses.reads import invitations
from competition.errors import Conflict, Forbidden, NotFound, Refused
from competition.models import User
from tests.courses.classes import apply, class_list, enrol, entry, preview, statuses
from tests.world import Contest, person, work


def team_of(contest, number):
    return contest.seat(f"student{number}").team


def claim(contest, *numbers):
    for n in numbers:
        enrolment.claim(person(f"student{n}"), entry(contest, n).token)


def test_a_preview_changes_nothing(contest):
    assert preview(contest, class_list(1, 2)).summary == "2 students: 2 added."
    assert not contest.competition.course.roster.exists()
    assert not contest.competition.roster_only


def test_the_first_roster_shuts_the_join_code(contest):
    apply(contest, class_list(1))

    with pytest.raises(Forbidden, match="only its roster"):
        contest.join("stranger")


def test_a_later_upload_keeps_the_organizers_choices(contest):
    apply(contest, class_list(1, 2, teams="AA"), roster_only=False, teams_fixed=False)
    apply(contest, class_list(1, 2, 3, teams="AAB"))

    assert (contest.competition.roster_only, contest.competition.teams_fixed) == (False, False)


def test_a_dropped_student_returns_with_their_work(contest):
    apply(contest, class_list(1, 2))
    enrol(contest, 1)
    contest.submit("student1")

    assert (
        apply(contest, class_list(2, 3)).summary == "2 students: 1 added, 1 dropped, 1 unchanged."
    )
    assert contest.board() == []
    with pytest.raises(NotFound):
        contest.seat("student1")

    assert len(apply(contest, class_list(1, 2, 3)).restored) == 1
    assert contest.board() == [(1, "student1", 1.0)]


def test_a_drop_after_the_reveal_is_marked_on_the_board(contest):
    apply(contest, class_list(1, 2))
    enrol(contest, 1, 2)
    contest.submit("student1")
    contest.submit("student2", private_wrong=4)
    contest.reveal()
    apply(contest, class_list(1, 2, 3))
    assert boards.Board(contest.staff, boards.Part.PRIVATE).corrections() == []

    apply(contest, class_list(2))
    work()

    assert contest.board("private") == [(1, "student2", 0.9)]
    assert len(boards.Board(contest.staff, boards.Part.PRIVATE).corrections()) == 1


def test_students_are_matched_by_id_or_by_address(contest):
    apply(contest, class_list(1, 2))

    plan = apply(
        contest, "Name,Email,ID\nstudent1,new@example.edu,001\nnew,STUDENT2@example.edu,\n"
    )

    assert [change.differences for change in plan.changed] == [
        ["address: student1@example.edu → new@example.edu"],
        ["name: student2 → new", "address: student2@example.edu → STUDENT2@example.edu"],
    ]
    assert contest.competition.course.roster.get(name="new").student_id == "002"


def test_a_corrected_address_ends_the_link_that_went_to_the_wrong_one(contest):
    apply(contest, class_list(1, 2))
    before = [entry(contest, n).token for n in (1, 2)]

    apply(contest, class_list(1, 2).replace("student1@", "right@"))

    assert [entry(contest, n).token in before for n in (1, 2)] == [False, True]


def test_ids_keep_the_zeros_that_a_spreadsheet_ate(contest):
    apply(contest, "Name,ID\nstudent7,007\n")

    assert apply(contest, "Name,ID\nstudent7,7\n").summary == "1 student: 1 unchanged."
    assert entry(contest, 7).student_id == "007"
    assert len(preview(contest, "Name,ID\nother,7\n").added) == 1


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("student1,student2@example.edu,001", "Line 2 mixes"),
        ("student1,,001\nstudent1,student1@example.edu,", "Lines 2 and 3 both match"),
        ("other,other@example.edu,001", "Line 2 has an id or address of “student1”"),
    ],
)
def test_a_line_that_could_be_two_students_is_refused(contest, lines, message):
    apply(contest, class_list(1, 2))

    with pytest.raises(Refused, match=message):
        apply(contest, f"Name,Email,ID\n{lines}\n")


def test_dropping_most_of_the_class_takes_a_confirmation(contest):
    apply(contest, class_list(*range(1, 11)))

    with pytest.raises(Conflict, match="drop 8 of 10"):
        apply(contest, class_list(1, 2))
    assert len(apply(contest, class_list(1, 2), allow_drops=True).dropped) == 8


def test_a_stale_preview_is_not_applied(contest):
    basis = preview(contest, class_list(1)).basis
    apply(contest, class_list(2))

    with pytest.raises(Conflict, match="since the preview"):
        apply(contest, class_list(1), basis=basis)


def test_a_link_makes_one_account_one_student(contest):
    apply(contest, class_list(1, 2))
    first, second = entry(contest, 1).token, entry(contest, 2).token
    enrolment.claim(person("a"), first)

    assert enrolment.claim(person("a"), first).team == contest.seat("a").team
    with pytest.raises(Conflict, match="belongs to another account"):
        enrolment.claim(person("b"), first)
    with pytest.raises(Conflict, match="already on the roster, as student1"):
        enrolment.claim(person("a"), second)
    with pytest.raises(Conflict, match="staff"):
        enrolment.claim(person("organizer"), second)


def test_a_refused_team_name_leaves_the_link_unspent(contest):
    apply(contest, class_list(1, 2))
    enrol(contest, 1)
    token = entry(contest, 2).token

    with pytest.raises(Conflict):
        enrolment.claim(person("student2"), token, team_name="student1")

    assert (entry(contest, 2).user, entry(contest, 2).token) == (None, token)


def test_a_spent_link_stays_spent_when_its_account_is_deleted(contest):
    apply(contest, class_list(1))
    token = entry(contest, 1).token
    enrol(contest, 1)
    administrator = User.objects.create(username="root", is_superuser=True)
    erasure.delete_account(administrator, person("student1").pk, confirm="student1")

    with pytest.raises(NotFound):
        enrolment.claim(person("b"), token)
    assert statuses(contest) == {"student1": "account deleted"}


def test_links_wait_for_the_launch_and_end_with_a_drop(db):
    draft = Contest("draft", launch=False)
    apply(draft, class_list(1, 2))
    apply(draft, class_list(1))

    for number, message in ((1, "not launched"), (2, "no longer on")):
        with pytest.raises(Forbidden, match=message):
            enrol(draft, number)


def test_swapped_links_are_put_right_by_reissuing_both(contest):
    apply(contest, class_list(1, 2))
    enrolment.claim(person("student1"), entry(contest, 2).token, team_name="student1")
    enrolment.claim(person("student2"), entry(contest, 1).token, team_name="student2")
    contest.submit("student1")
    with pytest.raises(Conflict, match="shuts that account out"):
        enrolment.reissue(contest.staff, entry(contest, 1).pk)

    for number in (1, 2):
        enrolment.reissue(contest.staff, entry(contest, number).pk, release=True)
    assert contest.board() == []
    with pytest.raises(Forbidden):
        joining.admit(person("student1"), contest.competition)
    enrol(contest, 1, 2)

    assert statuses(contest) == {"student1": "submitted", "student2": "no submission"}
    assert contest.board() == [(1, "student1", 1.0)]


def test_those_who_joined_by_code_stay_and_can_take_their_entry(contest):
    contest.join("early", "unsure")
    contest.submit("early")
    contest.submit("unsure")
    apply(contest, class_list(1, 2))
    assert statuses(contest)["early"] == "submitted"

    enrolment.claim(person("early"), entry(contest, 1).token)
    enrolment.assign(contest.staff, entry(contest, 2).pk, user_id=person("unsure").pk)

    assert statuses(contest) == {"student1": "submitted", "student2": "submitted"}
    assert not invitations.waiting(contest.competition.course).exists()


def test_a_student_with_all_new_identifiers_keeps_their_account(contest):
    apply(contest, class_list(1))
    enrol(contest, 1)
    contest.submit("student1")
    plan = apply(contest, "Name,ID\nstudent1,900\n")
    assert "Dropped and added under the same name" in plan.notes[0]

    enrolment.claim(person("student1"), contest.competition.course.roster.get(dropped=False).token)

    assert contest.board() == [(1, "student1", 1.0)]


def test_a_team_column_fixes_the_teams(contest):
    apply(contest, class_list(1, 2, 3, teams="AA "))
    claim(contest, 1, 2, 3)

    assert team_of(contest, 1) == team_of(contest, 2) != team_of(contest, 3)
    assert (team_of(contest, 1).name, contest.competition.max_team_size) == ("A", 2)
    with pytest.raises(Forbidden, match="instructor sets the teams"):
        teams.leave(contest.seat("student1"), now=timezone.now())


def test_teams_that_come_later_bring_their_histories_together(contest):
    apply(contest, class_list(1, 2))
    enrol(contest, 1, 2)
    contest.submit("student1", public_wrong=4)
    contest.submit("student2")

    apply(contest, class_list(1, 2, teams="AA"), allow_losses=True)

    assert contest.board() == [(1, "A", 1.0)]
    assert team_of(contest, 2).submissions.count() == 2


def test_somebody_who_joined_by_code_brings_their_work_to_their_team(contest):
    contest.join("student2")
    contest.submit("student2")
    apply(contest, class_list(1, 2, teams="AA"))

    claim(contest, 2, 1)

    assert contest.board() == [(1, "A", 1.0)]
    assert team_of(contest, 1) == team_of(contest, 2)


@pytest.mark.parametrize("names", ["CCDD", "BBAA"])
def test_work_stays_with_its_people_when_teams_are_renamed_or_swap_names(contest, names):
    apply(contest, class_list(1, 2, 3, 4, teams="AABB"))
    claim(contest, 1, 3, 4)
    contest.submit("student1")

    apply(contest, class_list(1, 2, 3, 4, teams=names))
    claim(contest, 2)

    assert [team_of(contest, n).submissions.count() for n in (1, 2, 3, 4)] == [1, 1, 0, 0]


@pytest.mark.parametrize("names", ["ABB", "A B"])
def test_a_student_who_moves_away_from_the_work_gains_no_attempt(noon, contest, names):
    apply(contest, class_list(1, 2, 3, teams="AAB"))
    claim(contest, 1, 2, 3)
    contest.submit("student1")

    apply(contest, class_list(1, 2, 3, teams=names), allow_losses=True)

    assert [team_of(contest, n).submissions.count() for n in (1, 2)] == [1, 0]
    assert attempts.attempts(contest.competition, team_of(contest, 2), now=timezone.now()).left == 4


def test_a_disqualified_student_does_not_take_a_new_team_down(contest):
    early = contest.join("student2").team
    repairs.set_disqualified(contest.staff, early.pk, disqualified=True, reason="Copied.")
    apply(contest, class_list(1, 2, teams="AA"))

    claim(contest, 1, 2)

    assert statuses(contest) == {"student1": "no submission", "student2": "disqualified"}


def test_a_list_without_a_team_column_leaves_the_teams_alone(contest):
    apply(contest, class_list(1, 2, teams="AA"))
    claim(contest, 1, 2)

    assert apply(contest, class_list(1, 2)).summary == "2 students: 2 unchanged."
    assert team_of(contest, 1) == team_of(contest, 2)
