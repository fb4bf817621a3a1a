import io
import json
from dataclasses import replace

import openpyxl
import pytest
from django.utils import timezone

from competition.accounts.reads import export
from competition.core.actions import repairs, submissions
from competition.core.reads import submission_archive
from competition.errors import Conflict, Forbidden, Refused
from competition.grading.actions import scheme_edits, waivers
from competition.grading.reads import exports, gradebook
from competition.grading.rules import schemes
from competition.grading.rules.schemes import Kind, Scheme, SchemePart
from competition.infra import files
from scoring.metrics import Params
from tests.courses.classes import apply, class_list, enrol, rows, unzipped, without_ids
from tests.snapshot import built_once
from tests.world import Contest, person, upload, work

PER_BASELINE = Scheme.single(Kind.BASELINES, points=3, base_points=1)
LINE = SchemePart(Kind.LINEAR, points=10, zero_score=0.5, full_score=0.9)
LINEAR = Scheme((LINE,))


@built_once
def course():
    """Student 1 leads in public and ties with the baseline in private. Student 2 beats it there."""
    contest = Contest()
    contest.join("stranger")
    apply(contest, class_list(1, 2, 3, 4, 5, 6))
    enrol(contest, 1, 2, 3, 5, 6)
    contest.submit("organizer", public_wrong=4, private_wrong=8, baseline="Tree")
    contest.submit("student1", private_wrong=8)
    contest.submit("student1", "not,predictions\n1,2\n")
    contest.submit("student2", public_wrong=8, private_wrong=1)
    for name in ("student5", "student6"):
        contest.submit(name)
    contest.submit("stranger", public_wrong=30, private_wrong=30)
    team = contest.seat("student5").team
    repairs.set_disqualified(contest.staff, team.pk, disqualified=True, reason="Copied.")
    apply(contest, class_list(1, 2, 3, 4, 5))
    scheme_edits.save_scheme(contest.staff, PER_BASELINE)
    return contest


def sheet(contest, *columns, name="gradebook.csv"):
    found = rows(exports.export(contest.staff, name).content)
    return [tuple(row[column] for column in columns) for row in found]


def test_everybody_has_a_row_and_a_plain_status(course):
    assert sheet(course, "name", "student_id", "on_roster", "status", "submissions", "points") == [
        ("student1", "001", "yes", "scored", "1", "7"),
        ("student2", "002", "yes", "scored", "1", "4"),
        ("student3", "003", "yes", "no submission", "0", "0"),
        ("student4", "004", "yes", "not joined", "0", "0"),
        ("student5", "005", "yes", "disqualified", "1", "0"),
        ("student6", "006", "yes", "dropped", "1", ""),
        ("stranger", "", "no", "scored", "1", "1"),
    ]


def test_before_the_reveal_nothing_is_private_and_nothing_passes_for_final(course):
    course.close()

    assert set(sheet(course, "private_score", "private_rank", "points_from")) == {
        ("", "", "public board (provisional)")
    }
    for name in (exports.CANVAS, exports.MOODLE):
        with pytest.raises(Conflict, match="final points only"):
            exports.export(course.staff, name)
    manifest = rows(
        unzipped(submission_archive.build(course.staff).chunks(files.record_loss))["manifest.csv"]
    )
    assert {row["private_score"] for row in manifest} == {""}


def test_after_the_reveal_the_private_board_decides_and_a_tie_beats_no_baseline(course):
    course.reveal()
    course.submit("student3")

    columns = ("public_rank", "private_score", "private_rank", "baselines_beaten", "points")
    assert sheet(course, *columns)[:3] == [
        ("1", "0.8", "2", "1", "4"),
        ("2", "0.975", "1", "2", "7"),
        ("", "", "", "", "0"),
    ]
    assert set(sheet(course, "points_possible", "points_from")) == {("7", "private board (final)")}


def test_points_are_not_final_while_a_repair_is_on_its_way_to_the_board(course):
    course.reveal()
    team = course.seat("student5").team
    repairs.set_disqualified(course.staff, team.pk, disqualified=False, reason="Cleared.")

    with pytest.raises(Conflict, match="after a repair"):
        exports.export(course.staff, exports.CANVAS)
    work()
    assert sheet(course, "Shakeup contest", name=exports.CANVAS)[-1] == ("7",)


def test_the_canvas_shape(course):
    apply(
        course,
        'Student,ID,SIS User ID,SIS Login ID,Section\n"One, A",51,001,one,Lab\n',
        allow_drops=True,
    )
    course.reveal()

    assert exports.export(course.staff, exports.CANVAS).content.decode().splitlines() == [
        "Student,ID,SIS User ID,SIS Login ID,Section,Shakeup contest",
        "Points Possible,,,,,7",
        '"One, A",51,001,one,Lab,4',
    ]


def test_the_moodle_shape_has_only_enrolled_students_and_no_empty_identifier(course):
    course.reveal()
    apply(course, class_list(1, 2, 3, 4, 5) + "student7,student7@example.edu,\n")
    waivers.waive(course.staff, "not_joined", reason="Never came.")
    waivers.waive(course.staff, "unmatched", reason="A guest.")

    lines = exports.export(course.staff, exports.MOODLE).content.decode().splitlines()
    assert lines[:2] == [
        "Full name,Email address,Shakeup contest",
        "student1,student1@example.edu,4",
    ]
    assert len(lines) == 7

    apply(course, class_list(1, 2, 3, 4, 5) + "student7,student7@example.edu,\nstudent8,,8\n")
    waivers.waive(course.staff, "not_joined", reason="Never came.")
    with pytest.raises(Conflict, match="filled in for “student7”"):
        exports.export(course.staff, exports.MOODLE)


def test_a_withdrawn_only_entry_is_told_from_none(course):
    sent = course.seat("student2").team.submissions.get()
    repairs.withdraw(course.staff, sent.pk, reason="Asked to.")

    assert sheet(course, "status", "points")[1] == ("no scored submission", "0")


def test_trying_a_scheme_saves_nothing(course):
    assert gradebook.for_staff(course.staff, trying=LINEAR).grades[1].points == 7.5
    assert without_ids(schemes.in_force(course.competition)) == PER_BASELINE


@pytest.mark.parametrize(
    "fault",
    [{"full_score": 0.5}, {"full_score": 0.1}, {"zero_score": None}, {"points": float("nan")}],
)
def test_a_scheme_that_makes_no_sense_is_refused(contest, fault):
    with pytest.raises(Refused) as refusal:
        scheme_edits.save_scheme(contest.staff, Scheme((replace(LINE, **fault),)))

    assert refusal.value.field in fault


def test_scores_meant_for_another_metric_give_no_points(course):
    scheme_edits.save_scheme(course.staff, LINEAR)
    repairs.rescore(
        course.staff, metric="balanced_accuracy", params=Params(), labels=None, reason="Fairer."
    )
    work()

    assert set(sheet(course, "points")) == {("",)}


def test_formulas_stay_text_and_negative_scores_stay_numbers(db):
    contest = Contest(target="amount", metric="r2")
    apply(contest, "Name,ID,Section\nstudent1,007,=SUM(A1)\n=SUM(A1),-2,@x\n")
    enrol(contest, 1)
    score = contest.submit("student1", contest.predictions().assign(amount=0)).public_score
    assert score < 0

    assert sheet(contest, "name", "student_id", "section", "public_score") == [
        ("'=SUM(A1)", "'-2", "'@x", ""),
        ("student1", "007", "'=SUM(A1)", str(score)),
    ]
    content = exports.export(contest.staff, exports.WHOLE_XLSX).content
    header, *body = openpyxl.load_workbook(io.BytesIO(content)).active.rows
    first, second = (
        {h.value: (c.value, c.data_type) for h, c in zip(header, row, strict=True)} for row in body
    )
    assert first["name"] == ("=SUM(A1)", "s")
    assert (second["student_id"], second["public_score"]) == (("007", "s"), (score, "n"))


def test_students_get_no_gradebook_and_no_archive(course):
    for read in (gradebook.for_staff, submission_archive.build):
        with pytest.raises(Forbidden):
            read(course.seat("student1"))


def test_the_archive_has_every_file_as_sent_under_a_safe_name(course):
    odd = upload(b"\x00odd", name="..\\..\\CON: <é>?.csv.gz")
    sent = submissions.submit(course.seat("student3"), odd, now=timezone.now(), description="=1")

    packed = unzipped(submission_archive.build(course.staff).chunks(files.record_loss))

    manifest = rows(packed.pop("manifest.csv"))
    assert [row["path"] for row in manifest] == list(packed)
    assert len(packed) == course.competition.submissions.count()
    last = manifest[-1]
    assert last["path"] == f"team-{sent.team_id}-student3/{sent.pk}-con-e.csv.gz"
    assert packed[last["path"]] == b"\x00odd"
    assert (last["student_id"], last["status"], last["description"]) == ("003", "queued", "'=1")


def test_a_student_exports_their_own_data_and_nobody_elses(course):
    def exported(name):
        packed = unzipped(export.account_archive(person(name)).chunks(files.record_loss))
        text = packed.pop("account.json").decode()
        return packed, text, json.loads(text)

    packed, text, record = exported("student2")
    (sent,) = record["submissions"]
    assert list(packed) == [sent["path"]]
    assert (sent["public_score"], sent["private_score"]) == (0.8, None)
    assert record["rosters"][0]["student_id"] == "002"
    assert "student1" not in text
    assert "password" not in text

    course.reveal()
    assert exported("student2")[2]["submissions"][0]["private_score"] == 0.975
    assert len(exported("student6")[0]) == 1
