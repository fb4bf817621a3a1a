import random
from io import BytesIO

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from competition.courses.actions import staff
from competition.grading.actions import scheme_edits
from competition.grading.actions.marks import enter, set_mark
from competition.grading.actions.overrides import override
from competition.grading.reads import gradebook
from competition.grading.rules.marks import COMMENT_LENGTH, CommonMark, MarkEdit
from competition.grading.rules.schemes import Kind, Scheme, SchemePart
from competition.http import repeated_forms
from competition.models import Role, SentForm
from tests.calls import Calls
from tests.courses.classes import apply, class_list, enrol, rows
from tests.tabs import Tab, values
from tests.world import Contest, api, browser, person, upload, work

PAGE, SHEET = "/c/contest/manage/hand-ins/", "/api/v1/competitions/contest/marks.csv"


@pytest.fixture
def marked(contest):
    """It asks for no file."""
    scheme_edits.save_scheme(contest.staff, Scheme.single(Kind.MARKED, points=10, name="Report"))
    contest.join("ann", "bob")
    return contest


def marks(contest):
    given = {
        s.student.name: s.work.marks.values() for s in gradebook.for_staff(contest.staff).grades
    }
    return {name: (mark.points, mark.comment) for name, own in given.items() for mark in own}


def overrides(contest):
    return [grade.points for grade in gradebook.for_staff(contest.staff).grades if grade.override]


def give(contest, who, points, comment=""):
    team = contest.seat(who).team.pk
    set_mark(contest.staff, team, part="Report", points=points, comment=comment)


def own_page(contest, who):
    address = f"/c/contest/manage/gradebook/students/user-{person(who).pk}/"
    return Tab(browser(contest.staff.user), address)


def press(tab, having, **typed):
    """Return the page, if it is shown again."""
    answer = tab.send(having, **typed)
    if answer.status_code != 200:
        return ""
    tab.page = BeautifulSoup(answer.text, "html.parser")
    return answer.text


def type_in(tab, **points):
    inputs = dict(zip(("ann", "bob"), tab.page.select("[name^=points-]"), strict=True))
    typed = {inputs[who]["name"]: text for who, text in points.items()}
    answer = tab.send(inputs["ann"]["name"], **typed)
    if answer.status_code == 200:
        tab.page = BeautifulSoup(answer.text, "html.parser")
    return answer


def post(contest, content, **options):
    return api(contest.staff.user).post(SHEET, {"file": upload(content), **options})


def test_an_old_tab_or_an_empty_input_erases_no_mark(marked):
    give(marked, "ann", 1, "Old")
    client = browser(marked.staff.user)
    old, clashing = Tab(client, PAGE), Tab(client, PAGE)
    give(marked, "ann", 5, "New")

    type_in(old, bob="7,5")
    type_in(Tab(client, PAGE), bob="")
    assert marks(marked) == {"ann": (5, "New"), "bob": (7.5, "")}

    assert "which is: 7.5" in type_in(clashing, bob="\uff13").text
    type_in(clashing)
    assert marks(marked) == {"ann": (5, "New"), "bob": (3, "")}

    type_in(Tab(client, PAGE), ann="Remove")
    assert marks(marked) == {"bob": (3, "")}


def test_a_sheet_is_previewed_and_changes_only_what_was_typed(marked):
    give(marked, "ann", 1, "- thin")
    client = browser(marked.staff.user)
    sheet = pd.DataFrame(rows(client.get("/c/contest/manage/marks.csv").content))
    assert post(marked, sheet).json()["changes"] == []
    give(marked, "ann", 2, "Better")
    sheet.loc[1, ["Report points", "Report comment"]] = ["8.25", "Très bien"]

    tab = Tab(client, "/c/contest/manage/marks/")
    shown = BeautifulSoup(tab.send("file", form="sheet", file=upload(sheet)).text, "html.parser")
    assert "bob" not in marks(marked)
    confirmed = values(shown.find(attrs={"name": "changes"}).find_parent("form"))
    client.post(tab.address, {**confirmed, "form": "apply"})
    assert marks(marked) == {"ann": (2, "Better"), "bob": (8.25, "Très bien")}

    sheet.loc[0, "Report points"] = "4"
    assert post(marked, sheet).status_code == 409
    post(marked, sheet, overwrite=True)
    assert marks(marked)["ann"] == (4, "Better")

    give(marked, "bob", 9)
    again = client.post(tab.address, {**confirmed, "form": "apply", "csrfmiddlewaretoken": "new"})
    assert "changed this mark meanwhile" in again.text


def previewed(contest, sheet):
    tab = Tab(browser(contest.staff.user), "/c/contest/manage/marks/")
    press(tab, "file", form="sheet", file=upload(sheet))
    return tab


def test_a_sheet_that_is_larger_than_a_form_may_be_is_saved(marked, settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 1000
    comment = "".join(random.Random(0).choices("абвгдежзиклмнопрстуф", k=COMMENT_LENGTH))
    sheet = f"team,Report points,Report comment\nann,1,{comment}\nbob,2,{comment}\n"

    previewed(marked, sheet).send("changes", form="apply")

    assert marks(marked) == {"ann": (1, comment), "bob": (2, comment)}


def test_an_expired_preview_saves_nothing_and_says_so(marked):
    tab = previewed(marked, "team,Report points\nann,1\n")
    SentForm.objects.update(at=timezone.now() - repeated_forms.LIFETIME)

    assert "Upload the sheet again" in tab.send("changes", form="apply").text
    assert marks(marked) == {}


TEXTS = (
    *("'=quoted", "''+2", "' - a", "=1+1", "- thin", "@ann", "'plain'", '"a", b;\tc\nd', "007"),
    *("NA", "<r>a & b</r>", "a\rb", "bell\x07", "_x0041_", "TRUE", "1,50"),
)


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_an_untouched_sheet_changes_no_text(marked, kind):
    client = browser(marked.staff.user)
    for text in TEXTS:
        give(marked, "ann", 1, text)
        sheet = client.get(f"/c/contest/manage/marks.{kind}").content
        assert post(marked, sheet).json()["changes"] == [], text
        give(marked, "ann", 1, "Newer")
        assert post(marked, sheet).json()["changes"] == [], text


def test_accents_that_were_saved_apart_from_their_letters_are_no_edit(marked):
    give(marked, "ann", 1, "Très bien")

    sent = post(marked, "team,Report points,Report comment\nann,1,Tre\u0300s bien\n")

    assert sent.json()["changes"] == []


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
@pytest.mark.parametrize("saved_as", ["to_csv", "to_excel"])
def test_an_edited_comment_keeps_its_own_apostrophe_and_gains_none(contest, kind, saved_as):
    part = SchemePart(Kind.MARKED, points=10, name="'=Report")
    scheme_edits.save_scheme(contest.staff, Scheme((part,)))
    for who, text in (("ann", "'=quoted"), ("bob", "- thin")):
        team = contest.join(who).team.pk
        set_mark(contest.staff, team, part=part.name, points=1, comment=text)
    given = BytesIO(browser(contest.staff.user).get(f"/c/contest/manage/marks.{kind}").content)
    sheet, saved = (pd.read_csv if kind == "csv" else pd.read_excel)(given), BytesIO()

    sheet[sheet.columns[-2]] += " too"
    getattr(sheet, saved_as)(saved, index=False)
    post(contest, saved.getvalue())

    assert marks(contest) == {"ann": (1, "'=quoted too"), "bob": (1, "- thin too")}


def test_a_sheet_with_a_fault_names_its_line_and_saves_nothing(marked):
    ann = marked.seat("ann").team.pk
    for line, words in (
        (";bob;11;", "not a number from 0 to 10"),
        (";bob;7,125;", "two decimals"),
        (";bob;;Nice", "needs a mark"),
        (";eve;1;", "no team “eve”"),
        (";ann;2;", "another mark"),
        (f"{ann};bob;1;", "and not “bob”"),
    ):
        text = f"team_id;Team;Report points;Report comment\n;ann;1;\n{line}\n"
        told = post(marked, text).json()["detail"]
        assert told.startswith("Line 3")
        assert words in told
    assert marks(marked) == {}


def test_after_the_reveal_an_assistant_marks_but_changes_nobody_elses_mark(marked):
    link = staff.invite(marked.staff, Role.ASSISTANT)
    staff.accept(person("helper"), link.token, now=timezone.now())
    give(marked, "bob", 5)
    marked.reveal()
    tab = Tab(browser(person("helper")), PAGE)

    assert "only an organizer" in type_in(tab, ann="6", bob="9").text
    assert marks(marked) == {"bob": (5, "")}
    type_in(tab, bob="5")

    assert marks(marked) == {"ann": (6, ""), "bob": (5, "")}


def test_a_students_old_page_shows_a_newer_mark_before_it_replaces_it(marked):
    give(marked, "ann", 1)
    commenting, marking = own_page(marked, "ann"), own_page(marked, "ann")
    give(marked, "ann", 5)

    press(commenting, "comment", comment="Neat")
    assert "5 points" in press(marking, "comment", points="3")
    assert marks(marked) == {"ann": (5, "Neat")}

    press(marking, "comment")
    assert marks(marked) == {"ann": (3, "Neat")}


def test_a_students_old_page_marks_no_team_that_they_have_joined_since(db):
    contest = Contest(max_team_size=2)
    scheme_edits.save_scheme(contest.staff, Scheme.single(Kind.MARKED, points=10, name="Report"))
    contest.join("ann", "bob")
    old = own_page(contest, "bob")
    contest.merge("ann", "bob")

    assert "for the team “ann”" in press(old, "comment", points="3")
    assert marks(contest) == {}


@pytest.mark.parametrize(("typed", "then"), [({"points": "3"}, [3]), ({"undo": ""}, [])])
def test_an_old_page_shows_a_newer_override_before_it_replaces_it(marked, typed, then):
    key = f"user-{person('ann').pk}"
    override(marked.staff, key, points=1, reason="First")
    old = own_page(marked, "ann")
    override(marked.staff, key, points=7, reason="Appeal")

    assert "7 points, set by organizer" in press(old, "reason", reason="Ill", **typed)
    assert overrides(marked) == [7]

    press(old, "reason", **typed)
    assert overrides(marked) == then


def test_an_override_above_the_points_possible_is_asked_about(marked):
    tab = own_page(marked, "ann")

    assert "700 is more than the 10 points possible" in press(
        tab, "allow_above", points=700, reason="A"
    )
    assert "70 is more" in press(tab, "allow_above", points=70)
    assert overrides(marked) == []
    press(tab, "allow_above")
    assert overrides(marked) == [70]

    def send(**body):
        body |= {"user_id": person("ann").pk, "reason": "Bonus"}
        return api(marked.staff.user).post("/api/v1/competitions/contest/grading/overrides/", body)

    assert list(send(points=10.01).json()["fields"]) == ["allow_above"]
    assert send(points=10).status_code == send(points=12, allow_above=True).status_code == 204
    assert overrides(marked) == [12]


def test_four_marks_take_as_many_statements_as_two(marked):
    marked.join("cy", "dee")
    teams = list(marked.competition.teams.filter(is_staff=False))
    marked.reveal()
    seat = marked.staff

    def statements(some, points):
        changes = [
            MarkEdit(team.pk, team.name, "Report", None, CommonMark(points)) for team in some
        ]
        work()
        with CaptureQueriesContext(connection) as queries:
            assert enter(seat, changes) == len(some)
        return len(queries)

    statements(teams, 1)
    assert statements(teams[:2], 2) == statements(teams, 4)
    assert set(marks(marked).values()) == {(4, "")}
    work()
    assert marked.competition.points_changes.count() == 2 + 4
    assert marked.competition.events.filter(text__contains="“Report” from 1 to 4").count() == 2


@pytest.fixture
def moved(db):
    """Ann and Bob have brought 3 and 9 into the team of Cy, who has no mark."""
    contest = Contest(max_team_size=3)
    scheme_edits.save_scheme(contest.staff, Scheme.single(Kind.MARKED, points=10, name="Report"))
    contest.join("ann", "bob", "cy")
    for name, points in (("ann", 3), ("bob", 9)):
        give(contest, name, points)
        contest.merge("cy", name)
    return contest


def points(contest):
    return {
        grade.student.username: grade.points for grade in gradebook.for_staff(contest.staff).grades
    }


DIFFERING = "ann: 3; bob: 9; cy: none"


def test_mixed_marks_are_shown_and_stay_until_the_team_is_given_one(moved):
    tab = Tab(browser(moved.staff.user), PAGE)
    (field,) = tab.page.select("[name^=points-]")
    assert DIFFERING in tab.page.text
    assert DIFFERING in own_page(moved, "bob").page.text

    tab.send(field["name"])
    assert points(moved) == {"ann": 3, "bob": 9, "cy": 0}
    Tab(tab.client, PAGE).send(field["name"], **{field["name"]: "6"})
    assert points(moved) == {"ann": 6, "bob": 6, "cy": 6}


def test_a_sheet_leaves_mixed_marks_alone_unless_it_gives_one(moved):
    sheet = pd.DataFrame(rows(api(moved.staff.user).get(SHEET).content))
    assert list(sheet["Report points"]) == [""]
    assert post(moved, sheet).json()["changes"] == []

    sheet["Report comment"] = "Clear"
    post(moved, sheet)
    assert marks(moved) == {"ann": (3, "Clear"), "bob": (9, "Clear"), "cy": (None, "Clear")}

    sheet = pd.DataFrame(rows(api(moved.staff.user).get(SHEET).content))
    sheet["Report points"] = "6"
    tab = previewed(moved, sheet)
    assert DIFFERING in tab.page.text
    tab.send("changes", form="apply")
    assert set(marks(moved).values()) == {(6, "Clear")}


def test_a_call_changes_only_the_fields_that_it_gives(marked):
    calls, team = Calls("organizer"), marked.seat("ann").team.pk

    def send(expect=204, **fields):
        calls.post("grading/marks/", {"team_id": team, "part": "Report", **fields}, expect=expect)
        return marks(marked).get("ann")

    assert send(400) is send(400, comment="Too soon") is None
    assert send(points=7, comment="Godo") == (7, "Godo")
    assert send(comment="Good") == (7, "Good")
    assert send(points=8) == (8, "Good")
    assert send(comment="") == (8, "")
    send(comment="Good")
    assert send(points=None) is None


def test_after_the_reveal_an_assistant_replaces_no_mixed_marks_that_somebody_else_gave(moved):
    staff.appoint(person("helper"), moved.competition.course, Role.ASSISTANT)
    moved.reveal()
    page = Tab(browser(person("helper")), own_page(moved, "bob").address)

    assert "only an organizer" in press(page, "comment", points="2")
    assert points(moved)["bob"] == 9


def test_a_students_own_mark_does_not_pass_for_the_teams(moved):
    press(own_page(moved, "bob"), "comment")

    assert points(moved) == {"ann": 3, "bob": 9, "cy": 0}


def test_a_mark_for_a_part_that_has_gone_is_refused_aloud(marked):
    old = own_page(marked, "ann")
    scheme_edits.save_scheme(marked.staff, Scheme.single(Kind.MARKED, points=10, name="Essay"))

    assert "Nothing is saved" in old.send("comment", points="3").text
    assert marks(marked) == {}


def test_marks_from_before_a_regrouping_reach_no_other_students_unseen(contest):
    apply(contest, class_list(1, 2, teams="AB"))
    enrol(contest, 1, 2)
    scheme_edits.save_scheme(contest.staff, Scheme.single(Kind.MARKED, points=10, name="Report"))
    client = browser(contest.staff.user)
    page, tab = Tab(client, PAGE), Tab(client, "/c/contest/manage/marks/")
    sheet = pd.DataFrame(rows(client.get("/c/contest/manage/marks.csv").content))
    sheet["Report points"] = ["9", "4"]
    shown = BeautifulSoup(tab.send("file", form="sheet", file=upload(sheet)).text, "html.parser")
    confirmed = values(shown.find(attrs={"name": "changes"}).find_parent("form"))

    apply(contest, class_list(1, 2, teams="BA"))

    assert post(contest, sheet).status_code == 409
    client.post(tab.address, {**confirmed, "form": "apply"})
    answer = type_in(page, ann="9")
    assert marks(contest) == {}
    assert "Save again to mark student2" in answer.text
    type_in(page)
    assert marks(contest) == {"student2": (9, "")}
