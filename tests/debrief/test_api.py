import pytest

from competition.debrief.jobs import charts
from tests.calls import Calls
from tests.world import work

pytestmark = pytest.mark.django_db


def test_the_debrief_is_sealed_then_awaited_then_read(contest, monkeypatch):
    monkeypatch.setattr(charts, "images", lambda lesson, facts: [])
    own = f"debrief/teams/{contest.join('rival', 'student').team.pk}/"
    for name in ("rival", "student"):
        contest.submit(name, public_wrong=2, private_wrong=8, validation_score=0.7)
    student, rival, staff = Calls("student"), Calls("rival"), Calls("organizer")
    for path in ("debrief/", "debrief/files/scores.csv", own, "similar/"):
        staff.get(path, expect=403)

    contest.reveal()

    assert student.get("debrief/") == {
        "state": "waiting",
        "progress": 0.6,
        "teams": None,
        "submissions": None,
        "charts": [],
    }
    staff.get("similar/", expect=409)
    staff.post("debrief/retry/", expect=409)

    work(skip=())

    debrief = student.get("debrief/")
    assert (debrief["state"], debrief["teams"], len(debrief["charts"])) == ("ready", 2, 5)
    assert b"student,1,0.95,0.8,0.15" in student.get("debrief/files/effort.csv")
    look = student.get(own)
    (entry,) = look["submissions"]
    assert (look["cost"], look["result"]["rank"]) == (0, 1)
    assert [entry[f"{kind}_score"] for kind in ("validation", "public", "private")] == [
        0.7,
        0.95,
        0.8,
    ]
    rival.get(own, expect=404)
    student.get("similar/", expect=403)
    (pair,) = staff.get("similar/")["results"]
    assert (pair["kind"], {t["name"] for t in pair["teams"]}) == ("identical", {"rival", "student"})
