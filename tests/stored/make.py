"""Make the data folder that holds later versions to this one: `python -m tests.stored.make`.

Run it once for each release that changes what is stored, and never replace a released one.
"""

import json
import os
import tarfile
import tempfile
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import django

PASSWORD = "a long enough phrase"
CALLS = (
    *("done/leaderboard/public/", "done/leaderboard/private/", "done/submissions/"),
    *("done/grading/", "done/log/", "done/teams/", "done/debrief/", "running/roster/"),
)


def populate():
    """A revealed course, and a running one with a submission that waits. Return the manifest."""
    from django.utils import timezone

    from competition.actions import accounts, enrolment, grading, repairs, roster
    from competition.course.schemes import Kind, Scheme
    from scoring.metrics import Params
    from tests.world import Contest, api, person, upload, work

    done = Contest("done", max_team_size=2)
    done.join("student1", "student2", "student3")
    for place in (1, 2, 3):
        done.submit(f"student{place}", public_wrong=2 * place, private_wrong=9 - 2 * place)
    done.submit("student1", "not predictions")
    done.merge("student2", "student3")
    labels = upload(done.predictions(public_wrong=1))
    repairs.rescore(done.staff, metric="f1", params=Params(), labels=labels, reason="A typo")
    grading.save_scheme(done.staff, Scheme(Kind.BASELINES, points=10))
    work()
    done.reveal(debrief=True)

    running = Contest("running", ladder=True, closes_at=datetime(2199, 1, 1, tzinfo=UTC))
    listed = upload("Name,Student ID\nStudent One,001\nStudent Two,002\n")
    roster.apply(running.staff, roster.read(running.staff, listed))
    entry = running.competition.roster.get(student_id="001")
    enrolment.claim(person("student1"), entry.token, team_name="student1")
    running.submit("student1", public_wrong=12, private_wrong=12)
    waiting = running.send("student1", public_wrong=2, private_wrong=4, now=timezone.now())

    accounts.set_password(person("organizer"), PASSWORD)
    client = api(person("organizer"))
    return {
        "token": accounts.create_token(person("organizer"), name="Kept")[1],
        "waiting": waiting.pk,
        "answers": {call: client.get(f"/api/v1/competitions/{call}").json() for call in CALLS},
    }


def _anonymous(member):
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    return member


def main(folder):
    os.environ["SHAKEUP_DATA_DIR"] = str(folder)
    os.environ["SHAKEUP_ALLOWED_HOSTS"] = "testserver"
    os.environ["DJANGO_SETTINGS_MODULE"] = "competition.config.settings"
    django.setup()
    from django.core.management import call_command
    from django.db import connection

    (folder / "broker").mkdir(exist_ok=True)
    call_command("migrate", verbosity=0)
    (folder / "manifest.json").write_text(json.dumps(populate(), indent=1))
    connection.close()
    with tarfile.open(
        Path(__file__).with_name(f"{version('shakeup-server')}.tar.xz"), "x:xz"
    ) as out:
        for name in ("manifest.json", "shakeup.sqlite3", "files", "vault"):
            out.add(folder / name, name, filter=_anonymous)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
