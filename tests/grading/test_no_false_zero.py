"""A failure of the server, or a doubt about a student, reaches no platform as final points."""

import pytest

from competition.accounts.actions import erasure
from competition.errors import Conflict
from competition.infra import files
from tests.calls import Calls
from tests.courses.classes import apply, class_list, enrol, rows
from tests.courses.terms import Term, join
from tests.grading.grades import RANK, REPORT, hand_in, percent, save, send_and_fail
from tests.snapshot import built_once
from tests.world import Contest, person, work

pytestmark = pytest.mark.usefixtures("db", "noon")


def canvas(under="", query=""):
    """Each student's last cell."""
    lines = rows(Calls("organizer").get(f"{under}gradebook-canvas.csv{query}"))[1:]
    return {line["Student"]: [*line.values()][-1] for line in lines}


def start(contest, *parts):
    apply(contest, class_list(1, 2))
    enrol(contest, 1, 2)
    save(contest, *parts)
    return contest


def test_a_student_cannot_delete_their_account_while_their_report_is_unmarked():
    contest = start(Contest(hand_in_files="report.pdf"), REPORT)
    report = hand_in(contest, "student1")
    contest.reveal()

    with pytest.raises(Conflict, match="The mark for “Report” has not been entered"):
        erasure.delete_own_account(person("student1"), confirm="student1")
    work()

    assert files.store().exists(report.path)
    assert canvas() == {}


def test_a_submission_that_the_server_gave_up_on_is_no_final_zero(contest):
    start(contest, percent())
    send_and_fail(contest, "student1")
    contest.submit("student2")
    contest.reveal()

    assert canvas() == {"student2": "100"}


@pytest.mark.parametrize("part", [RANK, percent(full_score="best")], ids=["rank", "best"])
def test_points_that_depend_on_a_team_that_waits_for_its_file_are_not_final(contest, part):
    start(contest, part)
    lost = contest.send("student1")
    contest.submit("student2", private_wrong=4)
    files.store().delete(lost.path)
    contest.reveal()

    assert canvas() == {}


def test_a_second_account_after_a_move_gives_no_final_zero(contest):
    start(contest, percent())
    contest.submit("student1")
    contest.submit("student2")
    contest.reveal()
    term = Term()
    term.upload(1, 2)
    Calls("twin").post("/roster/accept/", {"token": term.tokens()["student1"]})
    term.calls.post("move/", {"course": "ml"})
    Calls("twin").post("join/")

    assert canvas(term.at) == {"student2": "100"}


@built_once
def term():
    """Student 2 has 100 points in the course's one competition."""
    term = Term()
    term.contest = term.add("contest")
    term.upload(1, 2, roster_only=False)
    term.enrol()
    join(term.contest, 2)
    save(term.contest, percent())
    term.contest.submit("student2")
    return term


def test_work_under_an_unmatched_account_gives_its_student_no_final_zero(term):
    join(term.contest, 1)
    term.contest.join("nickname")
    term.contest.submit("nickname")
    term.contest.reveal()

    assert canvas(term.at) == {"student2": "100"}


def test_a_student_who_was_restored_after_the_reveal_gets_no_short_total(term):
    join(term.contest, 1)
    term.contest.submit("student1")
    term.upload(2, allow_losses=True)
    term.contest.reveal()
    term.upload(1, 2)
    second = term.add("second")
    join(second, 1, 2)
    save(second, percent())
    second.submit("student1")
    second.reveal()

    assert canvas(term.at, "?total=1") == {"student2": "100"}


def test_a_student_who_never_pressed_join_gets_no_final_zero(term):
    term.contest.reveal()

    assert canvas(term.at) == {"student2": "100"}


def test_a_file_that_cannot_count_settles_no_doubt_about_a_second_account(term):
    join(term.contest, 1)
    term.contest.join("nickname")
    term.contest.submit("nickname")
    term.contest.submit("student1", "no,such\ncolumns,here\n")
    term.contest.reveal()
    assert canvas(term.at) == {"student2": "100"}

    term.contest.submit("student1")
    assert canvas(term.at) == {"student2": "100"}


def test_a_strangers_practice_file_holds_nobody(term):
    join(term.contest, 1)
    term.contest.reveal()

    term.contest.join("nickname")
    term.contest.submit("nickname")

    assert canvas(term.at) == {"student1": "0", "student2": "100"}
