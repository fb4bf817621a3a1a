"""Races, on PostgreSQL: SQLite lets one writer in at a time whatever the code does.

The tests without a server meet PostgreSQL in `make test-all`.
"""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import timedelta

import pytest
import requests
from bs4 import BeautifulSoup
from django.db import connection, transaction
from django.utils import timezone

from competition.accounts.actions import erasure
from competition.core.actions import deletion, repairs
from competition.core.jobs import score
from competition.courses.actions import roster
from competition.grading.actions import points, scheme_edits
from competition.grading.reads import gradebook, stored_points
from competition.grading.rules.schemes import Kind, Scheme, SchemePart
from competition.models import PointsEdition
from tests.courses.classes import class_list, rows
from tests.live import Server
from tests.operations.load import Class
from tests.services import Redis
from tests.tabs import values
from tests.world import Contest, person, table, upload, work

pytestmark = pytest.mark.xdist_group("races")
RIVALS, ROUNDS = 4, 5


@pytest.fixture(scope="module")
def server(postgres, tmp_path_factory):
    with Redis() as redis:
        env = {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.url}
        with Server(tmp_path_factory.mktemp("races"), env=env) as running:
            yield running


@pytest.fixture(scope="module")
def everybody(server):
    """Making accounts takes a process, so all are made at once."""
    return server.people(5 + ROUNDS * (RIVALS + 1), organizer=True)


@pytest.fixture
def people(everybody):
    return everybody[:5]


def at_once(request, *arguments):
    """The sorted answers to requests that all leave together."""
    with ThreadPoolExecutor(len(arguments[0])) as pool:
        return sorted(pool.map(request, *arguments))


def test_the_daily_limit_holds_under_thirty_parallel_requests(people):
    course = Class(people[0], people[1:2], daily_limit=5)

    answers = at_once(lambda n: course.send(people[1], n).status_code, range(30))

    assert answers == [202] * 5 + [429] * 25
    assert len(course.entries()) == 5


def test_of_teammates_who_race_for_the_last_attempt_one_gets_it(people):
    host, *guests = people[1:]
    course = Class(people[0], people[1:], daily_limit=2, max_team_size=4)
    for guest in guests:
        invitation = host.post(f"{course.path}/team/invitations/", data={"team_name": guest.name})
        guest.post(f"{course.path}/team/invitations/{invitation['id']}/accept/")
    course.submit(host, 1)

    answers = at_once(lambda mate: course.send(mate, 2).status_code, course.students * 3)

    assert answers == [202] + [429] * 11


def test_one_student_is_one_account_and_one_account_one_student(everybody):
    organizer, people = everybody[0], everybody[5:]
    at = f"competitions/{organizer.launch(table())['slug']}"
    organizer.post(f"{at}/roster/", files={"file": class_list(*range(1, len(people) + 1))})
    invitations = rows(organizer.call("GET", f"{at}/invitations.csv").content)
    tokens = [row["link"].split("/")[-2] for row in invitations]

    def claim(who, token):
        return who.call("POST", "roster/accept/", data={"token": token}).status_code

    for _ in range(ROUNDS):
        for claimants, links in (
            ([people.pop() for _ in range(RIVALS)], [tokens.pop()] * RIVALS),
            ([people.pop()] * RIVALS, [tokens.pop() for _ in range(RIVALS)]),
        ):
            assert at_once(claim, claimants, links) == [200] + [409] * (RIVALS - 1)

    students = organizer.get(f"{at}/roster/")["results"]
    assert sum(student["user_id"] is not None for student in students) == 2 * ROUNDS


def test_taps_at_the_same_moment_make_one_account_and_all_sign_in(server):
    page = requests.get(server.setup_link)
    form = values(BeautifulSoup(page.text, "html.parser").form)
    typed = {**form, "username": "instructor", "password": "a long enough phrase"}

    def tap(_):
        answer = requests.post(page.url, typed, cookies=page.cookies)
        return answer.status_code, "Sign out" in answer.text

    assert at_once(tap, range(4)) == [(200, True)] * 4


RAISES_EDITION = 'UPDATE "competition_pointsedition"'
in_threads = pytest.mark.django_db(transaction=True)


def in_flight(rival, write, *, done=False):
    """Stop the rival as it raises the points' edition, or has `done` so, and write meanwhile."""
    arrived, go_on = threading.Event(), threading.Event()

    def pause(execute, sql, *rest):
        result = execute(sql, *rest) if done else None
        if sql.startswith(RAISES_EDITION):
            arrived.set()
            go_on.wait()
        return result if done else execute(sql, *rest)

    def run(do, wrapper=lambda execute, *query: execute(*query)):
        try:
            with connection.execute_wrapper(wrapper):
                do()
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(run, rival, pause)
        assert arrived.wait(30), first.exception()
        second = pool.submit(run, write)
        wait([second], timeout=0.5)  # It has ended, or waits for a lock.
        go_on.set()
    first.result(), second.result()


def by_score(**fields):
    return Scheme((SchemePart(Kind.LINEAR, points=10, zero_score=0, full_score=1, **fields),))


def shown_points(contest):
    """Each student's stored line, once the workers have had their turn."""
    points.store_if_stale(contest.competition)
    return {
        grade.student.username: stored_points.summary_and_line(
            contest.competition, grade.student.key, now=timezone.now()
        )[1].points
        for grade in gradebook.for_staff(contest.staff).grades
    }


WRITES = {
    "merge": lambda c: c.merge("bob", "ann"),
    "roster": lambda c: roster.apply(
        c.staff, roster.read_class_list(c.staff, upload("Name,Login\nA,a\n"))
    ),
    "extension": lambda c: repairs.extend_deadline(
        c.staff, c.ann.team_id, until=timezone.now() + timedelta(9), reason="x", now=timezone.now()
    ),
    "withdrawal": lambda c: repairs.withdraw(c.staff, c.ann.id, reason="x"),
    "baseline": lambda c: c.send("organizer", baseline="Bar"),
    "account": lambda c: erasure.delete_own_account(person("bob"), confirm="bob"),
    "competition": lambda c: deletion.delete_competition(c.staff, confirm="contest"),
}


@in_threads
@pytest.mark.parametrize(
    ("write", "rival"),
    [*zip(WRITES, itertools.cycle(["score", "upload"])), ("withdrawal", "rejection")],
)
def test_a_write_and_a_file_in_flight_both_go_through(write, rival, noon, caplog):
    contest = Contest(ladder=True, max_team_size=2)
    contest.join("ann", "bob")
    contest.ann = contest.submit("ann", public_wrong=20)
    # Points at a checkpoint can be final, so every write records them before it begins.
    scheme_edits.save_scheme(contest.staff, by_score(at=timezone.now() + timedelta(days=1)))
    content = "not predictions" if rival == "rejection" else None
    waiting = contest.send("ann", content, public_wrong=8).evaluations.get()

    in_flight(
        lambda: contest.send("ann") if rival == "upload" else score.evaluate(waiting.pk),
        lambda: WRITES[write](contest),
    )
    work()

    assert not [record for record in caplog.records if record.levelname == "ERROR"]
    if write != "competition":
        best = {"score": 8, "upload": 10, "rejection": 0}[rival]
        assert shown_points(contest)["ann"] == best
        assert [line[2] for line in contest.board()] == ([best / 10] if best else [])


@in_threads
def test_a_score_in_flight_reaches_the_points_of_a_first_scheme(noon):
    contest = Contest()
    contest.join("ann")
    waiting = contest.send("ann", public_wrong=8).evaluations.get()

    def save_and_record():
        scheme_edits.save_scheme(contest.staff, by_score())
        points.store_if_stale(contest.competition)

    in_flight(lambda: score.evaluate(waiting.pk), save_and_record, done=True)

    assert shown_points(contest) == {"ann": 8}


def test_a_slow_worker_does_not_put_older_points_over_newer_ones(contest, monkeypatch):
    contest.join("ann")
    contest.submit("ann", public_wrong=20)
    scheme_edits.save_scheme(contest.staff, by_score())
    work_out = points.outcome

    def overtaken(known):
        monkeypatch.undo()
        score.evaluate(contest.send("ann").evaluations.get().pk)
        points.store_if_stale(contest.competition)
        return work_out(known)

    monkeypatch.setattr(points, "outcome", overtaken)
    points.store_if_stale(contest.competition)

    assert contest.competition.stored_points.get().line["points"] == 10
    assert stored_points.is_fresh(PointsEdition.objects.get(), now=timezone.now())


def test_the_gradebook_can_be_read_while_a_student_joins_and_submits(contest):
    contest.join("ann")
    contest.submit("ann", public_wrong=8)
    scheme_edits.save_scheme(contest.staff, by_score())
    seat, file = contest.staff, contest.predictions()

    for turn in itertools.count(1):
        queries = itertools.count(1)

        def meanwhile(execute, *query, turn=turn, queries=queries):
            if next(queries) == turn:
                contest.join("bob")
                score.evaluate(contest.send("bob", file).evaluations.get().pk)
            return execute(*query)

        with transaction.atomic():
            with connection.execute_wrapper(meanwhile):
                grades = gradebook.for_staff(seat).grades
            transaction.set_rollback(True)
        assert (grades[0].student.username, grades[0].points) == ("ann", 8)
        if next(queries) <= turn:
            break
    assert turn > 5
