"""Every change to final points is recorded, and students read what the gradebook works out."""

from datetime import datetime, timedelta

import pytest
from django.utils import timezone

from competition.accounts.actions import erasure
from competition.core.actions import lifecycle, repairs, submissions, teams
from competition.courses.actions import staff
from competition.grading.actions import marks, overrides
from competition.grading.reads import gradebook, stored_points
from competition.grading.reads.stored_points import LINE_JSON, StudentLine
from competition.models import Role
from scoring.metrics import Params
from tests.calls import Calls
from tests.courses.classes import apply, class_list, enrol, entry
from tests.grading.grades import (
    RANK,
    REPORT,
    after,
    extend,
    hand_in,
    mark,
    percent,
    save,
    send_and_fail,
)
from tests.world import Contest, person, upload, work


@pytest.fixture
def played(contest):
    """Students 1, 2 and 3 have the private scores 1, 0.9 and 0.8."""
    apply(contest, class_list(1, 2, 3))
    enrol(contest, 1, 2, 3)
    lifecycle.edit(contest.staff, now=timezone.now(), show_points=True)
    for number in (1, 2, 3):
        contest.submit(f"student{number}", private_wrong=4 * (number - 1))
    return contest


def changes(number):
    """As the student reads them, the earliest first."""
    return Calls(f"student{number}").get("points/")["changes"][::-1]


def history(number):
    return [(one["by"], one["before"], one["after"]) for one in changes(number)]


def test_points_have_no_history_before_they_are_first_final(played):
    save(played, percent(), REPORT)
    played.reveal()
    mark(played, "student2", 3)

    assert Calls("organizer").get("grading/")["changes"] == []


def test_a_change_says_who_when_and_from_what_to_what(played, noon):
    staff.appoint(person("helper"), played.competition.course, Role.ASSISTANT)
    save(played, REPORT)
    played.reveal()
    team = played.seat("student1").team.pk
    marks.set_mark(played.seat("helper"), team, part="Report", points=3)
    noon.shift(timedelta(days=1))
    began = timezone.now()

    marks.set_mark(played.seat("helper"), team, part="Report", points=4)
    mark(played, "student1", 4, "A comment changes no points.")
    mark(played, "student1", 6)
    work()

    assert history(1) == [("helper", 3, 4), ("organizer", 4, 6)]
    first = changes(1)[0]
    assert first["text"] == "The mark for “Report” was changed. The points went from 3 to 4."
    assert began <= datetime.fromisoformat(first["at"]) <= timezone.now()
    assert history(2) == []
    assert Calls("organizer").get("grading/")["changes"] == changes(1)[::-1]


def test_the_class_is_graded_when_a_write_has_freed_its_locks(
    played, django_capture_on_commit_callbacks
):
    save(played, REPORT)
    mark(played, "student1", 3)
    played.reveal()

    with django_capture_on_commit_callbacks(execute=True):
        mark(played, "student1", 4)
        assert history(1) == []
        assert Calls("student1").get("points/")["points"] == 4

    assert history(1) == [("organizer", 3, 4)]


def test_a_disqualification_is_in_the_history_of_those_who_move_up(played):
    save(played, RANK)
    played.reveal()

    team = played.seat("student1").team.pk
    repairs.set_disqualified(played.staff, team, disqualified=True, reason="Copied.")
    work()

    assert [history(n) for n in (1, 2, 3)] == [[("organizer", 10, 0)], [("organizer", 7, 10)], []]
    assert changes(2)[0]["text"] == "A team was disqualified. The points went from 7 to 10."


def test_a_rescore_is_in_the_history_under_the_name_of_who_started_it(played):
    save(played, percent())
    played.reveal()
    labels = upload(played.predictions(private_wrong=2))

    repairs.rescore(played.staff, metric="accuracy", params=Params(), labels=labels, reason="Ours.")
    work()

    assert [history(n) for n in (1, 2)] == [[("organizer", 100, 95)], [("organizer", 90, 95)]]
    assert changes(1)[0]["text"].startswith("Everything was rescored.")


def test_points_that_were_held_meanwhile_are_compared_with_the_last_final_ones(played):
    save(played, REPORT)
    mark(played, "student1", 8)
    played.reveal()

    mark(played, "student1", None)
    work()
    assert history(1) == []
    mark(played, "student1", 5)
    work()

    assert history(1) == [("organizer", 8, 5)]


def test_the_stored_lines_are_the_gradebooks_after_every_step(db, noon):
    contest = Contest(show_points=True, max_team_size=2, late_until=after(days=9), late_penalty=5)
    save(contest, percent(at=after(hours=1)), RANK, REPORT)

    def last():
        return contest.competition.submissions.latest("pk").pk

    steps = [
        lambda: apply(contest, class_list(1, 2, 3, 4)),
        lambda: enrol(contest, 1, 2, 3),
        lambda: contest.send("student1", public_wrong=4),
        lambda: contest.send("student2", private_wrong=8),
        lambda: submissions.withdraw(contest.seat("student2"), last(), now=timezone.now()),
        lambda: contest.merge("student1", "student2"),
        lambda: noon.shift(timedelta(hours=2)),
        lambda: mark(contest, "student1", 7, "Clear."),
        lambda: teams.leave(contest.seat("student2"), now=timezone.now()),
        lambda: send_and_fail(contest, "student2"),
        lambda: noon.shift(timedelta(days=8)),
        lambda: contest.send("student3"),
        lambda: lifecycle.edit(contest.staff, now=timezone.now(), late_penalty=2),
        lambda: extend(contest, "student3", after(hours=1)),
        lambda: noon.shift(timedelta(days=2)),
        lambda: repairs.withdraw(contest.staff, last(), reason="Copied."),
        lambda: erasure.delete_own_account(person("student1"), confirm="student1"),
        lambda: apply(contest, class_list(1, 3, 4, 5), allow_losses=True),
    ]

    def check(number, read):
        lines = {
            one.student.key: StudentLine.from_outcome(one)
            for one in gradebook.for_staff(contest.staff).grades
        }
        assert {key: read(key) for key in lines} == lines, number

    def as_served(key):
        return stored_points.summary_and_line(contest.competition, key, now=timezone.now())[1]

    def as_stored(key):
        return LINE_JSON.validate_python(contest.competition.stored_points.get(student=key).line)

    for number, step in enumerate(steps):
        step()
        noon.shift(timedelta(seconds=5))  # Others' provisional scores may be a moment old.
        check(number, as_served)
        work()
        check(number, as_stored)
    assert contest.competition.revealed_at


def test_a_scheme_that_grows_beyond_a_final_checkpoint_is_in_the_history(played, noon):
    checkpoint = percent(at=after(hours=1))
    save(played, checkpoint)
    noon.shift(timedelta(hours=2))
    work()

    save(played, checkpoint, RANK)
    played.reveal()

    assert history(1) == [("organizer", 100, 110)]


def test_a_stored_line_does_not_name_a_former_organizer_who_has_deleted_their_account(played):
    staff.appoint(person("helper"), played.competition.course, Role.ORGANIZER)
    save(played, percent())
    played.reveal()
    key = f"entry-{entry(played, 1).pk}"
    overrides.override(played.seat("helper"), key, points=50, reason="Agreed.")
    staff.remove(played.staff, person("helper").pk)
    work()

    erasure.delete_own_account(person("helper"), confirm="helper")

    told = Calls("student1").get("points/")["explanation"][-1]["reason"]
    assert told.startswith("a deleted account set the points")


def test_a_hand_in_after_the_reveal_reaches_the_stored_holds(db, noon):
    contest = Contest(show_points=True, hand_in_files="report.pdf", hand_in_until=after(days=9))
    contest.join("nickname")
    apply(contest, class_list(1))
    enrol(contest, 1)
    save(contest, percent())
    contest.reveal()

    def held():
        work()
        return [one["code"] for one in Calls("student1").get("points/")["holds"]]

    hand_in(contest, "nickname")
    assert held() == ["second_account"]
    hand_in(contest, "student1")
    assert held() == []
