"""Make the data folder that holds later versions to this one: `python -m tests.stored.make 0.2.0`.

Run it once for each release that changes what is stored, and never replace a released one.
"""

import json
import os
import sqlite3
import sys
import tarfile
import tempfile
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import django
import time_machine

PASSWORD = "a long enough phrase"
# The linked platform's address in the folder. A test puts that of its own mock there.
PLATFORM = "http://platform.invalid"
ADDRESSES = {
    "platform": ("issuer", "auth_url", "token_url", "jwks_url"),
    "platformidentity": ("issuer",),
    "courselink": ("members_url", "line_items_url"),
    "lineitem": ("url", "described"),
}
ALWAYS = ("leaderboard/public/", "submissions/", "teams/", "log/", "grading/", "attachments/")
REVEALED = ("leaderboard/private/", "grading/")
FURTHER = (
    *("done/debrief/", "running/roster/", "regrouped/roster/"),
    *("regrouped/hand-in/", "formed/hand-in/"),
)


def move_platform(database, old, new):
    with closing(sqlite3.connect(database)) as opened, opened:
        for table, columns in ADDRESSES.items():
            for column in columns:
                update = f"UPDATE competition_{table} SET {column} = replace({column}, ?, ?)"
                opened.execute(update, (old, new))


def _answers(calls):
    from tests.calls import Calls

    organizer = Calls("organizer")
    return {call: organizer.get(f"/competitions/{call}") for call in calls}


def populate(clock, platform):
    """Return the manifest: what this version answers, and the work that it has left waiting."""
    from django.utils import timezone

    from competition.accounts.actions import accounts
    from competition.core.actions import submissions
    from tests.stored import history
    from tests.world import person, upload

    running = history.lone_competitions()
    history.term(clock)
    history.linked_course(platform)
    programs = history.programs()
    going_on = ["formed", *history.conventions()]
    waiting = running.send("student1", public_wrong=2, private_wrong=4)
    revealed = ["done", "regrouped", "linked"]
    calls = [f"{slug}/{call}" for slug in (*revealed, *going_on) for call in ALWAYS]
    calls += [f"{slug}/{call}" for slug in revealed for call in REVEALED]
    answers = _answers([*calls, *FURTHER, "running/attachments/", "programs/leaderboard/public/"])

    accounts.set_password(person("organizer"), PASSWORD)
    program = upload(history.PROGRAM.replace("> 0", "> 9"), "main.py")
    return {
        "token": accounts.create_token(person("organizer"), name="Kept")[1],
        "waiting": waiting.pk,
        "program": submissions.submit(programs.seat("student2"), program, now=timezone.now()).pk,
        "answers": answers,
        "going_on": [*going_on, "programs"],
        "columns": json.loads(json.dumps(platform.items).replace(platform.url, PLATFORM)),
    }


def after_the_reveal(slugs, clock):
    """What this version answers once these competitions have come to their end."""
    from tests.calls import Calls
    from tests.world import work

    for slug in slugs:
        Calls("organizer", slug).post("close/")
    clock.shift(timedelta(minutes=1))
    work()
    return _answers([f"{slug}/{call}" for slug in slugs for call in REVEALED])


def _anonymous(member):
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    return member


def main(folder, version):
    os.environ["SHAKEUP_DATA_DIR"] = str(folder)
    os.environ["SHAKEUP_ALLOWED_HOSTS"] = "testserver"
    os.environ["SHAKEUP_RUNNER_PYTHON"] = sys.executable  # Programs need no installation.
    os.environ["DJANGO_SETTINGS_MODULE"] = "competition.config.settings"
    django.setup()
    from django.core.management import call_command
    from django.db import connection
    from django.utils import timezone

    from competition.models.operations import Runner
    from tests.lti.visits import registered

    (folder / "broker").mkdir(exist_ok=True)
    call_command("migrate", verbosity=0)
    with (
        time_machine.travel(timezone.now() - timedelta(days=60)) as clock,
        registered() as platform,
        tarfile.open(Path(__file__).with_name(f"{version}.tar.xz"), "x:xz") as out,
    ):
        manifest = populate(clock, platform)
        Runner.objects.update(host="server")
        connection.cursor().execute("VACUUM INTO %s", [str(folder / "kept")])
        move_platform(folder / "kept", platform.url, PLATFORM)
        out.add(folder / "kept", "shakeup.sqlite3", filter=_anonymous)
        for name in ("secret-key", "files", "vault"):
            out.add(folder / name, name, filter=_anonymous)
        manifest["revealed"] = after_the_reveal(manifest["going_on"], clock)
        (folder / "manifest.json").write_text(json.dumps(manifest, indent=1))
        out.add(folder / "manifest.json", "manifest.json", filter=_anonymous)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), sys.argv[1])
