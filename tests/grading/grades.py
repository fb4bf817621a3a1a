"""What tests of points share. Each board has 40 rows, so a wrong row costs 2.5 of 100 points."""

from datetime import timedelta

from django.utils import timezone

from competition.core.actions import repairs
from competition.core.jobs import leases, sweep
from competition.grading.actions import marks, scheme_edits
from competition.grading.reads import gradebook
from competition.grading.rules.schemes import Kind, Scheme, SchemePart
from competition.hand_ins.actions import hand_ins
from competition.models import Status
from tests.world import upload

REPORT = SchemePart(Kind.MARKED, name="Report", points=10)
RANK = SchemePart(Kind.RANK, points=10, last_points=4)


def percent(**fields):
    return SchemePart(Kind.LINEAR, **{"points": 100, "zero_score": 0, "full_score": 1, **fields})


def after(**delta):
    return timezone.now() + timedelta(**delta)


def save(contest, *parts):
    scheme_edits.save_scheme(contest.staff, Scheme(parts))


def points(contest):
    return [grade.points for grade in gradebook.for_staff(contest.staff).grades]


def mark(contest, name, given, comment="", part="Report"):
    team = contest.seat(name).team.pk
    marks.set_mark(contest.staff, team, part=part, points=given, comment=comment)


def extend(contest, name, until):
    team = contest.seat(name).team.pk
    repairs.extend_deadline(contest.staff, team, until=until, reason="Ill.", now=timezone.now())


def hand_in(contest, name, text="A report"):
    hand_ins.hand_in(contest.seat(name), [upload(text, "report.pdf")], now=timezone.now())
    return contest.competition.hand_ins.latest("pk")


def send_and_fail(contest, name, **wrong):
    """A submission that ends its workers until the server gives up."""
    sent = contest.send(name, **wrong)
    for _ in range(leases.MAX_DEATHS):
        sent.evaluations.update(status=Status.RUNNING, due_at=timezone.now())
        sweep.sweep(now=timezone.now())
    assert sent.evaluations.get().status == Status.FAILED
    return sent
