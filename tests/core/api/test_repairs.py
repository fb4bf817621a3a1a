from tests import world
from tests.calls import Calls

WHY = {"reason": "Agreed"}


def test_repairs_reach_the_team_and_the_log(contest):
    contest.join("student1")
    organizer, student = Calls("organizer"), Calls("student1")
    (team,) = organizer.get("teams/")["results"]
    at = f"teams/{team['id']}"
    assert team["members"][0]["username"] == "student1"
    student.post(f"{at}/grant/", {"attempts": 2, **WHY}, expect=403)
    organizer.post(f"{at}/grant/", {"attempts": 2}, expect=400)

    organizer.post(f"{at}/grant/", {"attempts": 2, **WHY})
    organizer.post(f"{at}/extend/", {"until": "2031-05-01T12:00", **WHY})
    assert organizer.post(f"{at}/rename/", {"team_name": "Polite", **WHY})["name"] == "Polite"
    assert organizer.post(f"{at}/disqualify/", WHY)["disqualified"]
    assert not organizer.post(f"{at}/reinstate/", WHY)["disqualified"]

    attempts = student.get("attempts/")
    assert (attempts["left"], attempts["deadline"]) == (7, "2031-05-01T12:00:00Z")
    assert [event["reason"] for event in organizer.get("log/")["results"]].count("Agreed") == 5
    assert organizer.post(f"{at}/extend/", {"until": None, **WHY})["extended_until"] is None


def test_a_rescore_by_another_metric_or_corrected_labels(contest):
    contest.join("student1")
    corrected = contest.predictions(public_wrong=4)
    contest.submit("student1", corrected)
    organizer = Calls("organizer")
    organizer.get("rescore/", expect=404)

    started = organizer.form("rescore/", labels=world.upload(corrected), expect=202, **WHY)
    assert (started["status"], contest.board()[0][2]) == ("queued", 0.9)
    world.work()
    assert (organizer.get("rescore/")["status"], contest.board()[0][2]) == ("done", 1)

    organizer.post("rescore/", {"metric": "fbeta", "beta": 3, **WHY}, expect=202)
    world.work()
    organizer.post("rescore/", WHY, expect=202)
    world.work()
    assert organizer.get("")["task"]["params"]["beta"] == 3
