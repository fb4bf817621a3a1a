"""What staff read before and after a roster puts other students together."""

import pytest

from competition.courses.pages.forms.roster import ApplyForm
from tests.calls import Calls
from tests.courses.classes import class_list, preview, rows
from tests.courses.terms import Term, join
from tests.grading.grades import RANK, REPORT, hand_in, mark, save
from tests.world import upload


@pytest.fixture
def term(db, noon):
    term = Term()
    term.contest = term.add("contest", hand_in_files="report.pdf")
    term.upload(1, 2, 3, 4, teams="ABCD")
    term.enrol()
    join(term.contest, 1, 2, 3, 4)
    save(term.contest, RANK, REPORT)
    return term


def test_the_preview_begins_with_those_whose_work_changes(term):
    for n in (1, 2, 3, 4):
        term.contest.submit(f"student{n}", public_wrong=n)
    for n in (3, 4):
        hand_in(term.contest, f"student{n}", f"Report {n}")

    losses = preview(term.contest, class_list(1, 2, 3, 4, teams="ABCC")).losses

    assert [loss.name for loss in losses] == ["student3", "student4", "student2"]
    assert losses[-1].changes == ["in contest, points: 8 → 7"]
    assert sum("in contest" in text for text in losses[0].changes) == 1
    assert "report.pdf: another version counts" in losses[0].changes


def test_the_preview_says_where_an_unticked_setting_stays_on(term):
    term.add("free")
    term.course.competitions.filter(slug="free").update(teams_fixed=False)
    plan = preview(term.contest, class_list(1, 2, 3, 4, teams="ABCD"))

    field = ApplyForm(term.course, plan)["teams_fixed"]

    assert not field.value()
    assert field.help_text.endswith("Unticked, it stays on in “contest”.")


def test_the_sheet_shows_the_marks_of_a_team_whose_students_differ(term):
    mark(term.contest, "student3", 9)
    mark(term.contest, "student4", 6.5)
    term.upload(1, 2, 3, 4, teams="ABCC", allow_losses=True)

    sheet = Calls("organizer").get("marks.csv")

    differing = [row["marks that differ"] for row in rows(sheet)]
    assert differing == ["", "", "Report – student3: 9; student4: 6.5"]
    answer = Calls("organizer").form("marks.csv", file=upload(sheet.decode()), dry_run=True)
    assert (answer["changes"], answer["notes"]) == ([], [])
