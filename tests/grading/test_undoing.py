"""What is undone leaves no trace in the points, and nobody gets or loses another's work."""

from dataclasses import replace

import pytest
from django.utils import timezone

from competition.accounts.actions import erasure
from competition.core.actions import lifecycle, repairs, teams
from competition.core.rules import attempts
from competition.courses.actions import staff
from competition.grading.actions import marks
from competition.grading.rules import schemes
from competition.models import Role
from scoring.metrics import Params
from tests.calls import Calls
from tests.courses.classes import apply, class_list, enrol, rows
from tests.courses.terms import Term, join
from tests.grading.grades import RANK, REPORT, after, extend, hand_in, mark, percent, points, save
from tests.tabs import Tab
from tests.world import Contest, browser, later, person, work

pytestmark = pytest.mark.usefixtures("db", "noon")


def regroup(contest, letters):
    apply(contest, class_list(*range(1, len(letters) + 1), teams=letters), allow_losses=True)


def start(contest, letters, *parts):
    regroup(contest, letters)
    enrol(contest, *range(1, len(letters) + 1))
    save(contest, *parts)
    return contest


def with_late_window():
    return Contest(late_until=after(days=9), late_penalty=30)


def test_taking_an_extension_back_makes_the_file_late_again():
    contest = start(with_late_window(), "A", percent())
    with later(days=8):
        contest.submit("student1")
        extend(contest, "student1", after(hours=1))
        assert points(contest) == [100]

        extend(contest, "student1", None)

        assert (points(contest), contest.board()) == ([70], [])


def test_the_earlier_roster_takes_back_a_teammates_extension():
    contest = start(with_late_window(), "ABC", percent())
    with later(days=8):
        contest.submit("student1")
        extend(contest, "student2", after(hours=1))
        regroup(contest, "BBC")
        extend(contest, "student3", after(hours=1))
        assert points(contest) == [100, 100, 0]

        regroup(contest, "ABC")

        assert points(contest) == [70, 0, 0]


def test_a_checkpoint_stays_when_the_former_teammate_who_sent_its_file_is_dropped():
    contest = Contest(max_team_size=2)
    apply(contest, class_list(1, 2))
    enrol(contest, 1, 2)
    save(contest, percent(at=after(hours=1)))
    contest.merge("student1", "student2")
    contest.submit("student1")
    with later(hours=2):
        teams.leave(contest.seat("student2"), now=timezone.now())

        apply(contest, class_list(2), allow_losses=True)

        assert points(contest) == [None, 100]


@pytest.fixture
def joined(contest):
    """A roster has joined two teams that were marked 9 and 4."""
    start(contest, "AB", REPORT)
    mark(contest, "student1", 9)
    mark(contest, "student2", 4)
    regroup(contest, "BB")
    return contest


def test_a_comment_for_a_joined_team_changes_no_mark(joined):
    team = joined.seat("student1").team.pk
    marks.set_mark(joined.staff, team, part="Report", comment="See me.")

    regroup(joined, "AB")

    assert points(joined) == [9, 4]


def test_after_the_earlier_roster_the_sheet_has_the_marks_that_the_gradebook_counts(joined):
    regroup(joined, "AB")

    sheet = rows(Calls("organizer").get("marks.csv"))
    page = Tab(browser(joined.staff.user), "/c/contest/manage/hand-ins/").page
    assert [float(row["Report points"] or 0) for row in sheet] == points(joined) == [9, 4]
    assert [one["value"] for one in page.select("[name^=points-]")] == ["9", "4"]


def test_a_newcomer_gets_nothing_of_the_dropped_student_whose_team_they_take():
    contest = start(Contest(hand_in_files="report.pdf"), "A", percent(), REPORT)
    contest.submit("student1")
    report = hand_in(contest, "student1")
    mark(contest, "student1", 9, "For her alone.")

    apply(contest, class_list(2, teams="A"), allow_losses=True)
    enrol(contest, 2)

    assert points(contest) == [None, 0]
    assert "For her alone" not in str(Calls("organizer").get("grading/")["results"])
    download = f"/c/contest/hand-in/{report.pk}/file"
    assert browser(person("student2")).get(download).status_code == 404
    regroup(contest, "A")
    assert points(contest) == [109, None]
    assert browser(person("student1")).get(download).getvalue() == b"A report"


def test_nobody_moves_up_when_a_winner_who_joined_by_code_deletes_their_account(contest):
    contest.join("winner", "second", "third")
    save(contest, RANK)
    for wrong, name in enumerate(("winner", "second", "third")):
        contest.submit(name, private_wrong=wrong)
    contest.reveal()

    erasure.delete_own_account(person("winner"), confirm="winner")
    work()

    assert points(contest) == [7, 4]


def test_a_deleted_account_follows_a_new_scheme_and_a_rescore(contest):
    start(contest, "AB", percent())
    contest.submit("student1")
    contest.submit("student2", private_wrong=8)
    contest.reveal()
    erasure.delete_own_account(person("student1"), confirm="student1")
    work()
    save(contest, RANK)

    repairs.rescore(contest.staff, metric="f1", params=Params(), labels=None, reason="Fairer.")
    work()

    assert points(contest) == [10, 4]


def test_a_student_who_leaves_a_team_keeps_its_extension():
    contest = Contest(max_team_size=2)
    contest.join("stays", "leaves")
    contest.merge("stays", "leaves")
    extend(contest, "stays", until := after(days=9))

    teams.leave(contest.seat("leaves"), now=timezone.now())

    assert [contest.seat(name).team.extended_until for name in ("stays", "leaves")] == [until] * 2


def test_a_team_is_carried_over_only_as_far_as_there_is_room():
    term = Term()
    first = term.add("first", max_team_size=3)
    first.join("student1", "student2", "student3")
    first.merge("student1", "student2")
    first.merge("student1", "student3")

    one, two, three = join(term.add("second", keep_teams=True, max_team_size=2), 1, 2, 3)

    assert one == two != three


@pytest.fixture
def marked(contest):
    start(contest, "A", REPORT)
    mark(contest, "student1", 9)
    return contest


def test_a_part_that_replaces_another_has_no_marks_and_the_other_comes_back_with_its_own(marked):
    save(marked, replace(REPORT, name="Talk"))
    assert points(marked) == [0]

    save(marked, REPORT)
    assert points(marked) == [9]


def test_a_part_that_is_renamed_while_another_is_added_keeps_its_marks(marked):
    (report,) = schemes.in_force(marked.competition).parts

    save(marked, replace(REPORT, name="Talk"), replace(report, name="Essay"))

    (line,) = Calls("organizer").get("grading/")["results"]
    assert [(one["title"], one["points"]) for one in line["explanation"]] == [
        ("Talk", 0),
        ("Essay", 9),
    ]


def test_marks_go_by_the_id_when_two_parts_swap_names_and_no_id_is_given_twice(marked):
    calls = Calls("organizer")

    def put(*parts, **options):
        body = {"parts": [{"kind": "marked", "points": 10, **part} for part in parts]}
        return calls.send("PUT", "grading/", body, **options)

    report, talk = (p["id"] for p in put({"name": "Report"}, {"name": "Talk"})["scheme"]["parts"])
    (line,) = put({"name": "Report", "id": talk}, {"name": "Talk", "id": report})["results"]

    assert [one["points"] for one in line["explanation"]] == [0, 9]
    put({"name": "A", "id": talk}, {"name": "B", "id": talk}, expect=400)
    assert put({"name": "Poster"})["scheme"]["parts"][0]["id"] not in (report, talk)
    assert put({"name": "Video", "id": 999})["scheme"]["parts"][0]["id"] not in (report, talk, 999)


def test_a_granted_attempt_that_was_used_goes_with_its_file():
    contest = start(Contest(daily_limit=1), "AA", percent())

    def grant(attempts):
        team = contest.seat("student2").team.pk
        repairs.grant_attempts(contest.staff, team, attempts=attempts, reason="Ill.")

    def left():
        teams = (contest.seat(f"student{n}").team for n in (1, 2))
        return [attempts.attempts(contest.competition, t, now=timezone.now()).left for t in teams]

    grant(3)
    contest.submit("student2")
    contest.submit("student2", "no,such\ncolumns,here\n")
    contest.submit("student2")
    contest.submit("student2")

    regroup(contest, "AB")
    assert left() == [1, 0]
    grant(1)
    assert left() == [1, 1]
    regroup(contest, "AA")
    assert left() == [2, 2]


def test_a_student_on_the_staff_goes_along_when_their_team_merges():
    contest = start(Contest(max_team_size=3), "ABC", percent())
    staff.appoint(person("student1"), contest.competition.course, Role.ASSISTANT)
    apply(contest, class_list(1, 2, 3, teams="AAC"))
    lifecycle.edit(contest.staff, now=timezone.now(), teams_fixed=False)

    contest.merge("student3", "student2")
    staff.remove(contest.staff, person("student1").pk)

    assert contest.seat("student1").team == contest.seat("student2").team
