"""Stores submissions and hand-ins, in the version whose folder is the working directory.

`benchmarks.zips` runs this file with the server's folder and the sizes, and reads the organizer's
token that it prints.
"""

import hashlib
import random
import sys
from pathlib import Path

from benchmarks import filling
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


def store_submissions(competition, rows):
    from django.db import connection, transaction

    lines = "".join(f"{row},{random.random():.6f}\n" for row in range(1, rows))
    changes = [
        {"id": pk, **stored(competition, "submissions", f"id,label\n0,{pk}\n{lines}".encode())}
        for pk in competition.submissions.filter(size=0).values_list("pk", flat=True)
    ]
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.executemany(
            "UPDATE competition_submission SET file_name = 'predictions.csv', path = %(path)s, "
            "size = %(size)s, sha256 = %(sha256)s WHERE id = %(id)s",
            changes,
        )


def store_hand_ins(competition, size):
    for place in competition.participants.filter(team__is_staff=False):
        for name, share in SHARES.items():
            competition.hand_ins.create(
                author=place.user,
                sender=place,
                sent_in=place.team,
                team=place.team,
                received_at=competition.opens_at,
                name=name,
                **stored(competition, "hand-ins", random.randbytes(int(share * size / TEAMS))),
            )


def main(folder, submissions, rows, megabytes):
    enter(Server(folder))
    from competition.accounts.actions import accounts
    from tests.world import Contest

    contest = Contest(hand_in_files="\n".join(SHARES))
    competition = contest.competition
    users = filling.enrol(competition.course, TEAMS)
    filling.fill(competition, {user.username: [user] for user in users}, submissions // TEAMS)
    store_submissions(competition, rows)
    store_hand_ins(competition, megabytes * 10**6)
    print(accounts.create_token(contest.staff.user, name="benchmark")[1])


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
