"""Real servers for tests and benchmarks, on free loopback ports. Each ends what it starts."""

import atexit
import functools
import io
import os
import re
import secrets
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import requests

ROOT = Path(__file__).resolve().parent.parent
COMMAND = (sys.executable, str(ROOT / "manage.py"))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, what="a condition", timeout=90):
    """Return the condition's first true value. A server that does not answer counts as false."""
    end = time.monotonic() + timeout
    while time.monotonic() < end:
        try:
            if value := condition():
                return value
        except (requests.ConnectionError, requests.Timeout):
            pass
        time.sleep(0.05)
    raise AssertionError(f"Gave up waiting for {what}.")


def post_form(session, url, **fields):
    session.get(url)
    return session.post(url, data={"csrfmiddlewaretoken": session.cookies["csrftoken"], **fields})


@functools.cache
def _migrated():
    """A data folder with empty tables. Making them takes longer than a server needs to start."""
    folder = tempfile.mkdtemp(prefix="shakeup-tables-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    server = Server(folder)
    server.run("migrate", "--skip-checks")
    return server


class Server:
    """`shakeup-server serve` on its own data folder. `env` holds further variables."""

    def __init__(self, folder, *, env=None, command=COMMAND):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.data_dir = self.folder / "data"
        self.command = command
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("SHAKEUP_", "DJANGO_", "DATABASE_URL", "REDIS_URL"))
        }
        # One web process starts sooner.
        own = {"SHAKEUP_DATA_DIR": str(self.data_dir), "SHAKEUP_WEB_PROCESSES": "1"}
        own["SHAKEUP_RUNNER_PYTHON"] = sys.executable  # Programs need no installation.
        self.env = inherited | own | (env or {})
        self.process = None

    def with_tables(self):
        """Spare a new server on SQLite its migrations."""
        self.data_dir.mkdir(mode=0o700, exist_ok=True)
        with closing(_migrated().database()) as made, closing(self.database()) as own:
            made.backup(own)
        return self

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.stop()

    def start(self, *options):
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                [*self.command, "serve", "--port", str(self.port), *options],
                env=self.env,
                cwd=self.folder,
                stdout=log,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        try:
            wait_for(self._answers, "the server", timeout=240)
        except BaseException:
            self.stop()
            raise
        return self

    def _answers(self):
        assert self.process.poll() is None, self.log
        return requests.get(f"{self.url}/healthz", timeout=30).ok

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.send_signal(signal.SIGTERM)
            self.process.wait(60)

    @property
    def log(self):
        return (self.folder / "log").read_text()

    @property
    def setup_link(self):
        return wait_for(lambda: re.search(r"http\S+/setup/\S+", self.log), "the set-up link")[0]

    def database(self):
        return sqlite3.connect(self.data_dir / "shakeup.sqlite3", timeout=30)

    def run(self, *arguments):
        """Run another command on the same data, and return what it printed."""
        done = subprocess.run(
            [*self.command, *map(str, arguments)],
            env=self.env,
            cwd=self.folder,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def people(self, count, *, organizer=False):
        """New accounts, each as a caller of the API."""
        names = [f"user-{secrets.token_hex(4)}" for _ in range(count)]
        lines = self.run("adduser", *names, *(["--organizer"] if organizer else []))
        return [Caller(self.url, *line.split()) for line in lines.splitlines()]


class Caller:
    """One person's calls to a live server's API. Paths are relative to /api/v1/."""

    def __init__(self, url, name, token):
        self.url, self.name, self.token = url, name, token

    def call(self, method, path, *, headers=None, **options):
        headers = {"Authorization": f"Bearer {self.token}", **(headers or {})}
        options.setdefault("timeout", 60)
        return requests.request(method, f"{self.url}/api/v1/{path}", headers=headers, **options)

    def get(self, path, **options):
        response = self.call("GET", path, **options)
        assert response.ok, response.text
        return response.json()

    def post(self, path, **options):
        response = self.call("POST", path, **options)
        assert response.ok, response.text
        return response.json() if response.content else None

    def wait_for_state(self, slug, *states):
        def reached():
            competition = self.get(f"competitions/{slug}/")
            return competition["state"] in states and competition

        return wait_for(reached, f"{slug} to be {' or '.join(states)}")

    def launch(self, data, *, target="label", metric="accuracy", **fields):
        """Launch a competition on a data frame or a CSV text, and return it as the API shows it."""
        slug = fields.pop("slug", f"contest-{secrets.token_hex(4)}")
        closes_at = (datetime.now(UTC) + timedelta(days=1)).isoformat()
        fields = {"title": "A contest", "closes_at": closes_at, **fields}
        table = data if isinstance(data, str) else data.to_csv(index=False)
        self.post(
            "competitions/",
            data={"slug": slug, "target": target, "metric": metric, **fields},
            files={"data": ("table.csv", table)},
        )
        draft = self.wait_for_state(slug, "draft", "invalid")
        assert draft["state"] == "draft", draft["problems"]
        self.post(f"competitions/{slug}/launch/")
        return self.get(f"competitions/{slug}/")

    def join(self, competition):
        self.post(
            f"competitions/{competition['slug']}/join/",
            data={"code": competition["join_code"], "team_name": self.name},
        )

    def download(self, slug, name):
        import pandas as pd  # Not before: a server's PSS omits what it shares with this process.

        response = self.call("GET", f"competitions/{slug}/files/{name}")
        assert response.ok, response.text
        return pd.read_csv(io.BytesIO(response.content))

    def send(self, slug, content, **options):
        """Upload predictions, and return the response whatever it is."""
        if hasattr(content, "to_csv"):
            content = content.to_csv(index=False)
        files = {"file": ("predictions.csv", content)}
        return self.call("POST", f"competitions/{slug}/submissions/", files=files, **options)

    def outcome(self, submission_id):
        def finished():
            entry = self.get(f"submissions/{submission_id}/")
            return entry["status"] not in ("queued", "scoring") and entry

        return wait_for(finished, f"submission {submission_id}")

    def submit(self, slug, content, **options):
        response = self.send(slug, content, **options)
        assert response.status_code == 202, response.text
        return self.outcome(response.json()["id"])
