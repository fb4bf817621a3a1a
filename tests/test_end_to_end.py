"""The one test of `make test` that runs a real `serve`, with its workers and its sweeper."""

import pytest

from tests.live import Server
from tests.world import table


@pytest.mark.end_to_end
def test_from_the_upload_to_the_reveal(tmp_path):
    data = table()
    with Server(tmp_path) as server:
        organizer, student = server.people(2, organizer=True)
        competition = organizer.launch(data)
        slug = competition["slug"]
        at = f"competitions/{slug}"
        student.join(competition)
        perfect = student.download(slug, "test.csv").merge(data, on="row")[["id", "label"]]

        entry = student.submit(slug, perfect)

        assert (entry["status"], entry["public_score"]) == ("scored", 1)
        assert student.call("GET", f"{at}/leaderboard/private/").status_code == 403

        organizer.post(f"{at}/close/")
        organizer.wait_for_state(slug, "revealed")

        winner = student.get(f"{at}/leaderboard/private/")["results"][0]
        assert (winner["rank"], winner["team"], winner["score"]) == (1, student.name, 1)
