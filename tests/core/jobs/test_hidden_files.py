from pathlib import Path

import pytest
from django.core.files.storage import storages

from competition.core.actions import recovery
from competition.core.jobs import vault
from competition.core.reads import lost_files
from tests.world import Contest, work


@pytest.mark.parametrize("stored_without_hash", [False, True])
def test_nothing_is_scored_against_a_changed_solution(db, stored_without_hash):
    contest = Contest()
    contest.join("ann")
    path = Path(storages["vault"].path(f"{contest.competition.revision.folder}/solution.csv"))
    if stored_without_hash:
        Path(f"{path}.sha256").unlink()
        vault._part.cache_clear()
        contest.submit("ann")
    sent, original = contest.send("ann"), path.read_bytes()
    path.write_bytes(original.replace(b",1,Public", b",0,Public", 1))
    vault._part.cache_clear()

    work()

    assert contest.entry(sent).status == "failed"
    (loss,) = lost_files.still_needed(contest.staff)
    assert (loss.state, Path(loss.location).name) == ("damaged", "solution.csv")
    path.write_bytes(original)
    recovery.look_again(contest.staff)
    work()
    assert contest.entry(sent).public_score == 1
