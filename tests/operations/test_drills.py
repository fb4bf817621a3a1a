"""Crash drills. Each form has one server, and a class that submits to it all the while."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import accumulate

import psutil
import pytest

from tests.live import wait_for
from tests.operations import blows, tripwire
from tests.operations.forms import FORMS, kill
from tests.operations.load import TABLE, Class, Load

pytestmark = pytest.mark.skipif(not psutil.LINUX, reason="needs Linux's limits on other processes")


@pytest.fixture(scope="class")
def server(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.cls.form)
    env = {"SHAKEUP_LEASE_SECONDS": "2", **tripwire.install(folder / "plug-in")}
    if request.cls.form == "compose":
        env["SHAKEUP_WEB_PROCESSES"] = "2"
    made = FORMS[request.cls.form](folder, env=env)
    with made if request.cls.form == "compose" else made.with_tables() as running:
        yield running


@pytest.fixture(scope="class")
def people(server):
    return server.people(5, organizer=True)


@pytest.fixture(scope="class")
def load(people):
    with Load(people[0], people[1:3], pause=0.2) as submitting:
        yield submitting
    submitting.audit()


@pytest.fixture(scope="class")
def wired(people):
    return Class(people[0], people[1:], metric="tripwire")


def kill_the_caught(server, load, *, meanwhile=lambda: None):
    held = psutil.Process(wait_for(lambda: tripwire.caught(server), "the tripwire"))
    try:
        load.recovers()  # Live scoring goes on, whatever one worker is busy with.
        meanwhile()
    finally:
        kill([held])


class Drills:
    def test_a_file_that_kills_its_worker_fails_alone_and_costs_no_attempt(self, people, load):
        course = Class(people[0], people[1:2], metric="tripwire", daily_limit=1)

        assert course.submit(people[1], tripwire.POISON)["status"] == "failed"
        assert course.submit(people[1], 3)["status"] == "scored"
        load.recovers()

    def test_a_worker_killed_in_mid_score_is_replaced(self, server, load, wired):
        student = wired.students[0]
        tripwire.arm(server, at=7)
        pk = wired.send(student, 7).json()["id"]

        def is_scoring():
            assert student.get(f"submissions/{pk}/")["status"] == "scoring"

        kill_the_caught(server, load, meanwhile=is_scoring)

        assert student.outcome(pk)["public_score"] == pytest.approx(6.5, abs=0.2)
        assert [row["entries"] for row in wired.board()] == [1]

    def test_a_killed_split_is_made_again(self, server, load, people):
        def is_preparing():
            assert people[0].get("competitions/split/")["state"] == "preparing"

        tripwire.arm(server, at="split")
        with ThreadPoolExecutor() as pool:
            launched = pool.submit(Class, people[0], [], metric="tripwire", slug="split")
            kill_the_caught(server, load, meanwhile=is_preparing)

        assert len(launched.result().sample) == len(TABLE) * 0.4

    def test_a_killed_reveal_shows_nothing_until_it_shows_all(self, server, load, wired):
        for constant, student in enumerate(wired.students, start=3):
            wired.submit(student, constant)
        tripwire.arm(server, at=5)
        wired.organizer.post(f"{wired.path}/close/")

        def is_sealed():
            private = wired.organizer.call("GET", f"{wired.path}/leaderboard/private/")
            assert private.status_code == 403
            assert {entry["private_score"] for entry in wired.entries().values()} == {None}

        kill_the_caught(server, load, meanwhile=is_sealed)

        wired.organizer.wait_for_state(wired.slug, "revealed")
        assert [row["team"] for row in wired.board("private")] == [s.name for s in wired.students]

    def test_a_killed_rescore_changes_no_row_until_it_changes_all(self, server, load, people):
        course = Class(people[0], people[1:], metric="rmse")
        for constant, student in enumerate(course.students, start=12):
            course.submit(student, constant)
        before = course.board()
        tripwire.arm(server, at=14)
        course.organizer.post(
            f"{course.path}/rescore/", data={"metric": "tripwire", "reason": "A drill."}
        )

        def is_unchanged():
            assert course.board() == before

        kill_the_caught(server, load, meanwhile=is_unchanged)

        after = wait_for(lambda: (board := course.board()) != before and board, "the new board")
        steps = [row["score"] - after[0]["score"] for row in after]
        # Each is rounded to four decimals, so two may be one last digit further apart.
        assert steps == pytest.approx([0, 1, 2, 3], abs=1.5e-4)

    def test_an_upload_that_races_the_close_counts_or_is_refused(self, people, load):
        course = Class(people[0], people[1:])
        closes_at = datetime.now(UTC) + timedelta(seconds=1.5)
        moved = {"closes_at": closes_at.isoformat()}
        assert course.organizer.call("PATCH", f"{course.path}/", json=moved).ok

        def race(student):
            best = {}
            for constant in range(900, 1, -1):
                response = course.send(student, constant)
                if response.status_code != 202:
                    assert "closed" in response.json()["detail"]
                    return best
                if response.json()["late"]:
                    return best
                best = {student.name: response.json()["id"]}
            raise AssertionError("The competition never closed.")

        with ThreadPoolExecutor(4) as pool:
            last = {k: v for best in pool.map(race, course.students) for k, v in best.items()}

        course.organizer.wait_for_state(course.slug, "revealed")
        entries = course.entries()
        assert last
        assert {row["team"]: row["score"] for row in course.board("private")} == {
            team: entries[pk]["private_score"] for team, pk in last.items()
        }
        for entry in entries.values():
            assert entry["late"] == (datetime.fromisoformat(entry["received_at"]) >= closes_at)


@pytest.mark.xdist_group("one-machine")
class TestOneMachine(Drills):
    form = "one-machine"

    @pytest.mark.parametrize("blow", blows.ON[form])
    def test_nothing_acknowledged_is_lost(self, blow, server, load):
        blow(server, load)
        load.recovers()


@pytest.mark.xdist_group("compose")
class TestCompose(Drills):
    form = "compose"

    @pytest.mark.parametrize("blow", blows.ON[form])
    def test_nothing_acknowledged_is_lost(self, blow, server, load):
        blow(server, load)
        load.recovers()

    def test_only_workers_can_see_the_vault(self, server, load):
        assert list((server.folder / "worker/vault").rglob("solution.csv"))
        for name in ("web", "sweeper", "setup"):
            assert not (server.folder / name / "vault").exists()

    def test_the_health_checks_pass(self, server, load):
        checks = [server.services[name]["healthcheck"]["test"] for name in server.RUNNING]
        assert {check[0] for check in checks} == {"CMD"}
        running = [server.spawn(n, c[1:]) for n, c in zip(server.RUNNING, checks, strict=True)]
        assert [process.wait() for process in running] == [0] * 4

    def test_the_ladder_keeps_its_order_with_several_workers(self, server, people):
        course, student = Class(people[0], people[1:2], ladder=True), people[1]
        constants = [50, 40, 45, 30, 35, 60, 20, 25, 21, 10, 90, 5]
        worker = server.part("live")
        worker.suspend()  # So that all of them wait at once.
        try:
            sent = [course.send(student, constant).json()["id"] for constant in constants]
        finally:
            worker.resume()

        scores = [student.outcome(pk)["public_score"] for pk in sent]

        released = [round(score - scores[0]) + constants[0] for score in scores]
        assert released == list(accumulate(constants, min))
