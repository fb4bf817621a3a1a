import io
import json

import openpyxl
import pytest

from tests.calls import Calls
from tests.courses.classes import class_list, rows, unzipped
from tests.world import upload


@pytest.fixture
def organizer(contest):
    return Calls("organizer")


def send(organizer, text, **fields):
    return organizer.form("roster/", file=upload(text), **fields)


def test_a_roster_is_previewed_applied_and_listed(contest, organizer):
    tried = send(organizer, class_list(1, 2), dry_run="true")
    assert (tried["applied"], tried["summary"]) == (False, "2 students: 2 added.")
    assert organizer.get("roster/")["results"] == []

    assert send(organizer, class_list(1, 2))["applied"]
    later = send(organizer, class_list(1, teams="A"), teams_fixed="false")

    assert later["changed"][0]["changes"] == ["team: none → A"]
    assert later["dropped"][0]["student_id"] == "002"
    assert (contest.competition.roster_only, contest.competition.teams_fixed) == (True, False)
    assert [s["status"] for s in organizer.get("roster/")["results"]] == ["not joined", "dropped"]


def test_refusals_name_their_field(organizer):
    assert "lines 2 and 3" in send(organizer, class_list(1, 1), expect=400)["fields"]["file"][0]
    send(organizer, class_list(*range(1, 9)))

    assert "allow_drops" in send(organizer, class_list(1), expect=409)["fields"]
    assert send(organizer, class_list(1), allow_drops="true")["drops_most"]
    organizer.post("invitations/mail/", expect=409)


def test_a_term_by_the_api_alone(contest, organizer):
    early, student = contest.join("early").user, Calls("student1")
    send(organizer, class_list(1, 2))
    first, second, _ = organizer.get("roster/")["results"]
    link = organizer.post(f"roster/{first['entry_id']}/reissue/")["link"]
    assert rows(organizer.get("invitations.csv"))[0]["link"] == link
    student.post("/roster/accept/", {"token": link.split("/")[-2], "team_name": "Mine"})
    organizer.post(f"roster/{second['entry_id']}/match/", {"user_id": early.pk}, expect=204)
    contest.submit("student1", private_wrong=10)

    scheme = {"kind": "linear", "points": 10, "zero_score": 0.5, "full_score": 1}
    tried = organizer.send("PUT", "grading/", {**scheme, "dry_run": True})
    assert (tried["board"], [s["points"] for s in tried["results"]]) == ("public", [10, 0])
    assert organizer.get("grading/")["scheme"] is None
    organizer.send("PUT", "grading/", scheme)
    organizer.get("gradebook-canvas.csv", expect=409)
    contest.reveal()

    assert organizer.get("grading/")["provisional"] is None
    assert [row["points"] for row in rows(organizer.get("gradebook.csv"))] == ["5", "0"]
    for name in ("gradebook-canvas.csv", "gradebook-moodle.csv"):
        assert rows(organizer.get(name))[-2]["Shakeup contest"] == "5"
    assert openpyxl.load_workbook(io.BytesIO(organizer.get("gradebook.xlsx"))).active.max_row == 3
    assert len(unzipped([organizer.get("submissions.zip")])) == 3
    own = json.loads(unzipped([student.get("/account/export.zip")])["account.json"])
    assert own["submissions"][0]["private_score"] == 0.75


def test_students_get_none_of_it(contest):
    contest.join("student1")
    student = Calls("student1")

    for path in ("roster/", "invitations.csv", "grading/", "gradebook.csv", "submissions.zip"):
        student.get(path, expect=403)
    send(student, class_list(1), expect=403)
