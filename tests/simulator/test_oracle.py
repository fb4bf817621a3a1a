"""The oracle alone, on examples worked from the manual."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from tests.simulator.oracle import Oracle

SCORE = {"kind": "linear", "points": 100, "zero_score": 0, "full_score": 1}
REPORT = {"kind": "marked", "name": "Report", "points": 10}


def day(number):
    return datetime(2030, 3, 1, tzinfo=UTC) + timedelta(days=number)


def contest(parts, accounts="abc", teams=None, **settings):
    """It closes on day 10. With `teams`, account "a" has the roster's line "A"."""
    oracle = Oracle(day(10), **settings)
    oracle.save_scheme(day(0), parts)
    if teams:
        oracle.roster(day(0), teams, teams=teams, sets_teams=True)
    for account in accounts:
        oracle.join(day(0), account, line=account.upper() if teams else None)
    return oracle


def column(oracle, name="points"):
    return {key: getattr(row, name) for key, row in oracle.students(day(20)).items()}


@pytest.mark.parametrize(
    ("part", "points"),
    [
        ({"kind": "steps", "steps": [[0.6, 1], [0.8, 2]]}, "0 1 2"),
        ({"kind": "steps", "steps": [[0.6, 30], [0.8, 70]], "interpolate": True}, "0 50 70"),
        ({"kind": "steps", "steps": [["weak", 4], ["strong", 5]]}, "4 5 5"),
        ({"kind": "baselines", "points": 3, "baselines": None}, "0 3 6"),
        ({"kind": "baselines", "points": 3, "baselines": ["strong"], "ties": True}, "0 3 3"),
        (
            {**SCORE, "zero_score": "weak", "full_score": "best", "points": 6, "base_points": 4},
            "4 8 10",
        ),
        ({**SCORE, "zero_score": 0.8, "full_score": "best"}, "0 0 0"),
        ({"kind": "rank", "points": 10, "last_points": 1.25}, "1.25 5.63 10"),
        ({"kind": "any_score", "base_points": 2}, "2 2 2"),
    ],
)
def test_parts(part, points):
    oracle = contest([part])
    oracle.add_baseline(day(0), "w", "weak", 0.5, 0.5)
    oracle.add_baseline(day(0), "s", "strong", 0.7, 0.7)
    for account, score in zip("abc", (0.5, 0.7, 0.8), strict=True):
        oracle.submit(day(1), account, account, score, score)
    assert list(column(oracle).values()) == [Decimal(each) for each in points.split()]


def test_selected_finals_are_filled_up_and_give_the_three_boards():
    oracle = contest([{**SCORE, "board": board} for board in ("public", "private", "mean")], "a")
    for key, scores in enumerate([(0.9, 0.5), (0.8, 0.9), (0.6, 0.7)]):
        oracle.submit(day(1), key, "a", *scores)
    oracle.select(day(2), "a", [2])
    assert column(oracle, "parts") == {"a": [90, 90, 90]}
    oracle.reveal(day(10))
    assert column(oracle, "finals") == {"a": {0, 2}}
    assert column(oracle, "parts") == {"a": [90, 70, 65]}


def test_taking_an_extension_back_makes_a_file_late_again():
    oracle = contest([SCORE], "a")
    oracle.set_late_window(day(0), day(12), 30)
    oracle.submit(day(11), 1, "a", 1, 1)
    oracle.extend(day(11), "a", day(13))
    assert column(oracle) == {"a": 100}
    oracle.extend(day(11), "a", None)
    assert column(oracle) == {"a": 70}


def test_a_leaver_keeps_the_checkpoint_but_not_the_files():
    oracle = contest([{**SCORE, "at": day(3)}, SCORE], "ab")
    oracle.roster(day(0), "AB")
    oracle.match(day(0), "a", "A")
    oracle.match(day(0), "b", "B")
    oracle.merge(day(1), "a", "b")
    oracle.submit(day(2), 1, "a", 0.8, 0.8)
    oracle.leave(day(4), "b")
    oracle.roster(day(5), "B")
    assert column(oracle, "parts") == {"A": [], "B": [80, 0]}


def test_the_earlier_roster_moves_files_back_and_marks_stay_each_students_own():
    apart = {"A": "Red", "B": "Blue"}
    oracle = contest([SCORE, REPORT], "ab", apart)
    oracle.submit(day(1), 1, "a", 0.8, 0.8)
    oracle.mark(day(2), "a", "Report", points=9)
    oracle.mark(day(2), "b", "Report", points=4)
    oracle.roster(day(3), "AB", teams={"A": "Red", "B": "Red"})
    oracle.mark(day(4), "a", "Report", comment="Good")
    assert column(oracle) == {"A": 89, "B": 84}
    oracle.roster(day(5), "AB", teams=apart)
    assert column(oracle) == {"A": 89, "B": 4}


def test_a_newcomer_inherits_nothing_from_a_dropped_student():
    oracle = contest([SCORE, REPORT], "a", {"A": "Red"})
    oracle.submit(day(1), 1, "a", 0.8, 0.8)
    oracle.hand_in(day(1), 2, "a", "report.pdf")
    oracle.mark(day(2), "a", "Report", points=9)
    oracle.roster(day(3), "B", teams={"B": "Red"})
    oracle.join(day(4), "b", line="B")
    assert column(oracle) == {"A": None, "B": 0}
    assert column(oracle, "hand_ins")["B"] == {}


def test_a_repair_passes_the_files_through_the_ladder_again():
    oracle = contest([SCORE], "a", ladder=True)
    for key, score in enumerate([0.9, 0.7, 0.5, 0.6]):
        oracle.submit(day(1), key, "a", score, score)
    assert column(oracle, "finals") == {"a": {0, 3}}
    oracle.withdraw(day(2), 0, by_staff=True)
    assert column(oracle, "finals") == {"a": {1, 3}}
    assert column(oracle) == {"a": 70}


def test_a_failed_file_holds_rivals_until_it_is_waived_and_another_is_a_new_hold():
    oracle = contest([{"kind": "rank", "points": 10}])
    oracle.submit(day(1), 1, "a", 0.5, 0.5)
    oracle.submit(day(1), 2, "b", 0.9, 0.9, state="failed")
    oracle.submit(day(1), 3, "b", 0.9, 0.9)
    oracle.reveal(day(10))
    held = {"a": {"rival_waits"}, "b": {"server_failed"}, "c": set()}
    assert column(oracle, "holds") == held
    oracle.waive(day(11), "b", "server_failed")
    assert not any(column(oracle, "holds").values())
    oracle.set_state(day(12), 3, "failed")
    assert column(oracle, "holds") == held


def test_a_match_that_would_change_a_teammate_is_a_hold_until_the_next_roster():
    teams = {"A": "Red", "B": "Red"}
    oracle = contest([SCORE], "a", teams)
    oracle.join(day(0), "b")
    oracle.submit(day(1), 1, "b", 0.8, 0.8)
    oracle.reveal(day(10))
    assert column(oracle, "holds") == {
        "A": {"second_account"},
        "B": {"second_account", "not_joined"},
        "b": {"unmatched"},
    }
    oracle.match(day(11), "b", "B")
    assert column(oracle, "holds") == {"A": set(), "B": {"other_team"}}
    oracle.roster(day(12), teams, teams=teams)
    assert column(oracle) == {"A": 80, "B": 80}


def test_a_new_account_goes_on_with_a_deleted_ones_work():
    oracle = contest([SCORE], "a", {"A": ""})
    oracle.submit(day(1), 1, "a", 0.8, 0.8)
    oracle.hand_in(day(1), 2, "a", "report.pdf")
    oracle.delete_account(day(2), "a")
    oracle.join(day(3), "new", line="A")
    assert column(oracle) == {"A": 80}
    assert column(oracle, "hand_ins") == {"A": {}}


def test_a_move_keeps_the_grade_of_a_student_who_has_a_second_account():
    oracle = contest([SCORE], "a", {"A": ""})
    oracle.submit(day(1), 1, "a", 0.8, 0.8)
    oracle.reveal(day(10))
    oracle.move(day(11), "A", {"A": "second"})
    assert column(oracle) == {"A'": 80, "A": 0}
    assert column(oracle, "holds") == {"A'": set(), "A": {"not_joined", "second_account"}}
