"""The client's commands against a live server, and the server's own, timed by the clock."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

from django.db import connection

from benchmarks.everything.building import (
    COURSE,
    DRAFT,
    HELD_FILE,
    REPORT,
    REVEALED,
    RUNNING,
    class_list,
)
from benchmarks.everything.report import Timing
from benchmarks.everything.scene import ORGANIZER, OUTSIDER, STUDENT, contest
from competition.accounts.actions import accounts
from tests.live import COMMAND, ROOT
from tests.world import person, table

CLIENT = (sys.executable, "-m", "shakeup")
# For the commands that read a table and no class.
ROWS_A_STUDENT = 100
ENOUGH_SECONDS = 0.5


@dataclass(frozen=True)
class Command:
    program: str
    words: str
    run: Callable[[list[str]], subprocess.CompletedProcess]
    scope: str = "one"
    # What changes something for good runs once.
    runs: int = 2

    @property
    def name(self):
        return f"{self.program} {self.words}"[:70]

    def measure(self, scene):
        timings = []
        while len(timings) < self.runs and sum(one.seconds for one in timings) < ENOUGH_SECONDS:
            began = time.perf_counter()
            done = self.run(self.words.split())
            problem = done.stderr.strip()[-150:] if done.returncode else ""
            timings.append(Timing(time.perf_counter() - began, self.scope, problem=problem))
        return {self.name: min(timings, key=lambda one: one.seconds)}


@dataclass(frozen=True)
class Serve:
    name = "shakeup-server serve, until its first page"
    words = "serve"

    def measure(self, scene):
        scene.server.stop()
        began = time.perf_counter()
        _start(scene)
        return {self.name: Timing(time.perf_counter() - began, "one")}


def _start(scene):
    if scene.server.process is None or scene.server.process.poll() is not None:
        connection.close()
        scene.stack.enter_context(scene.server)


def _run(scene, command, **env):
    options = {"cwd": scene.server.folder, "capture_output": True, "text": True}
    return subprocess.run(command, env=scene.server.env | env, stdin=subprocess.DEVNULL, **options)


@dataclass(frozen=True)
class ClientCommand(Command):
    def measure(self, scene):
        _start(scene)
        return super().measure(scene)


@dataclass(frozen=True)
class StoppedServerCommand(Command):
    def measure(self, scene):
        scene.server.stop()
        return super().measure(scene)


def _write_files(scene):
    folder = scene.server.folder
    (folder / "predictions.csv").write_text(scene.predictions)
    (folder / REPORT).write_text("A new report")
    (folder / "class.csv").write_text(class_list(scene.students))
    table(1000).to_csv(folder / "table.csv", index=False)
    table(ROWS_A_STUDENT * scene.students).to_csv(folder / "large.csv", index=False)
    (folder / "new.toml").write_text(
        'slug = "new"\ntitle = "New"\ndata = "table.csv"\ntarget = "label"\nmetric = "accuracy"\n'
        "closes_at = 2099-07-01T18:00:00\n"
    )


def _client_commands(scene):
    home = str(scene.server.folder)
    env = {"PYTHONPATH": str(ROOT / "client" / "src"), "HOME": home, "XDG_CONFIG_HOME": home}
    tokens = {
        who: accounts.create_token(person(who), name="Client")[1]
        for who in (STUDENT, OUTSIDER, ORGANIZER)
    }

    def client(words, who=STUDENT, **more):
        login = {"SHAKEUP_URL": scene.server.url, "SHAKEUP_TOKEN": tokens[who]}
        known = {"URL": scene.server.url, "TOKEN": tokens[who], "CODE": code, "ID": str(first)}

        def run(given):
            return _run(scene, [*CLIENT, *(known.get(one, one) for one in given)], **env, **login)

        return ClientCommand("shakeup", words, run, **more)

    code = contest(RUNNING).competition.join_code
    first = contest(RUNNING).seat(STUDENT).team.submissions.earliest("pk").pk
    for words in ("--help", "login URL --token TOKEN", "list"):
        yield client(words)
    for verb, rest in {
        **dict.fromkeys(["download", "submissions", "hand-in", "packages"], ""),
        **dict.fromkeys(["check", "submit"], "predictions.csv"),
        "select": "ID",
    }.items():
        yield client(f"{verb} {RUNNING} {rest}".strip())
    yield client(f"hand-in {RUNNING} {REPORT}", runs=1)
    yield client(f"kaggle competitions submissions {RUNNING}")
    yield client(f"join {RUNNING} CODE", OUTSIDER, runs=1)
    yield client(f"board {RUNNING}", scope="class")
    yield client(f"board {REVEALED} --private", scope="class")
    for words in (f"hand-ins {REVEALED}", f"gradebook {REVEALED}", f"gradebook {COURSE} --course"):
        yield client(words, ORGANIZER, scope="class")
    yield client(f"roster {RUNNING} class.csv --dry-run", ORGANIZER, scope="class")
    yield client(f"attachments {DRAFT}", ORGANIZER)
    yield client(f"describe {DRAFT} --file train.csv Rows", ORGANIZER)
    for words in (f"release {DRAFT} {HELD_FILE} --reason Words", "create new.toml"):
        yield client(words, ORGANIZER, runs=1)
    for words in ("split new --repeats-together", "launch new"):
        yield client(words, ORGANIZER, runs=1)


def _server_commands(scene):
    numbers = count()

    def server(words, kind=Command, env=None, **more):
        def run(given):
            fresh = [one.replace("NAME", f"name{next(numbers)}") for one in given]
            return _run(scene, [*COMMAND, *fresh], **(env or {}))

        return kind("shakeup-server", words, run, **more)

    urls = " ".join(
        f"--{name}-url {scene.platform.url}/{name}" for name in ("auth", "token", "jwks")
    )
    yield Serve()
    yield server("alive sweeper", ClientCommand)
    yield server("backup copy", scope="class", runs=1)
    for words in ("--help", "setup", "adduser NAME", f"resetlink {STUDENT}"):
        yield server(words, StoppedServerCommand)
    platform = f"addplatform --client-id NAME --deployment-id 1 {urls} {scene.platform.url}"
    yield server(platform, StoppedServerCommand)
    once = {"kind": StoppedServerCommand, "scope": "class", "runs": 1}
    yield server("split large.csv --target label --metric accuracy --out parts", **once)
    solution = "--solution parts/solution.csv --metric accuracy"
    yield server(f"score parts/sample_submission.csv {solution}", **once)
    yield server("restore copy", env={"SHAKEUP_DATA_DIR": "restored"}, **once)
    yield server("rekey --lost", env={"SHAKEUP_SECRET_KEY": os.urandom(40).hex()}, **once)


def cases(scene):
    _write_files(scene)
    return [*_client_commands(scene), *_server_commands(scene)]
