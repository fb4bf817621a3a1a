"""Deadline night: `python -m benchmarks.rush` finds the highest rate that each version holds.

300 teams send submissions of 10,000 rows each, while 1,000 signed-in board pages poll 100 times a
second and 40 uploads stall. A rate holds if there is no error, and 95% of the uploads are
acknowledged within 300 ms and on the board within 5 s. Requests leave on a timetable, whatever the
server does, and are timed from it. The clients share the machine with the server.

With `one-machine` or `compose`, it runs this checkout alone in that form, at each `--rate`.
"""

import argparse
import asyncio
import json
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import requests

from benchmarks import versions
from benchmarks.footprint import cpu_seconds
from tests.live import free_port, wait_for
from tests.operations.forms import FORMS

TEAMS, PAGES, STALLED, ROWS, POLL_SECONDS = 300, 1000, 40, 10_000, 10
ACKNOWLEDGED_SECONDS, ON_BOARD_SECONDS = 0.3, 5
FIRST_RATE, RATE_STEP, MOST_TRIALS = 60, 5, 5
INSIDE = Path(__file__).with_name("rush_inside.py")


async def exchange(port, head, body=b""):
    """Return the status (0 for a broken connection), headers and body of the answer."""
    try:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(f"{head}\r\nHost: localhost\r\nConnection: close\r\n\r\n".encode() + body)
        answer = await asyncio.wait_for(reader.read(), 120)
        writer.close()
        headers, _, content = answer.partition(b"\r\n\r\n")
        return int(headers[9:12]), headers.decode(), content
    except (OSError, ValueError):
        return 0, "", b""


@contextmanager
def started(form):
    """A server with the default number of web processes."""
    with (
        tempfile.TemporaryDirectory() as folder,
        FORMS[form](folder, env={"SHAKEUP_WEB_PROCESSES": ""}) as server,
    ):
        yield server


class Rush:
    def __init__(self, server, *, people=PAGES):
        self.server, rng = server, np.random.default_rng(0)
        table = pd.DataFrame({"x": rng.random(ROWS * 5 // 2).round(6)})
        table["label"] = (table.x + rng.random(len(table)) > 1).astype(int)
        [self.organizer] = server.people(1, organizer=True)
        self.competition = self.organizer.launch(table, metric="roc_auc", daily_limit=1000)
        self.slug = self.competition["slug"]
        students = server.people(people)
        for student in students:
            student.join(self.competition)
        sessions = self.inside("sign_in()")
        self.people = [(student.token, sessions[student.name]) for student in students]
        test = self.organizer.download(self.slug, "test.csv")
        self.forms = [
            b'--edge\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\n'
            + test[["id"]]
            .assign(label=(test.x + rng.random(ROWS) * n / 20).round(6))
            .to_csv(index=False)
            .encode()
            + b"\r\n--edge--\r\n"
            for n in range(37)
        ]
        self.sent, self.statuses = 0, Counter()

    def inside(self, call):
        program = f"{INSIDE.read_text()}\n{call}"
        return json.loads(self.server.run("shell", "--no-imports", "-c", program))

    def next_upload(self):
        self.sent += 1
        token, _ = self.people[self.sent % min(TEAMS, len(self.people))]
        form = self.forms[self.sent % len(self.forms)]
        head = (
            f"POST /api/v1/competitions/{self.slug}/submissions/ HTTP/1.1\r\n"
            f"Authorization: Bearer {token}\r\nIdempotency-Key: {self.sent}\r\n"
            f"Content-Type: multipart/form-data; boundary=edge\r\nContent-Length: {len(form)}"
        )
        return head, form

    async def upload(self, at):
        """Return the submission's id, when it was due to leave, and how long its answer took."""
        await asyncio.sleep(at - time.time())
        status, _, content = await exchange(self.server.port, *self.next_upload())
        self.statuses[status] += 1
        return (json.loads(content)["id"] if status == 202 else None), at, time.time() - at

    def poll_head(self, session):
        return (
            f"GET /c/{self.slug}/leaderboard/rows/ HTTP/1.1\r\n"
            f"Cookie: sessionid={session}\r\nAccept-Encoding: gzip\r\nHX-Request: true"
        )

    async def page(self, session, times):
        head, waits, known = self.poll_head(session), [], ""
        for at in times:
            await asyncio.sleep(at - time.time())
            status, headers, _ = await exchange(self.server.port, head + known)
            self.statuses[status] += 1
            waits.append(time.time() - at)
            if tag := re.search(r"(?i)\r\netag: (\S+)", headers):
                known = f"\r\nIf-None-Match: {tag[1]}"
        return waits

    async def stall(self):
        head, form = self.next_upload()
        _, writer = await asyncio.open_connection("127.0.0.1", self.server.port)
        writer.write(f"{head}\r\nHost: localhost\r\n\r\n".encode() + form[: len(form) // 2])
        return writer

    def delays(self, uploads):
        """For each acknowledged upload, the time from its leaving to its score."""
        accepted = [(str(pk), at) for pk, at, _ in uploads if pk]
        self.organizer.outcome(max(int(pk) for pk, _ in accepted))

        def all_scored():
            scored = self.inside("scored_at()")
            return all(pk in scored for pk, _ in accepted) and scored

        scored = wait_for(all_scored, "every score", timeout=300)
        return [scored[pk] - at for pk, at in accepted]

    async def fill_board(self):
        start = time.time()
        uploads = await asyncio.gather(*(self.upload(start + n / 80) for n in range(TEAMS)))
        self.organizer.outcome(max(pk for pk, _, _ in uploads))
        board = f"competitions/{self.slug}/leaderboard/public/?page_size=1"
        wait_for(lambda: self.organizer.get(board)["count"] == TEAMS, "a full board")

    async def quiet(self):
        start = time.time()
        uploads = [await self.upload(start + n / 3) for n in range(35)]
        report("Quiet, upload to score", self.delays(uploads)[5:])

    async def rush(self, *, rate, seconds):
        """Return whether the rate holds."""
        self.statuses.clear()
        stalled = [await self.stall() for _ in range(STALLED)]
        start, before = time.time() + 1, (cpu_seconds(self.server), time.process_time())
        pages = asyncio.gather(
            *(
                self.page(
                    session, start + np.arange(n * POLL_SECONDS / PAGES, seconds, POLL_SECONDS)
                )
                for n, (_, session) in enumerate(self.people)
            )
        )
        uploads = await asyncio.gather(
            *(self.upload(start + n / rate) for n in range(rate * seconds))
        )
        polls = [wait for waits in await pages for wait in waits]
        used = np.subtract((cpu_seconds(self.server), time.process_time()), before)
        server, clients = used / (time.time() - start)
        for writer in stalled:
            writer.close()
        errors = sum(n for status, n in self.statuses.items() if status not in (200, 202, 304))
        acknowledged, on_board = [wait for _, _, wait in uploads], self.delays(uploads)
        holds = (
            not errors
            and np.percentile(acknowledged, 95) <= ACKNOWLEDGED_SECONDS
            and np.percentile(on_board, 95) <= ON_BOARD_SECONDS
        )
        counts = f"{len(uploads):,} uploads, {len(polls):,} polls, {errors} errors"
        print(f"At {rate} a second it {'holds' if holds else 'fails'}: {counts}")
        report("  acknowledged", acknowledged)
        report("  on the board", on_board)
        report("  a poll", polls)
        print(f"  cores used: server {server:.2f}, clients {clients:.2f}")
        return holds

    async def highest_rate(self, *, first, seconds):
        """Step by a third until one rate holds and another fails, then halve the gap."""
        held, failed, rate = 0, None, first
        for _ in range(MOST_TRIALS):
            if await self.rush(rate=rate, seconds=seconds):
                held = rate
            else:
                failed = rate
            aim = held * 4 / 3 if not failed else (held + failed) / 2 if held else failed * 3 / 4
            rate = RATE_STEP * round(aim / RATE_STEP)
            if rate in (held, failed):
                break
        return held

    async def flat_out(self, port, seconds=5):
        """Uploads acknowledged a second, when eight clients never pause."""
        start, statuses = time.time(), Counter()

        async def client():
            while time.time() < start + seconds:
                statuses.update([(await exchange(port, *self.next_upload()))[0]])

        await asyncio.gather(*(client() for _ in range(8)))
        assert statuses.keys() == {202}, statuses
        return statuses[202] / (time.time() - start)

    async def ratio(self):
        port = free_port()
        with subprocess.Popen([sys.executable, "-m", "benchmarks.rush_bare", str(port)]) as bare:
            try:
                wait_for(lambda: requests.post(f"http://localhost:{port}", files={"file": "a"}).ok)
                theirs = await self.flat_out(port)
            finally:
                bare.terminate()
        ours = await self.flat_out(self.server.port)
        print(
            f"Flat out: {ours:.0f} uploads a second while scoring, and a bare Django view "
            f"{theirs:.0f}: a ratio of {ours / theirs:.2f}"
        )


def report(what, seconds):
    median, p95, most = np.percentile(seconds, [50, 95, 100]) * 1000
    print(f"{what}: median {median:,.0f} ms, 95% within {p95:,.0f} ms, at most {most:,.0f} ms")


@contextmanager
def in_both_versions(*, people=PAGES):
    """A rush for the release and one for this checkout, each with its server running."""

    def prepared(version):
        return Rush(servers.enter_context(version.serving()), people=people)

    with ExitStack() as servers:
        with ThreadPoolExecutor() as pool:
            rushes = list(pool.map(prepared, versions.both()))
        yield rushes


def search(*, seconds):
    rates = []
    with in_both_versions() as rushes:
        for version, rush in zip(versions.both(), rushes, strict=True):
            print(f"== {version.name}")
            first = 2 * rates[0] if any(rates) else FIRST_RATE
            asyncio.run(rush.fill_board())
            rates.append(asyncio.run(rush.highest_rate(first=first, seconds=seconds)))
            rush.server.stop()
    if not rates[0]:
        sys.exit(f"0.2.0 held no rate that was tried, and this checkout {rates[1]} a second.")
    versions.compare("The highest rate that holds", *rates, "a second")


def at_rates(form, rates, *, seconds):
    with started(form) as server:
        rush = Rush(server)
        asyncio.run(rush.quiet())
        for rate in rates:
            asyncio.run(rush.rush(rate=rate, seconds=seconds))
        asyncio.run(rush.ratio())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("form", choices=FORMS, nargs="?")
    parser.add_argument("--rate", type=int, nargs="+", default=[50], help="with a form")
    parser.add_argument("--seconds", type=int, default=20, help="of each rush")
    options = parser.parse_args()
    if options.form:
        at_rates(options.form, options.rate, seconds=options.seconds)
    else:
        search(seconds=options.seconds)


if __name__ == "__main__":
    main()
