import io
from datetime import UTC, datetime

import pandas as pd
import pytest

from competition.infra import files
from competition.models import Competition, Upload
from tests import world
from tests.calls import Calls

pytestmark = pytest.mark.usefixtures("db", "noon")


@pytest.fixture
def organizer():
    return Calls("organizer", organizer=True)


def create(organizer, *, expect=201, **fields):
    usual = {
        "slug": "contest",
        "title": "A contest",
        "data": world.upload(world.table()),
        "target": "label",
        "metric": "accuracy",
        "closes_at": "2031-07-01T18:00",
    }
    return organizer.form("/competitions/", expect=expect, **{**usual, **fields})


def test_a_table_goes_from_upload_to_reveal(organizer):
    assert create(organizer, hold_reveal="true")["state"] == "preparing"
    world.work()
    assert organizer.get("")["state"] == "draft"
    code = organizer.post("launch/")["join_code"]
    student = Calls("student1")
    assert student.post("join/", {"code": code, "team_name": "Ones"})["team"] == "Ones"
    sent = student.submit(student.get("files/sample_submission.csv"))
    world.work()
    assert organizer.post("close/")["state"] == "closed"
    student.get("leaderboard/private/", expect=403)
    organizer.get("files/solution.csv", expect=403)

    assert not organizer.post("reveal/")["hold_reveal"]
    with world.later(seconds=5):
        world.work()

    key = pd.read_csv(io.BytesIO(organizer.get("files/solution.csv")))
    sample = pd.read_csv(io.BytesIO(student.get("files/sample_submission.csv")))
    right = key.merge(sample, on="id").query("Usage == 'Private'").eval("label_x == label_y").mean()
    assert student.get(f"/submissions/{sent['id']}/")["private_score"] == pytest.approx(right)
    assert student.get("leaderboard/private/")["results"][0]["score"] == pytest.approx(right)
    student.get("files/solution.csv", expect=403)


def test_a_time_without_an_offset_is_in_the_competitions_zone(organizer):
    assert create(organizer, time_zone="Europe/Paris")["closes_at"] == "2031-07-01T18:00:00+02:00"
    assert Competition.objects.get().closes_at == datetime(2031, 7, 1, 16, tzinfo=UTC)

    changed = organizer.send("PATCH", "", {"closes_at": "2031-12-01 18:00"})
    assert changed["closes_at"] == "2031-12-01T18:00:00+01:00"

    organizer.send("PATCH", "", {"closes_at": "2031-12-01T18:00", "time_zone": "Asia/Tokyo"})
    assert Competition.objects.get().closes_at == datetime(2031, 12, 1, 9, tzinfo=UTC)


@pytest.mark.parametrize("moment", ["2031-07-01", "2031-03-30T02:30", "2031-10-26T02:30"])
def test_a_time_that_could_mean_two_things_is_refused(organizer, moment):
    refusal = create(organizer, closes_at=moment, time_zone="Europe/Paris", expect=400)
    assert list(refusal["fields"]) == ["closes_at"]


def test_switches_left_out_of_a_form_stay_as_they_are(organizer):
    create(organizer, ladder="true", is_public="1")
    changed = organizer.client.patch(
        organizer.url(""), "title=New", content_type="application/x-www-form-urlencoded"
    ).json()
    assert (changed["title"], changed["ladder"], changed["is_public"]) == ("New", True, True)


def test_every_choice_of_the_plan_arrives_and_survives_a_new_split(organizer):
    create(
        organizer,
        metric="fbeta",
        beta="2",
        positive="0",
        id_column="row",
        keep_ids="true",
        shares="50/20/30",
        method="time",
        by="x",
        drop="amount",
        folds="3",
    )
    world.work()
    assert [part["rows"] for part in organizer.get("split/")["report"]["parts"]] == [100, 40, 60]
    assert organizer.get("")["task"]["params"] == {"positive": "0", "beta": 2}

    plan = organizer.post("split/", {"shares": [40, 30, 30]}, expect=202)["plan"]
    world.work()

    assert (plan["by"], plan["folds"], plan["keep_ids"]) == ("x", 3, True)
    header, *rows = organizer.get("files/train.csv").splitlines()
    assert (header, len(rows)) == (b"row,x,label", 80)


def test_several_targets(organizer):
    create(organizer, target=["x", "amount"], metric="rmse")
    world.work()
    assert organizer.get("")["task"]["columns"] == ["x", "amount"]


def test_a_ready_split_and_attachments(organizer):
    table = world.table().assign(Usage=["Public", "Private"] * 100)
    create(
        organizer,
        data=world.upload(table[["row", "label", "Usage"]]),
        ready="true",
        id_column="row",
        files=[world.upload(table[["row", "x"]], "test.csv")],
    )
    world.work()
    assert organizer.post("launch/", {"accept": ["order_leak"]})["state"] == "open"

    organizer.form("attachments/", files=world.upload("Read me", "Notes 1.txt"), expect=201)
    world.work()
    assert organizer.get("files/Notes-1.txt") == b"Read me"
    organizer.send("DELETE", "attachments/Notes-1.txt", expect=204)
    assert "Notes-1.txt" not in [file["name"] for file in organizer.get("files/")["results"]]


def test_a_table_that_cannot_be_split_says_why(organizer):
    create(organizer, target="grade")
    world.work()
    shown = organizer.get("")
    assert shown["state"] == "invalid"
    assert "grade" in shown["problems"][0]


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"daily_limt": 3}, "daily_limt: There is no such field"),
        ({"metric": "luck"}, "no metric “luck”"),
        ({"shares": "60/30/30"}, "120%"),
        ({"closes_at": "2030-01-01T00:00Z"}, "future"),
        ({"time_zone": "Paris"}, "Europe/Paris"),
        ({"data": "table.csv"}, "put @ before"),
    ],
)
def test_a_refused_creation_leaves_no_labels_behind(organizer, fields, said):
    before = set(files.walk(files.inbox(), ""))
    assert said in create(organizer, expect=400, **fields)["detail"]
    assert not Upload.objects.exists()
    assert set(files.walk(files.inbox(), "")) == before


@pytest.mark.parametrize(
    "value", ["\0", "9" * 400, "nan", "0001-01-01T00:00", "9999-12-31T23:59"], ids=range(5)
)
def test_an_awkward_value_does_not_break_a_creation(organizer, value):
    settings = ("slug", "title", "opens_at", "closes_at", "team_deadline", "daily_limit")
    for name in (*settings, "max_finals", "time_zone", "shares", "folds", "beta", "by"):
        fields = {"time_zone": "America/Chicago", "metric": "fbeta", name: value}
        is_a_name = (name, value) == ("slug", "nan") or (name == "title" and 1 < len(value) < 120)
        if not is_a_name:
            assert create(organizer, expect=400, **fields)["detail"]


def test_only_organizers_create():
    create(Calls("student1"), expect=403)


def test_participants_and_visitors_see_no_code_plan_or_members():
    contest = world.Contest(is_public=True)
    contest.join("student1")
    for person in (Calls("student1"), Calls("visitor")):
        assert "join_code" not in person.get("")
        assert "join_code" not in person.get("/competitions/")["results"][0]
        for path in ("split/", "teams/", "log/", "staff/"):
            person.get(path, expect=403)


def test_an_old_join_code_stops_working(contest, organizer):
    old = contest.competition.join_code
    new = organizer.post("join-code/")["join_code"]
    student = Calls("student1")
    student.get("", expect=404)
    student.form("join/", code=old, expect=403)
    assert student.form("join/", code=new)["role"] == "participant"


def test_announcements(contest, organizer):
    contest.join("student1")
    student = Calls("student1")
    student.post("announcements/", {"text": "Hi"}, expect=403)
    posted = organizer.post("announcements/", {"text": "Hello"}, expect=201)
    assert student.get("announcements/")["results"] == [posted]
    organizer.send("DELETE", f"announcements/{posted['id']}/", expect=204)
    assert student.get("announcements/")["count"] == 0


def test_copy_and_delete(contest, organizer):
    contest.reveal()
    next_term = {"slug": "again", "title": "Again", "closes_at": "2031-12-01T12:00"}
    assert organizer.post("copy/", next_term, expect=201)["state"] == "preparing"
    world.work()
    organizer.send("DELETE", "?confirm=other", expect=400)
    organizer.send("DELETE", "?confirm=contest", expect=204)
    left = organizer.get("/competitions/")["results"]
    assert [(found["slug"], found["state"]) for found in left] == [("again", "draft")]


def test_metrics_are_listed_with_their_direction(organizer):
    found = {m["name"]: m["higher_is_better"] for m in organizer.get("/metrics/")["results"]}
    assert (found["roc_auc"], found["rmse"]) == (True, False)
