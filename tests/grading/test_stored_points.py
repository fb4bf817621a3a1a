"""A student's page reads stored points, and grades the class only where those would be wrong."""

from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from competition.core.actions import lifecycle
from competition.core.jobs import score
from competition.grading.actions import scheme_edits
from competition.grading.reads import own_points
from competition.grading.rules.schemes import Kind, Scheme
from competition.models import Evaluation
from tests.grading.grades import after, percent, save
from tests.world import work


@pytest.fixture
def clock(contest):
    """Ann leads Bob by rank, and the stored points have been true for a day."""
    contest.join("ann", "bob")
    contest.submit("ann", public_wrong=2)
    contest.submit("bob", public_wrong=4)
    scheme_edits.save_scheme(contest.staff, Scheme.single(Kind.RANK, points=10))
    lifecycle.edit(contest.staff, now=timezone.now(), show_points=True)
    work()
    with time_machine.travel(timezone.now() + timedelta(days=1), tick=False) as stopped:
        yield stopped


def overtake(contest):
    score.evaluate(Evaluation.objects.get(submission=contest.send("bob")).pk)


def test_own_points_take_a_few_queries(contest, clock, django_assert_max_num_queries):
    seat = contest.seat("ann")
    with django_assert_max_num_queries(5):
        assert own_points.points_of(seat).points == 10


def test_a_teams_own_score_shows_at_once(contest, clock):
    overtake(contest)

    assert own_points.points_of(contest.seat("bob")).points == 10


def test_another_teams_score_may_take_a_moment_however_long_it_has_been_quiet(contest, clock):
    overtake(contest)
    assert own_points.points_of(contest.seat("ann")).points == 10

    clock.shift(timedelta(seconds=1))
    assert own_points.points_of(contest.seat("ann")).points == 0


def test_a_join_before_the_checkpoint_does_not_grade_the_class(contest):
    save(contest, percent(at=after(days=1)))
    contest.join("ann")
    assert not contest.competition.stored_points.exists()

    work()
    assert contest.competition.stored_points.count() == 1
