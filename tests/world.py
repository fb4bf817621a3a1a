"""Competitions for tests, made by the real actions and workers inside the test's process."""

import io
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import time_machine
from django.core.files.storage import storages
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import F
from django.test import Client
from django.utils import timezone

from competition import access
from competition.accounts.actions import accounts
from competition.core.actions import drafts, joining, lifecycle, submissions, teams
from competition.core.jobs import handlers, score, sweep
from competition.core.reads import boards, submission_history
from competition.core.rules import schedule
from competition.infra import files
from competition.models import Competition, Evaluation, Job, Status, Submission, User
from scoring.splitting import Plan

NOON = datetime(2031, 3, 20, 12, tzinfo=UTC)
SKIPPED_BY_DEFAULT = (Job.Kind.DEBRIEF,)


def table(rows=200, seed=0):
    """`label` (0 or 1) and `amount` follow `x` loosely. `row` leads back to the truth."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=rows).round(4)
    return pd.DataFrame(
        {
            "row": [f"r{number}" for number in rng.permutation(rows)],
            "x": x,
            "label": (x + rng.normal(size=rows) > 0).astype(int),
            "amount": (10 + 3 * x + rng.normal(size=rows)).round(3),
        }
    )


def upload(content, name="file.csv"):
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False)
    return SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)


def person(name, *, organizer=False):
    found = User.objects.filter(username=name).first()
    return found or accounts.create_user(name, organizer=organizer)


def browser(user=None):
    """A test client that is signed in to the pages."""
    client = Client()
    if user:
        client.force_login(user)
    return client


def api(user):
    """A test client that sends a token."""
    _, secret = accounts.create_token(user, name="test")
    return Client(headers={"Authorization": f"Bearer {secret}"})


def _waiting(skip):
    evaluations = Evaluation.objects.filter(
        status=Status.QUEUED, revision=F("revision__competition__revision")
    )
    queued = Job.objects.filter(status=Status.QUEUED).exclude(kind__in=skip)
    return [
        (run, pk)
        for run, rows in ((score.evaluate, evaluations), (handlers.run, queued))
        for pk in rows.order_by("pk").values_list("pk", flat=True)
    ]


def work(*, skip=SKIPPED_BY_DEFAULT):
    """Do what the sweeper and the workers would, until nothing is left. Debriefs are slow."""
    for _ in range(50):
        if not (waiting := _waiting(skip)):
            sweep.sweep(now=timezone.now())
            if not (waiting := _waiting(skip)):
                return
        for run, pk in waiting:
            run(pk)
    raise AssertionError("The work does not come to an end.")


class Contest:
    """A competition, launched unless told otherwise. People are named, and made when needed."""

    def __init__(
        self,
        slug="contest",
        *,
        data=None,
        target="label",
        metric="accuracy",
        plan=None,
        organizer="organizer",
        launch=True,
        accept=(),
        **settings,
    ):
        self.slug, self.target, self.organizer = slug, target, organizer
        self.data = table() if data is None else data
        now = timezone.now()
        drafts.create(
            drafts.upload_table(person(organizer, organizer=True), upload(self.data)),
            slug=slug,
            plan=Plan(targets=(target,), metric=metric, **(plan or {})),
            now=now,
            **{"title": "A contest", "closes_at": now + timedelta(days=7), **settings},
        )
        work()
        if launch:
            lifecycle.launch(self.staff, now=now, accept=accept)

    @property
    def competition(self):
        return Competition.objects.get(slug=self.slug)

    @property
    def staff(self):
        return self.seat(self.organizer)

    def seat(self, name):
        return access.seat(person(name), self.slug)

    def join(self, *names):
        """Each joins as a team of their own name."""
        for name in names:
            joining.join(person(name), self.slug, code=self.competition.join_code, team_name=name)
        return self.seat(names[-1])

    def merge(self, host, guest):
        now = timezone.now()
        invitation = teams.invite(self.seat(host), self.seat(guest).team.name, now=now)
        teams.accept(self.seat(guest), invitation.pk, now=now)

    def released(self, name):
        with files.store().open(self.competition.files.get(name=name).path) as file:
            return pd.read_csv(io.BytesIO(file.read()))

    def solution(self):
        """The vault's answer key, which a test may look at and the product may not."""
        with storages["vault"].open(f"{self.competition.revision.folder}/solution.csv") as file:
            return pd.read_csv(io.BytesIO(file.read()))

    def predictions(self, *, public_wrong=0, private_wrong=0):
        """The true labels, but for so many rows of each part."""
        key = self.solution()
        for usage, wrong in (("Public", public_wrong), ("Private", private_wrong)):
            rows = key.index[key.Usage == usage][:wrong]
            key.loc[rows, self.target] = 1 - key.loc[rows, self.target]
        return key.drop(columns="Usage")

    def send(self, name, content=None, *, public_wrong=0, private_wrong=0, **options):
        """Submit, and leave the scoring to a later `work()`."""
        if content is None:
            content = self.predictions(public_wrong=public_wrong, private_wrong=private_wrong)
        options.setdefault("now", timezone.now())
        return submissions.submit(self.seat(name), upload(content), **options)

    def submit(self, name, content=None, **options):
        """Submit, score, and return the entry of the team's history."""
        submission = self.send(name, content, **options)
        work()
        return self.entry(submission)

    def entry(self, submission):
        return submission_history.entry(self.competition, Submission.objects.get(pk=submission.id))

    def board(self, part="public"):
        rows = boards.Board(self.staff, boards.Part(part))
        return [(row.rank, row.team, row.score) for row in rows]

    def close(self):
        lifecycle.close(self.staff, now=timezone.now())

    def reveal(self, *, debrief=False):
        """Close, and let the workers reveal once the grace period is over."""
        self.close()
        with time_machine.travel(timezone.now() + schedule.REVEAL_GRACE):
            work(skip=() if debrief else SKIPPED_BY_DEFAULT)


def later(**delta):
    """A context in which that much time has passed."""
    return time_machine.travel(timezone.now() + timedelta(**delta))
