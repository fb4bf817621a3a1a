import re

import pandas as pd
import pytest
from django.urls import resolve
from django.utils import timezone

from competition import access
from competition.accounts.actions import accounts
from competition.core.actions import joining, submissions
from competition.core.reads import boards
from competition.debrief.jobs.debrief import Analysis
from competition.debrief.jobs.edition import Edition
from competition.demo import add_demos, penguins, shapes, simulation
from competition.errors import Refused
from competition.models import Competition, Course, Job, Result, Status, Submission, User
from tests.world import browser, person, upload, work

pytestmark = pytest.mark.django_db


def test_the_demos_tell_their_stories(tmp_path, monkeypatch):
    add_demos()

    finished = Competition.objects.get(slug=simulation.SLUG)
    assert finished.simulated
    assert finished.jobs.get(kind=Job.Kind.PRIVATE_SCORES).status == Status.QUEUED
    board = boards.Board(access.seat(person("visitor"), simulation.SLUG), boards.Part.PRIVATE)
    (prober,) = board.search(simulation.PROBER)
    assert (prober.public_rank, len(board)) == (1, len(simulation.TEAMS) + 1)
    assert prober.rank > 3
    (wild,) = board.search("Degree seven")
    intervals = Analysis(Edition(finished), lambda _: None).intervals()
    assert [row.like_winner for row in intervals if row.rank == wild.rank] == [False]
    honest = finished.submissions.filter(team__name__in=simulation.TEAMS)
    assert not honest.filter(validation_score=None).exists()
    assert len({entry.received_at.date() for entry in honest}) > 7

    pictures = Competition.objects.get(slug=shapes.SLUG).split.totals
    assert len(pictures.previews) == 15

    administrator = accounts.create_administrator(
        accounts.setup_token(), username="admin", password="a long enough phrase"
    )
    seat = joining.join(administrator, penguins.SLUG, team_name="Newcomers")
    monkeypatch.chdir(tmp_path)
    test = browser(administrator).get(f"/c/{penguins.SLUG}/files/test.csv")
    (tmp_path / "test.csv").write_bytes(test.getvalue())
    exec(re.search(r"```python(.*?)```", penguins.OVERVIEW, re.DOTALL)[1], {})
    opened = seat.competition.opens_at
    submissions.submit(seat, upload(pd.read_csv("submission.csv")), now=opened)
    work()
    (row,) = boards.Board(seat, boards.Part.PUBLIC)
    assert row.score > 0.75

    counts = [model.objects.count() for model in (User, Competition, Submission, Result)]
    add_demos()
    assert [model.objects.count() for model in (User, Competition, Submission, Result)] == counts


def test_an_interrupted_demo_leaves_nothing_half_made(monkeypatch):
    def interrupt(*args, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr(submissions, "select_finals", interrupt)
    with pytest.raises(KeyboardInterrupt):
        add_demos()

    assert [competition.slug for competition in Competition.objects.all()] == [penguins.SLUG]
    owner = User.objects.get()
    assert (owner.is_active, owner.has_usable_password()) == (False, False)
    owner.participants.all().delete()
    User.objects.all().delete()
    with pytest.raises(Refused, match="valid username"):
        accounts.create_user(owner.username)


def test_a_competition_with_the_same_short_name_is_left_alone():
    settings = {"title": "A contest", "closes_at": timezone.now()}
    for demo in (penguins, simulation, shapes):
        Competition.objects.create(
            slug=demo.SLUG, course=Course.objects.create(hidden=True), **settings
        )

    add_demos()

    assert {competition.title for competition in Competition.objects.all()} == {"A contest"}


def test_the_overviews_link_to_real_pages():
    links = re.findall(r"\]\((/\S+?)\)", penguins.OVERVIEW + simulation.OVERVIEW)

    names = [resolve(link).url_name for link in links]

    assert names == ["join_public", "data", "submissions", "notebook", "debrief"]
