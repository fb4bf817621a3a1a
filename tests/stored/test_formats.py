"""What a released version stored opens whole in this one."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
import requests

from tests.live import Caller, Server, post_form, wait_for
from tests.lti.platform import Platform, member
from tests.stored.answers import differences
from tests.stored.make import PASSWORD, PLATFORM, move_platform

pytestmark = [pytest.mark.processes, pytest.mark.xdist_group("stored")]
FOLDERS = sorted(Path(__file__).parent.glob("*.tar.xz"))
assert FOLDERS


def signs_in(url):
    with requests.Session() as session:
        post_form(session, f"{url}/accounts/login/", login="organizer", password=PASSWORD)
        return session.get(f"{url}/account/", allow_redirects=False).status_code == 200


@pytest.fixture(scope="module", params=FOLDERS, ids=lambda path: path.name)
def upgraded(request, tmp_path_factory):
    """A server on a released folder. What it first answers is asked before any test changes it."""
    folder = tmp_path_factory.mktemp("stored")
    shutil.unpack_archive(request.param, folder / "data")
    manifest = json.loads((folder / "data/manifest.json").read_text())
    with Platform() as platform:
        if columns := manifest.get("columns"):
            move_platform(folder / "data/shakeup.sqlite3", PLATFORM, platform.url)
            platform.items = json.loads(json.dumps(columns).replace(PLATFORM, platform.url))
        server = Server(folder)
        platform.tool = server.url
        platform.members = [member(number) for number in (21, 22, 23)]
        with server:
            organizer = Caller(server.url, "organizer", manifest["token"])
            first = {call: organizer.get(f"competitions/{call}") for call in manifest["answers"]}
            yield SimpleNamespace(
                url=server.url, organizer=organizer, platform=platform, first=first, then=manifest
            )


def test_it_answers_as_it_did(upgraded):
    for call, then in upgraded.then["answers"].items():
        assert differences(call, then, upgraded.first[call]) == []
    assert signs_in(upgraded.url)
    chart = "competitions/done/debrief/files/shake-up.svg"
    wait_for(
        lambda: "1st · " in upgraded.organizer.call("GET", chart).content.decode(), "the debrief"
    )
    if upgraded.organizer.get("competitions/done/attempts/")["blocked"] is None:  # It has no copy.
        assert len(upgraded.organizer.download("done", "solution.csv")) == 80


@pytest.mark.parametrize("upgraded", FOLDERS[1:], indirect=True, ids=lambda path: path.name)
def test_a_stored_copy_closes_practice_on_its_original_and_seals_the_solution(upgraded):
    organizer = upgraded.organizer
    assert "(copied)" in organizer.get("competitions/done/attempts/")["blocked"]

    organizer.call("DELETE", "competitions/copied/?confirm=copied")

    assert organizer.get("competitions/done/attempts/")["blocked"] is None
    assert len(organizer.download("done", "solution.csv")) == 80


@pytest.mark.parametrize("upgraded", FOLDERS[1:], indirect=True, ids=lambda path: path.name)
def test_stored_programs_get_no_list_of_packages_in_place_of_their_python(upgraded):
    lists = [upgraded.organizer.get(f"competitions/{s}/")["packages"] for s in ("programs", "done")]
    assert lists == ["", "scipy, scikit-learn, pillow, matplotlib"]


@pytest.mark.parametrize("upgraded", FOLDERS[1:], indirect=True, ids=lambda path: path.name)
def test_a_file_that_was_refused_as_unreadable_is_held_and_can_be_released(upgraded):
    organizer, attachments = upgraded.organizer, "competitions/running/attachments/"
    wait_for(lambda: organizer.get(attachments)["results"][-1]["status"] == "held", "its check")

    organizer.post(f"{attachments}vocabulary.npy/release/", data={"reason": "Only words"})

    assert len(organizer.call("GET", "competitions/running/files/vocabulary.npy").content) == 285


def test_a_copy_keeps_its_train_rows(upgraded):
    organizer = upgraded.organizer
    next_term = {"slug": "next", "title": "Next", "closes_at": "2199-01-01T00:00Z"}
    organizer.post("competitions/done/copy/", data=next_term)

    assert organizer.wait_for_state("next", "draft", "invalid")["problems"] == []
    trains = [set(organizer.download(slug, "train.csv").row) for slug in ("done", "next")]
    assert trains[0] == trains[1]


def test_running_competitions_end_as_they_would_have(upgraded):
    organizer, then = upgraded.organizer, upgraded.then
    slugs = ["running", *then.get("going_on", [])]
    if not shutil.which("bwrap") and "programs" in slugs:
        pytest.skip("needs bubblewrap")
    assert organizer.outcome(then["waiting"])["public_score"] == 0.95
    for slug in slugs:
        organizer.post(f"competitions/{slug}/close/")
    for slug in slugs:
        organizer.wait_for_state(slug, "revealed")

    (row,) = organizer.get("competitions/running/leaderboard/private/")["results"]
    assert (row["team"], row["score"]) == ("student1", 0.9)
    for call, answer in then.get("revealed", {}).items():
        now = organizer.get(f"competitions/{call}")
        assert differences(call, answer["results"], now["results"]) == []


@pytest.mark.parametrize("upgraded", FOLDERS[1:], indirect=True, ids=lambda path: path.name)
def test_points_still_reach_the_linked_column(upgraded):
    students = upgraded.organizer.get("competitions/linked/grading/")["results"]
    for who, sent in {"s21": 10, "s22": 4, "s23": 0}.items():
        upgraded.platform.edit("linked", who, sent)
    override = {"entry_id": students[1]["entry_id"], "points": 7, "reason": "An appeal"}
    upgraded.organizer.post("competitions/linked/grading/overrides/", data=override)

    wait_for(lambda: upgraded.platform.grades("linked")["s22"] != 4, "the points")
    assert upgraded.platform.grades("linked") == {"s21": 10, "s22": 7, "s23": 0}
