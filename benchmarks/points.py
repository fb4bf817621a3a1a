"""What a student's own points cost in a large class beside a small one, alone and in a burst.

Run: python -m benchmarks.points [--students 1000] [--submissions 20] [--burst 300]

Each class is a course with a running and a revealed competition, whose schemes have a checkpoint
and a part by rank. Every student is a team of one. The server is live, on SQLite.
"""

import argparse
import os
import random
import statistics
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import requests
import time_machine

from benchmarks import filling
from benchmarks.inside import enter
from tests.live import Caller, Server, wait_for

SMALL = 20
ROUNDS = 60
PAGES = {
    "Points tab, running": "/c/{}-running/points/",
    "Points tab, revealed": "/c/{}-revealed/points/",
    "Course page": "/courses/{}/",
}


def build(slug, students, submissions):
    """Return the accounts, and the running competition."""
    from django.utils import timezone

    from competition.courses.actions import courses
    from tests.world import Contest, person, work

    with time_machine.travel(timezone.now() - timedelta(days=6)) as clock:
        course = courses.create(
            person("organizer", organizer=True), slug=slug, title="A term"
        ).course
        users = filling.enrol(course, students)
        names = (f"{slug}-running", f"{slug}-revealed")
        running, revealed = (Contest(name, course=slug, show_points=True) for name in names)
        clock.shift(timedelta(days=5))
        revealed.reveal()
    revealed.competition.jobs.all().delete()  # The debrief would need files.
    for contest in (running, revealed):
        filling.fill(contest.competition, {user.username: [user] for user in users}, submissions)
    filling.score_privately(revealed.competition)
    for contest in (running, revealed):
        filling.grade(contest, checkpoint=True)
    work()
    return users, running


def signed_in(user):
    from tests.world import browser

    return {name: cookie.value for name, cookie in browser(user).cookies.items()}


def seconds(url, cookies):
    began = time.perf_counter()
    response = requests.get(url, cookies=cookies, timeout=120, allow_redirects=False)
    assert "Your points" in response.text, (url, response.status_code)
    return time.perf_counter() - began


def one_at_a_time(server, classes):
    """The classes take turns, so that both meet the same noise."""
    for name, path in PAGES.items():
        times = {slug: [] for slug in classes}
        for _ in range(ROUNDS):
            for slug, cookies in classes.items():
                times[slug].append(seconds(server.url + path.format(slug), random.choice(cookies)))
        small, large = (1000 * statistics.median(times[slug]) for slug in classes)
        print(f"{name}: {small:.1f} ms and {large:.1f} ms ({large / small:.2f} times)")


def burst(url, cookies, uploaders, predictions):
    """All open the page at once. Meanwhile others upload, one after another."""
    over, uploads = threading.Event(), []

    def upload():
        while not over.wait(0.1):
            began = time.perf_counter()
            response = uploaders.pop().send("large-running", predictions)
            assert response.status_code == 202, response.text
            uploads.append(time.perf_counter() - began)

    with ThreadPoolExecutor(len(cookies) + 1) as pool:
        uploading = pool.submit(upload)
        pages = list(pool.map(lambda own: seconds(url, own), cookies))
        over.set()
        uploading.result()
    return max(pages), max(uploads, default=0)


def measure(server, options):
    from competition.accounts.actions import accounts
    from competition.models import Evaluation

    small, _ = build("small", SMALL, options.submissions)
    large, running = build("large", options.students, options.submissions)
    cookies = [signed_in(user) for user in large[: options.burst]]
    uploaders = [
        Caller(server.url, user.username, accounts.create_token(user, name="Upload")[1])
        for user in large
    ]
    predictions = running.predictions().to_csv(index=False)
    with server:
        one_at_a_time(server, {"small": list(map(signed_in, small)), "large": cookies})
        for name, path in PAGES.items():
            page, upload = burst(server.url + path.format("large"), cookies, uploaders, predictions)
            print(f"{name}, {len(cookies)} at once: longest {page:.2f} s, upload {upload:.2f} s")
            wait_for(lambda: not Evaluation.objects.filter(due_at__isnull=False).exists())
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=1000)
    parser.add_argument("--submissions", type=int, default=20, help="for each student")
    parser.add_argument("--burst", type=int, default=300)
    options = parser.parse_args()
    random.seed(0)
    with tempfile.TemporaryDirectory() as folder:
        server = Server(folder)
        del server.env["SHAKEUP_WEB_PROCESSES"]  # As many as by default.
        enter(server)
        measure(server, options)


if __name__ == "__main__":
    main()
