from datetime import timedelta
from decimal import Decimal
from urllib.parse import urlencode

import pytest
from django.utils import timezone

from competition.accounts.actions import erasure
from competition.core.actions import lifecycle, repairs, submissions, teams
from competition.core.rules import schedule
from competition.errors import Conflict, Forbidden, Refused
from competition.grading.actions import marks, scheme_edits
from competition.grading.reads import exports, gradebook, own_points
from competition.grading.rules import schemes
from competition.grading.rules.arithmetic import Rivals, Scale
from competition.grading.rules.schemes import Kind, Scheme, SchemePart
from competition.models import Competition
from scoring.metrics import Params
from tests.courses.classes import apply, class_list, enrol, rows
from tests.world import Contest, api, later, person, work

# Points are the score in percent.
PERCENT = {"kind": "linear", "points": 100, "zero_score": 0, "full_score": 1}
STEPS = {"kind": "steps", "steps": ((0.6, 30), (0.7, 50))}
GRADING = "/api/v1/competitions/contest/grading/"


def put(body):
    return api(person("organizer")).put(GRADING, body, "application/json")


def save(*parts):
    response = put({"parts": parts})
    assert response.status_code == 200, response.text
    return response.json()


def points(contest):
    return [grade.points for grade in gradebook.for_staff(contest.staff).grades]


def after(**delta):
    return timezone.now() + timedelta(**delta)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("part", "score", "expected"),
    [
        (PERCENT | {"points": 10, "zero_score": 0.5, "full_score": 0.9}, "0.725", "5.63"),
        (PERCENT | {"points": 1, "zero_score": 3, "full_score": 4}, "3.005", "0.01"),
        (PERCENT | {"points": 1}, "0.1249999", "0.12"),
        (PERCENT, "-0.1", "0"),
        (PERCENT, "1.1", "100"),
        (PERCENT | {"zero_score": 0.7, "full_score": "best"}, "0.75", "50"),
        (PERCENT | {"zero_score": 0.9, "full_score": "best"}, "0.8", "0"),
        (STEPS, "0.7", "50"),
        (STEPS, "0.699999", "30"),
        (STEPS | {"interpolate": True}, "0.599999", "0"),
        (STEPS | {"interpolate": True}, "0.61", "32"),
        ({"kind": "steps", "steps": ((0.9, 90), ("best", 95))}, "0.8", "0"),
        ({"kind": "steps", "steps": (("Low", 6), ("High", 5))}, "0.8", "6"),
        ({"kind": "baselines", "points": 0.335}, "0.7", "0.34"),
        ({"kind": "baselines", "points": 0.335, "ties": True}, "0.7", "0.67"),
        ({"kind": "rank", "points": 10, "last_points": 4}, "0.7", "8"),
        ({"kind": "rank", "points": 10, "last_points": 4}, "0.1", "4"),
    ],
)
def test_a_part_gives_the_same_in_both_directions(part, score, expected, sign):
    def turned(target):
        return target if isinstance(target, str) else sign * target

    fields = part | {name: turned(part[name]) for name in part if name.endswith("_score")}
    fields["steps"] = tuple((turned(at), got) for at, got in part.get("steps", ()))
    scores = [sign * Decimal(one) for one in ("0.8", "0.7", "0.7", "0.1")]
    rivals = Rivals(sign > 0, scores, [("Low", scores[3]), ("High", scores[1])])

    assert Scale(SchemePart(**fields), rivals).earn(sign * Decimal(score)) == Decimal(expected)


def test_bad_parts_are_refused_by_name(contest):
    for part, told in (
        ({}, "kind"),
        ({"kind": "rank"}, "points"),
        ({"kind": "steps", "steps": [[0.5]]}, "[[score, points]"),
        ({"kind": "steps", "steps": [[None, 1]]}, "number"),
        ({"kind": "steps", "steps": [["Forest", 1]]}, "No baseline is called"),
        (STEPS | {"ties": True}, "has no ties"),
        (PERCENT | {"zero_score": "best"}, "only be the score for full points"),
        (PERCENT | {"at": "2030-01-01T00:00", "board": "private"}, "on the public board"),
        (PERCENT | {"full_score": 10**400}, "full_score"),
        ({"kind": "baselines", "points": 1, "baselines": []}, "at least one"),
    ):
        for body in (part, {"parts": [PERCENT, part]}):
            response = put(body)
            assert (response.status_code, told in response.text) == (400, True), response.text
    assert put({"parts": []}).status_code == 400
    assert contest.competition.grading == {}


def test_a_lone_baselines_part_without_a_list_is_refused_and_changes_nothing(contest):
    save(PERCENT)
    before = contest.competition.grading
    bare = {"kind": "baselines", "points": 1}
    form = api(person("organizer")).put(
        GRADING, urlencode(bare), "application/x-www-form-urlencoded"
    )

    for response in (form, put(bare), put(bare | {"base_points": 2, "dry_run": True})):
        assert response.status_code == 400
        assert "null for all" in response.json()["fields"]["baselines"][0]
    assert contest.competition.grading == before


def test_a_linear_parts_scores_are_refused_on_baselines_but_ignored_where_stored(contest):
    part = PERCENT | {"kind": "baselines", "baselines": None}
    assert "has no full_score" in put(part).json()["detail"]

    competition = Competition.objects.filter(pk=contest.competition.pk)
    competition.update(grading=part | {"metric": "accuracy"})
    scheme = api(person("organizer")).get(GRADING).json()["scheme"]

    assert (list(scheme), scheme["parts"][0]["full_score"]) == (["parts"], None)
    assert put(scheme).json()["scheme"] == scheme


def test_a_list_of_baselines_is_fixed_but_null_counts_later_ones(contest):
    contest.join("a")
    contest.submit("a")
    first = {"kind": "baselines", "points": 1}
    assert put(first | {"baselines": None}).status_code == 200
    contest.submit("organizer", public_wrong=5, baseline="Tree")
    assert points(contest) == [2]

    scheme = save(first)["scheme"]
    tree = contest.submit("organizer", public_wrong=6, baseline="Forest")
    assert points(contest) == [2]
    assert save(*scheme["parts"])["scheme"] == scheme

    save(first)
    contest.reveal()
    repairs.withdraw(contest.staff, tree.id, reason="Wrong file.")
    work()
    assert "“Forest”, which has no score" in gradebook.for_staff(contest.staff).provisional


def test_the_mean_is_of_one_final_and_the_public_board_of_the_best(contest):
    contest.join("a")
    contest.submit("a", public_wrong=0, private_wrong=20)
    contest.submit("a", public_wrong=8, private_wrong=4)
    save(*(PERCENT | {"board": board} for board in ("private", "public", "mean")))
    assert gradebook.for_staff(contest.staff).grades[0].parts == [100, 100, 100]

    contest.reveal()

    assert gradebook.for_staff(contest.staff).grades[0].parts == [90, 100, 85]


@pytest.mark.parametrize("ladder", [False, True])
def test_what_teams_do_after_a_checkpoint_leaves_it_alone(db, ladder):
    contest = Contest(max_team_size=3, ladder=ladder)
    contest.join("a", "b", "c", "d")
    contest.merge("c", "d")
    best = contest.submit("a", public_wrong=8)
    contest.submit("b", public_wrong=7)
    gone = contest.submit("c")
    repairs.withdraw(contest.staff, gone.id, reason="Copied.")
    contest.submit("c", public_wrong=20)
    at = after(hours=1)

    with later(hours=2):
        if not ladder:
            submissions.withdraw(contest.seat("a"), best.id, now=timezone.now())
        contest.merge("a", "b")
        teams.leave(contest.seat("d"), now=timezone.now())
        contest.merge("a", "d")
        contest.submit("c")
        save(PERCENT | {"at": at}, {"kind": "rank", "points": 2, "at": at})

        assert points(contest) == [80 + 1, 82.5 + 2, 50, 50]
        assert gradebook.for_staff(contest.staff).provisional is None


def test_a_file_that_staff_withdraw_leaves_no_repeat_at_a_checkpoint(db):
    contest = Contest(max_team_size=2, ladder=True)
    contest.join("a", "b")
    copied = contest.submit("a")
    assert contest.submit("a", public_wrong=10).withheld
    save(PERCENT | {"at": after(hours=1)})
    with later(hours=2):
        contest.merge("a", "b")
        repairs.withdraw(contest.staff, copied.id, reason="Copied.")
        work()

        assert points(contest) == [75, 0]


def test_a_checkpoint_is_exported_once_its_files_are_scored_and_follows_a_rescore(contest):
    apply(contest, class_list(1))
    enrol(contest, 1)
    save({"kind": "steps", "steps": [[0.9, 3]]}, {"base_points": 10, "at": after(hours=1)})

    def canvas(part):
        return rows(exports.export(contest.staff, exports.CANVAS, part=part).content)

    with pytest.raises(Conflict, match="still to come"):
        canvas("2")
    contest.send("student1")
    with later(hours=2):
        assert [row["Student"] for row in canvas("2")] == ["Points Possible"]
        work()
        assert [row["Shakeup contest-part-2"] for row in canvas("2")] == ["10", "10"]
        for part in ("", "1"):
            with pytest.raises(Conflict, match="until the reveal"):
                canvas(part)
        repairs.rescore(contest.staff, metric="f1", params=Params(), labels=None, reason="Fair.")
        with pytest.raises(Conflict, match="brought up to date"):
            canvas("2")


def test_late_files_never_rank_and_count_only_where_they_gain(db):
    contest = Contest(late_until=after(days=9), late_penalty=30)
    contest.join("gains", "loses", "only", "practises")
    save(PERCENT, {"kind": "rank", "points": 10, "last_points": 5})
    contest.submit("gains", public_wrong=20, private_wrong=20)
    contest.submit("loses", public_wrong=8, private_wrong=8)
    board = contest.board()
    with later(days=8):
        for name in ("gains", "loses", "only"):
            assert contest.submit(name, private_wrong=2).in_late_window
        assert contest.board() == board
        assert "late window" in schedule.reveal_waits_for(contest.competition, now=timezone.now())
        with pytest.raises(Conflict, match="late window"):
            lifecycle.release_reveal(contest.staff, now=timezone.now())
        contest.send("only")
    with later(days=10):
        assert "scored" in schedule.reveal_waits_for(contest.competition, now=timezone.now())
        work()
        assert not contest.submit("practises").in_late_window

        assert contest.board("private") == [(1, "loses", 0.8), (2, "gains", 0.5)]
        assert points(contest) == [95 + 5 - 30, 80 + 10, 100 - 30, 0]


def test_an_extension_puts_a_late_file_in_time(db):
    contest = Contest(late_until=after(days=9), late_penalty=30, hold_reveal=True)
    team = contest.join("a").team
    save(PERCENT)
    with pytest.raises(Refused, match="must end after the deadline"):
        lifecycle.edit(contest.staff, now=timezone.now(), closes_at=after(days=10))
    with later(days=8):
        contest.submit("a")
        assert points(contest) == [70]
        repairs.extend_deadline(
            contest.staff, team.pk, until=after(hours=1), reason="Ill.", now=timezone.now()
        )
        assert (points(contest), contest.board()) == ([100], [(1, "a", 1)])
    with later(days=10), pytest.raises(Forbidden, match="closed"):
        contest.send("a")


def test_marks_survive_a_merge_and_a_new_name(db):
    contest = Contest(max_team_size=2)
    team = contest.join("a", "b").team
    report = {"kind": "marked", "name": "Report", "points": 10}
    report["id"] = save(report)["scheme"]["parts"][0]["id"]
    for wrong in (11, -1, 0.001, float("nan")):
        with pytest.raises(Refused):
            marks.set_mark(contest.staff, team.pk, part="Report", points=wrong)
    assert marks.set_mark(contest.staff, team.pk, part="Report", points=7.5)
    assert not marks.set_mark(contest.staff, team.pk, part="Report", points=7.5)

    contest.merge("a", "b")
    save(report | {"name": "Write-up"})

    assert points(contest) == [0, 7.5]
    marks.set_mark(contest.staff, contest.seat("a").team.pk, part="Write-up", points=8)
    teams.leave(contest.seat("b"), now=timezone.now())
    assert points(contest) == [8, 8]
    assert put(report | {"points": 5}).status_code == 409


def test_an_override_by_api_waits_for_a_student_who_has_not_joined(contest):
    apply(contest, class_list(1))
    lifecycle.edit(contest.staff, now=timezone.now(), show_points=True)
    entry_id = save(PERCENT)["results"][0]["entry_id"]

    def override(points):
        body = {"entry_id": entry_id, "points": points, "reason": "Excused."}
        sent = api(person("organizer")).post(f"{GRADING}overrides/", body, "application/json")
        return sent.status_code

    assert override(50) == 204
    enrol(contest, 1)
    contest.submit("student1")
    mine = own_points.points_of(contest.seat("student1"))
    assert [line.points for line in mine.explanation] == [100, -50]
    assert points(contest) == [mine.points] == [50]
    assert (override(None), override(None), points(contest)) == (204, 409, [100])


def test_nobody_moves_up_when_the_winner_deletes_their_account(contest):
    apply(contest, class_list(1, 2))
    enrol(contest, 1, 2)
    save(PERCENT | {"full_score": "best"}, {"kind": "rank", "points": 5})
    contest.submit("student1")
    contest.submit("student2", private_wrong=8)
    contest.reveal()

    erasure.delete_own_account(person("student1"), confirm="student1")
    work()

    assert points(contest) == [105, 80]


def test_a_copy_has_its_checkpoint_as_long_before_its_deadline(contest):
    closes_at = contest.competition.closes_at
    scheme_edits.save_scheme(
        contest.staff, Scheme.single(Kind.RANK, at=closes_at - timedelta(days=2))
    )
    copy = contest.competition

    copy.grading = schemes.for_copy(copy, closes_at=closes_at + timedelta(days=365))

    assert schemes.in_force(copy).parts[0].at == closes_at + timedelta(days=363)


def test_before_the_reveal_no_part_tells_two_private_scores_apart(contest):
    contest.join("a", "b")
    lifecycle.edit(contest.staff, now=timezone.now(), show_points=True)
    contest.submit("a", public_wrong=4)
    contest.submit("b", public_wrong=4, private_wrong=30)
    kinds = (STEPS, PERCENT | {"full_score": "best"}, {"kind": "rank", "points": 5})
    contest.close()
    a, b = save(*(k | {"board": on} for k in kinds for on in ("private", "mean")))["results"]
    mine, theirs = (api(person(n)).get(GRADING.replace("grading", "points")).json() for n in "ab")

    assert a["explanation"] == b["explanation"] == mine["explanation"]
    assert mine == theirs
    for tail in ("", "marks/", "overrides/"):
        assert (
            api(person("a")).generic("POST" if tail else "GET", GRADING + tail).status_code == 403
        )
