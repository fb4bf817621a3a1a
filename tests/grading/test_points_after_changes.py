"""Marks, checkpoints and late files, when teams change or a mark is still missing."""

import json
from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone

from competition import access
from competition.accounts.actions import erasure
from competition.accounts.reads import export
from competition.core.actions import lifecycle, teams
from competition.courses.actions import enrolment, moving, staff
from competition.courses.reads import gradebook_files
from competition.errors import Conflict, Forbidden
from competition.grading.actions import marks, overrides, scheme_edits, waivers
from competition.grading.reads import exports, gradebook, own_points
from competition.grading.rules import schemes
from competition.grading.rules.schemes import Kind, Scheme, SchemePart
from competition.infra import files
from competition.models import Role
from tests.courses.classes import apply, class_list, enrol, preview, rows, unzipped
from tests.courses.terms import Term, join
from tests.world import Contest, later, person

REPORT = SchemePart(Kind.MARKED, name="Report", points=10)
NEXT_HOUR = "20 Mar 2031, 13:00 UTC"


def percent(**fields):
    return SchemePart(Kind.LINEAR, points=100, zero_score=0, full_score=1, **fields)


def points(contest):
    return [grade.points for grade in gradebook.for_staff(contest.staff).grades]


def mark(contest, name, given, comment=""):
    team = contest.seat(name).team.pk
    marks.set_mark(contest.staff, team, part="Report", points=given, comment=comment)


def in_teams(letters, *parts, **settings):
    contest = Contest(**settings)
    apply(contest, class_list(1, 2, 3, teams=letters))
    enrol(contest, 1, 2, 3)
    scheme_edits.save_scheme(contest.staff, Scheme(parts))
    return contest


def told(contest, letters):
    """What the preview says, of an upload that is refused without a confirmation."""
    listed = class_list(1, 2, 3, teams=letters)
    found = {loss.name: loss.changes for loss in preview(contest, listed).losses}
    with pytest.raises(Conflict, match="changes what counts"):
        apply(contest, listed)
    apply(contest, listed, allow_losses=True)
    return found


def test_correcting_a_mark_does_not_take_it_from_a_student_who_has_left(db):
    contest = Contest(max_team_size=2)
    contest.join("a", "b")
    contest.merge("a", "b")
    scheme_edits.save_scheme(contest.staff, Scheme((REPORT,)))
    mark(contest, "a", 8, "Godo.")
    teams.leave(contest.seat("b"), now=timezone.now())

    mark(contest, "a", 8, "Good.")
    assert points(contest) == [8, 8]
    mark(contest, "b", 5)
    mark(contest, "a", 9)
    assert points(contest) == [9, 5]


def test_a_new_team_replaces_nobodys_mark_and_so_takes_no_confirmation(db):
    contest = in_teams("AAB", REPORT)
    mark(contest, "student1", 9)
    mark(contest, "student3", 4)

    apply(contest, class_list(1, 2, 3, teams="ABB"))

    assert points(contest) == [9, 9, 4]


def test_the_preview_names_a_checkpoint_that_is_lost(db, noon):
    contest = in_teams("AAB", percent(at=timezone.now() + timedelta(hours=1)))
    contest.submit("student1", public_wrong=8)
    with later(hours=2):
        contest.submit("student3", public_wrong=8)

        changes = told(contest, "ABB")

        assert list(changes) == ["student2"]
        assert changes["student2"][0] == f"score at the checkpoint of {NEXT_HOUR}: 0.8 → none"
        assert "points: 80 → 0" in changes["student2"]
        assert points(contest) == [80, 0, 0]


def test_the_preview_names_late_work_that_is_lost(db):
    window = {"late_until": timezone.now() + timedelta(days=9), "late_penalty": 30}
    contest = in_teams("AAB", percent(), **window)
    with later(days=8):
        sent = contest.submit("student1")

        assert told(contest, "ACB") == {
            "student2": [
                "late score: 1 → none",
                "points: 70 → 0",
                f"loses the submissions #{sent.id}",
            ]
        }
        assert points(contest) == [70, 0, 0]


def test_a_student_s_points_are_provisional_until_their_mark_is_entered(db):
    contest = in_teams("AAB", REPORT, show_points=True)
    contest.reveal()
    mark(contest, "student1", 0)

    assert own_points.points_of(contest.seat("student1")).provisional is None
    assert (
        own_points.points_of(contest.seat("student3")).provisional
        == "The mark for “Report” has not been entered."
    )


def test_an_account_s_export_has_its_marks_and_override_once_they_are_shown(db):
    contest = in_teams("AAB", REPORT)
    mark(contest, "student1", 7, "Clear.")
    key = gradebook.for_staff(contest.staff).grades[0].student.key
    overrides.override(contest.staff, key, points=9, reason="For staff alone.")

    def exported():
        packed = unzipped(export.account_archive(person("student1")).chunks(files.record_loss))
        return packed["account.json"].decode()

    assert json.loads(exported())["points"] == []
    lifecycle.edit(contest.staff, show_points=True, now=timezone.now())
    (shown,) = json.loads(exported())["points"]
    lines = [(line["title"], line["points"], line["comment"]) for line in shown["explanation"]]
    assert (shown["points"], lines) == (9, [("Report", 7, "Clear."), ("Override", 2, "")])
    assert "staff alone" not in exported()


def test_a_missing_mark_reaches_no_platform_as_a_zero(db):
    term = Term()
    term.upload(1, 2, 3)
    contest = term.add("hw")
    term.enrol()
    join(contest, 1, 2)
    scheme_edits.save_scheme(contest.staff, Scheme((percent(), REPORT)))
    contest.submit("student1")
    contest.submit("student2")
    mark(contest, "student1", 0)
    contest.reveal()
    course = access.course_seat(person("organizer"), "ml")

    waivers.waive(contest.staff, "not_joined", reason="Never came.")

    def column(sheet, name):
        lines = rows(sheet.content)
        return [row[name] for row in lines if "Points Possible" not in row.values()]

    for name in (exports.CANVAS, exports.MOODLE):
        assert column(exports.export(contest.staff, name), "Shakeup hw") == ["100", "0"]
        for total, head in ((False, "Shakeup hw"), (True, "Shakeup ml total")):
            assert column(gradebook_files.export(course, name, total=total), head) == ["100", "0"]
    for part, expected in (("1", ["100", "100", "0"]), ("2", ["0", "0"])):
        alone = exports.export(contest.staff, exports.CANVAS, part=part)
        assert column(alone, f"Shakeup hw-part-{part}") == expected
    whole = exports.export(contest.staff, exports.WHOLE_CSV)
    assert column(whole, "mark_missing") == ["no", "yes", "no"]
    assert column(gradebook_files.export(course, exports.WHOLE_CSV), "provisional") == [
        "",
        "hw",
        "",
    ]


def test_an_override_follows_a_student_to_a_new_line_and_outlasts_their_account(contest):
    apply(contest, class_list(1, 2))
    enrol(contest, 1)
    scheme_edits.save_scheme(contest.staff, Scheme((percent(),)))
    key = gradebook.for_staff(contest.staff).grades[0].student.key
    overrides.override(contest.staff, key, points=42, reason="Ill.")

    apply(contest, class_list(2, 3))
    enrolment.claim(
        person("student1"), contest.competition.course.roster.get(name="student3").token
    )
    assert points(contest) == [None, 0, 42]

    contest.reveal()
    erasure.delete_own_account(person("student1"), confirm="student1")
    assert points(contest) == [None, 0, 42]


def test_a_move_counts_the_course_s_students_who_joined_by_code(contest):
    term = Term()
    term.upload(1, 2)
    term.enrol()
    contest.join("student1", "stranger")

    plan = moving.preview(contest.staff, "ml")

    assert (plan.summary, plan.unlisted) == (
        "Students matched: 1. Added to the roster: 0.",
        ["stranger"],
    )


def test_a_student_who_returns_after_deleting_their_account_reads_the_kept_grade(db):
    contest = in_teams("ABC", percent(), show_points=True)
    contest.submit("student1")
    contest.reveal()
    erasure.delete_own_account(person("student1"), confirm="student1")
    enrol(contest, 1)

    assert own_points.points_of(contest.seat("student1")).points == points(contest)[0] == 100


def test_a_deleted_students_mark_follows_its_part_and_holds_up_a_lower_maximum(db):
    contest = in_teams("ABC", REPORT)
    mark(contest, "student1", 8)
    contest.reveal()
    erasure.delete_own_account(person("student1"), confirm="student1")
    (part,) = schemes.marked_parts(contest.competition)

    scheme_edits.save_scheme(contest.staff, Scheme((replace(part, name="Essay"),)))

    assert points(contest) == [8, 0, 0]
    with pytest.raises(Conflict, match="Lower that mark first"):
        scheme_edits.save_scheme(contest.staff, Scheme((replace(part, points=5),)))


def test_a_mark_that_nobody_goes_by_does_not_hold_up_a_lower_maximum(db):
    contest = in_teams("ABC", REPORT)
    mark(contest, "student2", 9)
    apply(contest, class_list(1, 2, 3, teams="AAC"), allow_losses=True)
    lower = Scheme((replace(REPORT, points=5),))
    with pytest.raises(Conflict, match="Lower that mark first"):
        scheme_edits.save_scheme(contest.staff, lower)

    mark(contest, "student2", 4)
    scheme_edits.save_scheme(contest.staff, lower)

    assert points(contest) == [4, 4, 0]


def test_after_the_reveal_an_assistant_replaces_no_mark_that_a_student_brought_along(db):
    contest = in_teams("ABC", REPORT)
    mark(contest, "student2", 9)
    apply(contest, class_list(1, 2, 3, teams="AAC"), allow_losses=True)
    staff.appoint(person("helper"), contest.competition.course, Role.ASSISTANT)
    contest.reveal()
    team = contest.seat("student2").team.pk

    with pytest.raises(Forbidden, match="only an organizer"):
        marks.set_mark(contest.seat("helper"), team, part="Report", points=2)

    assert points(contest) == [0, 9, 0]
