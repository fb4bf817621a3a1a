from dataclasses import replace
from importlib import import_module

from django.apps import apps
from django.db import connection

from competition.grading.actions import scheme_edits
from competition.grading.reads import gradebook
from competition.grading.rules import schemes
from competition.grading.rules.schemes import Kind, Scheme
from tests.courses.classes import without_ids
from tests.world import Contest

HALF = Scheme.single(Kind.LINEAR, points=5.625, zero_score=0, full_score=1)


def points(contest, **options):
    return gradebook.for_staff(contest.staff, **options).grades[0].points


def test_points_that_were_final_before_the_upgrade_stay(contest):
    running = Contest("running")
    for one in (contest, running):
        one.join("a")
        one.submit("a")
        scheme_edits.save_scheme(one.staff, HALF)
    contest.reveal()

    upgrade = import_module("competition.migrations.0003_convert_data").keep_final_points
    upgrade(apps, connection.schema_editor())

    running.reveal()
    scheme_edits.save_scheme(contest.staff, HALF)
    assert (points(contest), points(running)) == (5.62, 5.63)
    copy = running.competition
    copy.grading = contest.competition.grading
    assert without_ids(schemes.in_force(copy)) == HALF
    scheme_edits.save_scheme(contest.staff, Scheme((replace(HALF.parts[0], base_points=1),)))
    assert points(contest) == 6.63
