"""Timing one request and the jobs that it starts, and undoing both."""

import copy
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass, field
from urllib.parse import urlencode

from bs4 import BeautifulSoup
from django.core.cache import cache
from django.db import connection, transaction
from django.test import TestCase
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart
from django.utils import timezone

from benchmarks.everything.report import Timing
from competition.core.jobs import handlers, score, sweep
from competition.models import Evaluation, Job, Status

MOST_RUNS, ENOUGH_SECONDS = 3, 0.2
# Each write would repeat these, so only a case that names them runs them.
SLOW_JOBS = (
    *(Job.Kind.DEBRIEF, Job.Kind.CHARTS, Job.Kind.PRIVATE_SCORES),
    *(Job.Kind.RESCORE, Job.Kind.GRADES, Job.Kind.POINTS),
)
# Whether a job's work is the whole class's. Other jobs' is that of the request that starts them.
CLASS_JOBS = (*SLOW_JOBS, Job.Kind.REVEAL, Job.Kind.MEMBERS)


class Meter:
    """Counts processor time and queries. In the benchmark's transaction, a lock is a savepoint."""

    def __init__(self):
        self.seconds = self.locked = 0
        self.queries = self._depth = 0

    def _watch(self, execute, statement, *rest):
        if statement.startswith("SAVEPOINT"):
            self._depth += 1
            self.locked -= time.thread_time() if self._depth == 1 else 0
        elif statement.startswith("RELEASE SAVEPOINT"):
            self._depth -= 1
            self.locked += time.thread_time() if self._depth == 0 else 0
        else:
            self.queries += 1
        return execute(statement, *rest)

    @contextmanager
    def running(self):
        began = time.thread_time()
        with (
            connection.execute_wrapper(self._watch),
            TestCase.captureOnCommitCallbacks(execute=True),
        ):
            yield
        self.seconds += time.thread_time() - began

    def timing(self, scope, problem=""):
        return Timing(self.seconds, scope, self.queries, self.locked, problem)


def best_of_few(run):
    """The first run also loads templates and the like, so it counts only if it is long."""
    timings = [run()]
    while len(timings) < MOST_RUNS and not timings[-1].problem:
        if sum(one.seconds for one in timings) > ENOUGH_SECONDS:
            break
        timings.append(run())
    return min(timings, key=lambda one: one.seconds)


def run_jobs(*, slow=()):
    """Do what is waiting, and what the sweeper then starts. Return a meter for each kind."""
    meters, skipped = defaultdict(Meter), set(SLOW_JOBS) - set(slow)
    for _ in range(20):
        sweep.sweep(now=timezone.now())
        scores = Evaluation.objects.filter(status=Status.QUEUED, due_at__isnull=False)
        jobs = Job.objects.filter(status=Status.QUEUED).exclude(kind__in=skipped).order_by("pk")
        waiting = [("score", score.evaluate, one.pk) for one in scores]
        waiting += [(job.kind, handlers.run, job.pk) for job in jobs]
        if not waiting:
            break
        for kind, run, pk in waiting:
            with meters[kind].running():
                run(pk)
    return meters


@contextmanager
def undone(scene):
    cookies = {client: copy.deepcopy(client.cookies) for client in scene.browsers.values()}
    cache.clear()
    with transaction.atomic():
        yield
        has_purged = Job.objects.filter(kind=Job.Kind.PURGE, status=Status.DONE).count()
        transaction.set_rollback(True)
    for client, before in cookies.items():
        client.cookies = before
    if has_purged > Job.objects.filter(kind=Job.Kind.PURGE, status=Status.DONE).count():
        scene.restore_files()


@dataclass(frozen=True)
class Request:
    """One page or call. `arguments`, `data` and `query` may be functions, called after `before`."""

    method: str
    route: str
    slug: str
    who: str
    scope: str = "one"
    note: str = ""
    before: Callable[[], object] = lambda: None
    arguments: dict | Callable[[], dict] = field(default_factory=dict)
    data: dict | str | Callable[[], dict] = field(default_factory=dict)
    query: dict | Callable[[], dict] = field(default_factory=dict)
    # A form that succeeds redirects, unless it `shows` its result.
    shows: bool = False
    slow_jobs: tuple[str, ...] = ()

    @property
    def name(self):
        return ", ".join(filter(None, [f"{self.method} {self.route}", self.slug, self.note]))

    def measure(self, scene):
        jobs, timings = {}, []

        def run():
            with undone(scene):
                timings.append(self._send(scene))
                if self.method != "GET" and len(timings) == 1:
                    jobs.update(run_jobs(slow=self.slow_jobs))
            return timings[-1]

        found = {self.name: best_of_few(run)}
        for kind, meter in jobs.items():
            scope = "class" if kind in CLASS_JOBS else self.scope
            found[f"job {kind} after {self.name}"] = meter.timing(scope)
        return found

    def _send(self, scene):
        self.before()
        given = (self.arguments, self.data, self.query)
        arguments, data, query = (one() if callable(one) else one for one in given)
        address = scene.address(self.route, self.slug, arguments)
        address += f"?{urlencode(query)}" if query else ""
        body, meter = self._body(data), Meter()
        with meter.running():
            response = scene.client(self.route, self.who).generic(self.method, address, *body)
            content = response.getvalue()
        if self.method == "GET" and "html" in response.get("Content-Type", ""):
            scene.pages[address] = content.decode()
        return meter.timing(self.scope, self._problem(response, content))

    def _body(self, data):
        if isinstance(data, str):
            return data, "application/json"
        if self.method in ("GET", "DELETE"):
            return ()
        if ":" in self.route:  # Only a page has several forms to tell apart.
            data = {name: value for name, value in data.items() if name != "form"}
        for value in data.values():
            if hasattr(value, "seek"):
                value.seek(0)
        return encode_multipart(BOUNDARY, data), MULTIPART_CONTENT

    def _problem(self, response, content):
        status, is_form = response.status_code, self.method == "POST" and ":" not in self.route
        to_sign_in = response.get("Location", "").startswith("/accounts/login/")
        if status >= 400 or to_sign_in or (is_form and status == 200 and not self.shows):
            page = BeautifulSoup(content.decode(), "html.parser")
            told = page.select_one(".errorlist, .error") or page.select_one("main") or page
            return f"{status} {' '.join(told.text.split())[:150]}"
        return ""


@dataclass(frozen=True)
class Sweep:
    name = "job sweep, with nothing to do"

    def measure(self, scene):
        def run():
            with undone(scene), (meter := Meter()).running():
                sweep.sweep(now=timezone.now())
            return meter.timing("one")

        return {self.name: best_of_few(run)}
