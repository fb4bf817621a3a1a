"""Stores submissions and hand-ins, with the models of release 0.2.0.

`benchmarks.zips` runs this file in that release, with the server's folder and the sizes, and reads
the organizer's token that it prints.
"""

import hashlib
import random
import sys
from pathlib import Path

from benchmarks.inside import enter
from tests.live import Server

TEAMS = 100
# A report and a zip of code are compressed already, as random bytes are.
SHARES = {"report.pdf": 0.3, "code.zip": 0.7}


def stored(competition, subject, content):
    """The fields that name a new file. It is not synced, which would take minutes for all."""
    from competition.infra import files

    name = files.new_path(competition, subject)
    path = Path(files.store().path(name))
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content)
    return {"path": name, "size": len(content), "sha256": hashlib.sha256(content).hexdigest()}


def store_work(seat, predictions, hand_in_bytes):
    from django.utils import timezone

    from competition.models import Evaluation, HandIn, Submission

    competition = seat.competition
    own = {"competition": competition, "team": seat.team, "author": seat.user}
    own["received_at"] = timezone.now()
    sent = Submission.objects.bulk_create(
        Submission(file_name="mine.csv", **own, **stored(competition, "submissions", content))
        for content in predictions
    )
    scored = {"revision": competition.revision, "status": "done", "due_at": None}
    Evaluation.objects.bulk_create(
        Evaluation(submission=one, public_score=round(random.random(), 5), **scored) for one in sent
    )
    for name, share in SHARES.items():
        content = random.randbytes(int(share * hand_in_bytes))
        HandIn.objects.create(name=name, **own, **stored(competition, "hand-ins", content))


def main(folder, submissions, rows, megabytes):
    enter(Server(folder))
    from competition.actions import accounts

    from tests.world import Contest

    contest = Contest(hand_in_files="\n".join(SHARES))
    lines = "".join(f"{row},{random.random():.6f}\n" for row in range(1, rows))
    for team in range(TEAMS):
        predictions = (
            f"id,label\n0,{random.random():.6f}\n{lines}".encode()
            for _ in range(submissions // TEAMS)
        )
        store_work(contest.join(f"student{team}"), predictions, megabytes * 10**6 / TEAMS)
    print(accounts.create_token(contest.staff.user, name="benchmark")[1])


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
