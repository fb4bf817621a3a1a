"""The upgrade reads the sentences that 0.2.0 stored, so they are spelled out here."""

from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection

from competition.models import Competition, DataFile, Evaluation, Job

UPGRADE = import_module("competition.migrations.0007_causes_and_times")
EDITOR = SimpleNamespace(connection=connection)
STORED = {
    "The server has lost a file that it needs to score this. It has not cost you an attempt, "
    "and the staff have been told.": "lost_file",
    "The server could not run programs, so the staff have set this one aside until it can. "
    "It has not cost you an attempt.": "not_run",
    "The server was too busy or out of memory each time that it ran this program.": "starved",
    "The server could not score this file. It has not cost you an attempt.": "gave_up",
    "The server could not finish this. The administrator's log has the cause.": "gave_up",
}


@pytest.mark.parametrize("model", [Evaluation, Job])
def test_failed_work_gets_its_cause_and_a_rejection_that_quotes_one_gets_none(contest, model):
    row = model.objects.filter(pk=model.objects.first().pk)
    for sentence, cause in STORED.items():
        for status, expected in (("failed", cause), ("rejected", "")):
            row.update(status=status, problems=[sentence], cause="")
            UPGRADE.name_causes(apps, EDITOR)
            assert row.get().cause == expected


def test_a_file_whose_check_failed_is_noted(contest):
    file = DataFile.objects.first()
    file.problems = ["It could not be checked for the answers.", "No room."]
    file.save()

    UPGRADE.name_causes(apps, EDITOR)

    assert list(DataFile.objects.filter(check_failed=True)) == [file]


def test_the_launch_and_the_release_get_their_times_from_the_audit_log(contest):
    events, stored = (
        contest.competition.events,
        Competition.objects.filter(pk=contest.competition.pk),
    )
    times = stored.values_list("launched_at", "reveal_released_at")
    launch = events.get(text="Launched the competition.").created_at
    stored.update(launched_at=None)

    UPGRADE.note_times(apps, EDITOR)
    assert times.get() == (launch, None)

    release = events.create(text="Released the reveal.").created_at
    UPGRADE.note_times(apps, EDITOR)
    assert times.get() == (launch, release)
