"""How long the course's gradebook takes, beside one competition's.

Run: python -m benchmarks.term [--students 1000] [--competitions 10]

Each student is a team of one in every competition, with three scores that are stored in bulk,
without files. Every competition is revealed, and has a scheme of three parts.
"""

import argparse
import gc
import os
import random
import statistics
import tempfile
import time

from benchmarks.inside import enter
from tests.live import Server

SUBMISSIONS = 3
RUNS = 5


def enrol(course, students):
    from competition.models import RosterEntry, User

    users = User.objects.bulk_create(User(username=f"student{n}") for n in range(students))
    RosterEntry.objects.bulk_create(
        RosterEntry(course=course, user=user, name=f"Student {user.pk}", student_id=str(user.pk))
        for user in users
    )
    return users


def play(contest, users):
    from competition.actions import grading, standings
    from competition.course.schemes import Kind, On, Scheme, SchemePart
    from competition.models import (
        Evaluation,
        Participant,
        PrivateScore,
        Result,
        Reveal,
        Standing,
        Status,
        Submission,
        Team,
    )

    contest.reveal()
    competition = contest.competition
    own = {"competition": competition}
    teams = Team.objects.bulk_create(Team(name=user.username, **own) for user in users)
    pairs = list(zip(users, teams, strict=True))
    Participant.objects.bulk_create(
        Participant(user=user, team=team, **own) for user, team in pairs
    )
    sent = Submission.objects.bulk_create(
        Submission(team=team, author=user, received_at=competition.opens_at, size=0, **own)
        for user, team in pairs * SUBMISSIONS
    )
    scored = {"revision": competition.revision, "status": Status.DONE, "due_at": None}
    Evaluation.objects.bulk_create(
        Evaluation(submission=one, public_score=round(random.random(), 5), **scored) for one in sent
    )
    standings.refresh(competition.revision)
    reveal = Reveal.objects.get(revision=competition.revision)
    results, scores = [], []
    for rank, line in enumerate(Standing.objects.filter(revision=competition.revision), start=1):
        score = round(random.random(), 5)
        both = {"submission_id": line.submission_id, "score": score, "public_score": line.score}
        placed = {"team_id": line.team_id, "sort_key": -score, "received_at": line.received_at}
        scores.append(PrivateScore(reveal=reveal, **both))
        results.append(
            Result(reveal=reveal, public_rank=rank, entries=SUBMISSIONS, **placed, **both)
        )
    PrivateScore.objects.bulk_create(scores)
    Result.objects.bulk_create(results)
    parts = (
        SchemePart(Kind.STEPS, steps=((0.3, 1), (0.6, 2), (0.9, 3)), board=On.PUBLIC),
        SchemePart(Kind.LINEAR, points=5, zero_score=0.2, full_score=0.9),
        SchemePart(Kind.RANK, points=2),
    )
    grading.save_scheme(contest.staff, Scheme(parts))


def seconds(client, address):
    """The median, after a first request that fills no cache but Python's own."""
    times = []
    for _ in range(RUNS + 1):
        began = time.perf_counter()
        assert client.get(address).status_code == 200, address
        times.append(time.perf_counter() - began)
    return statistics.median(times[1:])


def build(options):

    from competition.actions import term
    from tests.world import Contest, browser, person

    seat = term.create(person("organizer", organizer=True), slug="term", title="A term")
    users = enrol(seat.course, options.students)
    for number in range(options.competitions):
        play(Contest(f"task{number}", course="term"), users)
    return browser(seat.user)


def measure(options):
    client = build(options)
    gc.freeze()  # As the web server does.
    one = seconds(client, "/c/task0/manage/gradebook/gradebook.csv")
    print(f"One competition's CSV: {one:.2f} s")
    for name in ("", "gradebook.csv", "gradebook.xlsx", "gradebook-canvas.csv"):
        took = seconds(client, f"/courses/term/manage/gradebook/{name}")
        print(f"The course's {name or 'page'}: {took:.2f} s ({took / one:.1f} times)")
    print(f"The staff's view of the term: {seconds(client, '/courses/term/'):.2f} s")
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=1000)
    parser.add_argument("--competitions", type=int, default=10)
    options = parser.parse_args()
    random.seed(0)
    with tempfile.TemporaryDirectory() as folder:
        enter(Server(folder))
        measure(options)


if __name__ == "__main__":
    main()
