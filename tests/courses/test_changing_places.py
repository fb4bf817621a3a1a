"""What becomes of work and grades when an account is deleted, shut out, unmatched or appointed."""

import pytest
from django.utils import timezone

from competition.accounts.actions import erasure
from competition.core.actions import repairs, teams
from competition.courses.actions import enrolment, staff
from competition.courses.reads import invitations
from competition.errors import NotFound
from competition.grading.actions import overrides, scheme_edits
from competition.grading.reads import exports
from competition.grading.rules.schemes import Kind, Scheme
from competition.infra import files
from competition.models import Role, Submission, User
from tests.courses.classes import apply, class_list, enrol, entry, rows, statuses
from tests.courses.terms import Term, join
from tests.grading.grades import points
from tests.world import Contest, browser, person, work

pytestmark = pytest.mark.usefixtures("db", "noon")


def linear(points):
    return Scheme.single(Kind.LINEAR, points=points, zero_score=0, full_score=1)


def canvas(contest):
    lines = rows(exports.export(contest.staff, exports.CANVAS).content)[1:]
    return [float(line["Shakeup contest"]) for line in lines]


def test_the_roster_keeps_the_grade_of_an_account_deleted_after_the_reveal(contest):
    apply(contest, class_list(1, 2, 3, teams="ABB"))
    enrol(contest, 1, 2, 3)
    contest.submit("student1", private_wrong=4)
    contest.submit("student2", private_wrong=8)
    scheme_edits.save_scheme(contest.staff, linear(10))
    contest.reveal()
    assert "name and grade" in browser(person("student1")).get("/account/delete/").text

    for name in ("student1", "student2"):
        erasure.delete_own_account(person(name), confirm=name)
    work()

    assert canvas(contest) == [9, 8, 8]
    assert not invitations.waiting(contest.competition.course).exists()
    for page in ("students", "gradebook"):
        assert "student1" in browser(person("organizer")).get(f"/c/contest/manage/{page}/").text
    scheme_edits.save_scheme(contest.staff, linear(20))
    assert canvas(contest) == [18, 16, 16]


def test_a_deleted_students_line_follows_their_team_to_its_end(contest):
    apply(contest, class_list(1, 2, teams="AA"))
    enrol(contest, 1, 2)
    contest.submit("student1", private_wrong=4)
    scheme_edits.save_scheme(contest.staff, linear(10))
    contest.reveal()
    team = contest.seat("student2").team.pk
    erasure.delete_own_account(person("student1"), confirm="student1")
    work()

    repairs.set_disqualified(contest.staff, team, disqualified=True, reason="Copied")
    work()
    assert canvas(contest) == [0, 0]
    erasure.delete_own_account(person("student2"), confirm="student2")
    work()
    assert canvas(contest) == [0, 0]


def test_a_deleted_student_stays_in_their_team_with_its_files():
    contest = Contest(max_team_size=2)
    contest.join("stays", "leaves")
    contest.merge("stays", "leaves")
    path = Submission.objects.get(pk=contest.submit("stays").id).path
    teams.leave(contest.seat("leaves"), now=timezone.now())

    erasure.delete_own_account(person("stays"), confirm="stays")
    work()

    assert files.store().exists(path)
    assert [score for _, _, score in contest.board()] == [1]
    assert not contest.seat("leaves").team.submissions.exists()


def test_a_deleted_student_still_counts_for_where_their_teams_work_goes(contest):
    apply(contest, class_list(1, 2, 3, teams="AAA"))
    enrol(contest, 1, 2, 3)
    contest.submit("student1")
    apply(contest, class_list(1, 2, 3, teams="BAA"), allow_losses=True)
    root = User.objects.create(username="root", is_superuser=True)

    erasure.delete_account(root, person("student2").pk, confirm="student2")

    assert contest.board() == [(1, "A", 1.0)]
    apply(contest, class_list(1, 2, 3, teams="AAA"), allow_losses=True)
    assert contest.seat("student1").team.submissions.count() == 1


@pytest.mark.parametrize(("letters", "board"), [("AA", [(1, "A", 0.9)]), ("AB", [(1, "B", 0.9)])])
def test_an_impostors_files_stop_counting_for_good(contest, letters, board):
    apply(contest, class_list(1, 2, teams=letters))
    enrolment.claim(person("impostor"), entry(contest, 1).token)
    enrol(contest, 2)
    contest.submit("impostor")
    contest.submit("student2", public_wrong=4)

    enrolment.reissue(contest.staff, entry(contest, 1).pk, release=True)
    enrol(contest, 1)

    assert contest.board() == board
    assert not apply(contest, class_list(1, 2, teams=letters)).losses
    assert (contest.seat("student1").team.name, contest.board()) == ("A", board)
    with pytest.raises(NotFound):
        contest.seat("impostor")


@pytest.mark.parametrize("letters", [None, "AA"])
def test_undoing_a_match_puts_the_account_back(contest, letters):
    contest.join("innocent")
    contest.submit("innocent")
    apply(contest, class_list(1, 2, teams=letters))
    enrol(contest, 2)
    contest.submit("student2", public_wrong=4)
    before = contest.board(), statuses(contest)
    enrolment.assign(contest.staff, entry(contest, 1).pk, user_id=person("innocent").pk)
    if letters:
        apply(contest, class_list(1, 2, teams=letters), allow_losses=True)
    assert len(contest.board()) == (1 if letters else 2)

    enrolment.reissue(contest.staff, entry(contest, 1).pk, release=True)

    assert (contest.board(), statuses(contest)) == before


@pytest.mark.parametrize(("letters", "name"), [(None, "student1"), ("B", "B")])
def test_a_student_who_leaves_the_staff_has_their_work_back(contest, letters, name):
    apply(contest, class_list(1, teams=letters and "A"))
    enrol(contest, 1)
    contest.submit("student1")
    link = staff.invite(contest.staff, Role.ASSISTANT).token
    staff.accept(person("student1"), link, now=timezone.now())
    apply(contest, class_list(1, teams=letters))
    assert contest.board() == []

    staff.remove(contest.staff, person("student1").pk)

    assert contest.board() == [(1, name, 1.0)]
    assert contest.seat("student1").role == Role.PARTICIPANT


def take_new_line(contest, number):
    enrolment.claim(person("student1"), entry(contest, number).token)


def override_first(contest):
    overrides.override(contest.staff, f"entry-{entry(contest, 1).pk}", points=7, reason="Ill.")


def test_an_override_follows_a_student_through_two_new_lines(contest):
    apply(contest, class_list(1))
    enrol(contest, 1)
    scheme_edits.save_scheme(contest.staff, linear(10))
    override_first(contest)

    for number in (2, 3):
        apply(contest, class_list(number))
        take_new_line(contest, number)

    assert points(contest) == [None, None, 7]


def test_an_override_follows_a_student_to_a_new_line_and_into_a_course(contest):
    apply(contest, class_list(1))
    enrol(contest, 1)
    scheme_edits.save_scheme(contest.staff, linear(10))
    override_first(contest)
    apply(contest, class_list(2))
    take_new_line(contest, 2)
    term = Term()
    term.upload(2)

    term.calls.post("move/", {"course": "ml"})

    assert points(contest) == [None, 7]


def test_a_new_line_keeps_the_students_team_where_an_earlier_list_sets_it():
    term = Term()
    first, second = term.add("first"), term.add("second")
    term.upload(1, 2, teams="AA")
    term.enrol()
    join(first, 1, 2)
    term.upload(3, 2, teams="BC", competitions=["second"])

    take_new_line(first, 3)

    assert first.seat("student1").team.name == "A"
    assert join(second, 1) == ["B"]


def test_a_new_line_that_the_earlier_list_had_keeps_its_empty_cell():
    term = Term()
    first, _ = term.add("first"), term.add("second")
    term.upload(1, 2, teams="AA")
    term.enrol()
    term.upload(3, 2, teams=" A")
    take_new_line(first, 3)

    term.upload(3, 2, teams="BC", competitions=["second"])

    assert join(first, 2) == ["A"]
    assert join(first, 1) != ["A"]
