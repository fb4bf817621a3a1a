"""A class that keeps submitting, and that checks what the server has promised it."""

import itertools
import secrets
import threading
import time
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import requests

from tests.live import wait_for

# Labels are within 0 and 1, and so the mean error of a constant above 1 is that constant less
# one and the same number. Each file's score can be told from the file.
TABLE = pd.DataFrame(np.random.default_rng(0).random((200, 2)).round(3), columns=["x", "label"])
WAITING = ("queued", "scoring")


def every(caller, path):
    """All pages of a list."""
    found = []
    for page in itertools.count(1):
        answer = caller.get(path, params={"page": page, "page_size": 1000})
        found += answer["results"]
        if not answer["next"]:
            return found
    return found


class Class:
    """A launched competition whose students submit constants."""

    def __init__(self, organizer, students, *, metric="mae", **settings):
        self.organizer, self.students = organizer, students
        settings.setdefault("daily_limit", 100_000)
        self.competition = organizer.launch(TABLE, metric=metric, **settings)
        self.slug = self.competition["slug"]
        self.path = f"competitions/{self.slug}"
        for student in students:
            student.join(self.competition)
        self.sample = organizer.download(self.slug, "sample_submission.csv")

    def send(self, student, constant, **options):
        return student.send(self.slug, self.sample.assign(label=constant), **options)

    def submit(self, student, constant):
        return student.submit(self.slug, self.sample.assign(label=constant))

    def board(self, part="public"):
        return every(self.organizer, f"{self.path}/leaderboard/{part}/")

    def entries(self):
        listed = every(self.organizer, f"{self.path}/submissions/")
        return {entry["id"]: entry for entry in listed if not entry["baseline"]}


class Load(Class):
    """Each student uploads until stopped, and repeats an upload that was not acknowledged."""

    def __init__(self, organizer, students, *, pause):
        super().__init__(organizer, students)
        self.pause = pause
        self.acknowledged = {}
        self.refusals = []
        self.faults = []
        for student in students:
            first = self.submit(student, 1000)
            self.acknowledged[first["id"]] = (student, 1000)
        self.offset = 1000 - first["public_score"]
        self.stopping = threading.Event()
        self.threads = [threading.Thread(target=self._upload, args=[s]) for s in students]
        self.threads.append(threading.Thread(target=self._watch))

    def __enter__(self):
        for thread in self.threads:
            thread.daemon = True
            thread.start()
        return self

    def __exit__(self, *error):
        self.stopping.set()
        for thread in self.threads:
            thread.join(30)

    def _upload(self, student):
        rng = np.random.default_rng(self.students.index(student))
        while not self.stopping.wait(self.pause):
            constant, key = int(rng.integers(2, 1000)), secrets.token_hex()
            for _ in range(600):
                if self._offer(student, constant, key):
                    break
                time.sleep(0.1)

    def _offer(self, student, constant, key):
        try:
            response = self.send(student, constant, headers={"Idempotency-Key": key})
        except requests.RequestException:
            return False
        if response.status_code == 202:
            self.acknowledged[response.json()["id"]] = (student, constant)
        elif response.status_code == 503:
            self.refusals.append(response.json()["detail"])
            return False
        else:
            self.faults.append(f"{response.status_code} {response.text}")
        return True

    def _watch(self):
        """Every board that is served has each team once, in order."""
        while not self.stopping.wait(0.2):
            try:
                response = self.organizer.call("GET", f"{self.path}/leaderboard/public/")
            except requests.RequestException:
                continue
            if response.status_code == 503:
                continue
            rows = response.json().get("results", [])
            scores = [row["score"] for row in rows]
            if len({row["team"] for row in rows}) != len(self.students) or scores != sorted(scores):
                self.faults.append(f"A board in pieces: {response.text}")

    def recovers(self):
        """Wait until uploads are acknowledged and scored again."""
        count = len(self.acknowledged)
        wait_for(lambda: len(self.acknowledged) > count + len(self.students), "new uploads")
        latest = max(self.acknowledged.copy())
        assert wait_for(lambda: _finished(self.organizer, latest), "a score")["status"] == "scored"
        assert not self.faults

    def audit(self):
        """Once stopped: each acknowledged upload is there once, and the board is their sum."""

        def all_finished():
            entries = self.entries()
            return all(e["status"] not in WAITING for e in entries.values()) and entries

        entries = wait_for(all_finished, "every score")
        assert not self.faults
        assert entries.keys() == self.acknowledged.keys()
        for pk, (_, constant) in self.acknowledged.items():
            assert entries[pk]["public_score"] == pytest.approx(constant - self.offset, abs=0.002)
        sent = Counter(student.name for student, _ in self.acknowledged.values())
        board = self.board()
        assert {row["team"]: row["entries"] for row in board} == sent
        for row in board:
            best = min(c for s, c in self.acknowledged.values() if s.name == row["team"])
            assert row["score"] == pytest.approx(best - self.offset, abs=0.002)


def _finished(caller, pk):
    response = caller.call("GET", f"submissions/{pk}/")
    if response.status_code == 503:
        return None
    assert response.ok, response.text
    return response.json()["status"] not in WAITING and response.json()
