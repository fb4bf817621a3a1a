"""From a submitted program to the private board, with the real sandbox."""

import io
import json
import zipfile
from datetime import timedelta

import pandas as pd
import pytest
from django.utils import timezone

from competition.core.actions import attachments, drafts, lifecycle, repairs, submissions
from competition.core.jobs import leases, sweep, vault
from competition.core.rules import attempts, schedule
from competition.core.rules.runs import next_run
from competition.errors import Conflict, Refused
from competition.infra import files
from competition.models import Job, Split, Status
from competition.models.operations import Runner
from competition.programs.jobs import runs, sandbox
from scoring.metrics import Params
from tests.world import Contest, api, browser, later, person, upload, work

# The trial has 24 rows, and the test set 80.
PROGRAM = """
import csv, sys
rows = list(csv.DictReader(open("input/test.csv")))
hidden = len(rows) == 80
print("SEEN" if hidden else "tried", rows[0]["x"])
with open("submission.csv", "w") as file:
    print("id,label", file=file)
    for row in rows:
        print(row["id"], int(float(row["x"]) > 0), sep=",", file=file)
"""


@pytest.fixture
def code(real_sandbox):
    contest = Contest(takes="code")
    contest.join("ann", "bob")
    return contest


def send(contest, name, source=PROGRAM):
    return submissions.submit(contest.seat(name), upload(source, "a.py"), now=timezone.now())


def used(contest, name):
    team = contest.seat(name).team
    return attempts.attempts(contest.competition, team, now=timezone.now()).used_today


def test_a_program_is_scored_rescored_and_revealed(code):
    sent = send(code, "ann")
    code.close()
    with later(minutes=1):
        assert "scored" in schedule.reveal_waits_for(code.competition, now=timezone.now())
    work()
    key = code.solution().merge(hidden_rows(code))
    right = ((key.x > 0) == key.label).groupby(key.Usage).mean()

    assert code.board() == [(1, "ann", pytest.approx(right["Public"]))]
    with later(minutes=1):
        work()
        assert code.board("private") == [(1, "ann", pytest.approx(right["Private"]))]
        repairs.rescore(code.staff, metric="f1", params=Params(), labels=None, reason="Fairer")
        work()
    assert code.competition.revision.task.metric_name == "f1"
    assert code.entry(sent).private_score > 0.5


def test_neither_practice_nor_a_copy_shows_the_test_rows(code):
    code.reveal()
    sent = send(code, "ann", PROGRAM + "if hidden: open('submission.csv', 'a').write('SEEN,SEEN')")
    now = timezone.now()
    seat = drafts.copy(code.staff, slug="next", title="Next", closes_at=now + timedelta(1), now=now)
    work()
    entry = api(person("ann")).get(f"/api/v1/submissions/{sent.pk}/").json()

    assert (entry["late"], entry["crashed"]) == (True, True)
    assert "SEEN" not in str(entry)
    names = set(seat.competition.files.values_list("name", flat=True))
    assert names == {"train.csv", "folds.csv", "sample_submission.csv", "trial.zip", "data.zip"}
    assert "test_released" not in str(Split.objects.get(competition=seat.competition).report)


def hidden_rows(contest):
    with vault.opened_in(contest.competition.revision.released_folder, "test.csv") as path:
        return pd.read_csv(path)


def unpacked(content):
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return content
    with zipfile.ZipFile(io.BytesIO(content)) as packed:
        return b"".join(unpacked(packed.read(name)) for name in packed.namelist())


def test_the_test_rows_are_in_the_vault_only(code):
    send(code, "ann")
    work()
    store, test = files.store(), hidden_rows(code)
    everything = b""
    for name in files.walk(store, code.competition.folder):
        with store.open(name) as file:
            everything += unpacked(file.read())

    assert code.released("train.csv").row[0].encode() in everything
    assert not [row for row in test.row if f",{row},".encode() in everything]
    assert not set(code.released("sample_submission.csv").id) & set(test.id)
    assert api(person("ann")).get("/api/v1/competitions/contest/files/test.csv").status_code == 404
    attachments.attach(code.staff, [upload(test[["row", "x"]], "more.csv")])
    work()
    assert code.competition.files.get(name="more.csv").status == "refused"


@pytest.mark.parametrize(
    ("ending", "problem"),
    [
        ("if hidden: sys.exit('SEEN')", "ended with an error"),
        ("if hidden: open('submission.csv', 'a').write('SEEN,SEEN')", "cannot be scored"),
    ],
)
def test_a_hidden_failure_shows_its_kind_alone_and_uses_an_attempt(code, ending, problem):
    sent = send(code, "ann", PROGRAM + ending)
    work()
    entry = api(person("ann")).get(f"/api/v1/submissions/{sent.pk}/").json()
    page = browser(person("ann")).get(f"/c/contest/submissions/{sent.pk}/").text

    assert (entry["status"], entry["crashed"], used(code, "ann")) == ("rejected", True, 1)
    assert [problem in said for said in entry["problems"]] == [True]
    assert "tried" in entry["output"]
    assert "tried" in page
    assert "SEEN" not in f"{entry}{page}{list(Job.objects.values())}"


def test_a_failed_trial_is_free_and_a_check_is_the_trial_alone(code):
    sent, ann = send(code, "ann", "print('so far'); 1 / 0"), api(person("ann"))
    asked = ann.post("/api/v1/competitions/contest/checks/", {"file": upload(PROGRAM, "a.py")})
    work()
    check = ann.get(f"/api/v1/checks/{asked.json()['id']}/").json()

    assert "ZeroDivisionError" in ann.get(f"/api/v1/submissions/{sent.pk}/").json()["output"]
    assert (check["status"], check["output"][:5], used(code, "ann")) == ("done", "tried", 0)
    with pytest.raises(Refused, match="takes a program"):
        code.send("ann")


def test_teams_take_turns_and_a_lost_run_is_repeated_for_free(code):
    first, second, other = send(code, "ann"), send(code, "ann"), send(code, "bob")
    assert [code.entry(one).place for one in (first, other, second)] == [1, 2, 3]

    for _ in range(leases.MAX_DEATHS):
        Job.objects.filter(submission=first).update(status=Status.RUNNING, due_at=timezone.now())
        assert code.entry(first).status == "running"
        assert next_run(now=timezone.now()).submission == other
        sweep.sweep(now=timezone.now())
    runs.run_waiting()
    work()
    assert (code.entry(first).status, used(code, "ann")) == ("failed", 1)

    repairs.score_again(code.staff, first.pk, reason="The machine is back")
    work()
    assert code.entry(first).status == "scored"


def test_a_team_never_has_two_runs_at_once(code):
    first, second = send(code, "ann"), send(code, "ann")
    Job.objects.filter(submission=first).update(status=Status.RUNNING)

    leases.run(second.run, runs.run)

    assert code.entry(second).status == "queued"


def test_a_hidden_run_seems_to_take_one_of_few_times():
    seeming = {runs.padded_seconds(tenths / 10, limit=20) for tenths in range(210)}

    assert seeming == {1, 2, 4, 8, 16, 25}


def test_without_walls_the_choice_is_refused_with_the_remedy(db):
    draft = Contest(launch=False)
    Runner.objects.create(host="a", probed_at=timezone.now(), problem="Install bubblewrap.")
    with pytest.raises(Refused, match="Install bubblewrap"):
        Contest("other", takes="code")
    with pytest.raises(Refused, match="Install bubblewrap"):
        lifecycle.edit(draft.staff, now=timezone.now(), takes="code")
    page = browser(person("organizer")).get("/c/contest/manage/settings/")
    assert page.context["form"].fields["takes"].disabled
    assert "Install bubblewrap" in page.text

    Runner.objects.update(problem="")
    lifecycle.edit(draft.staff, now=timezone.now(), takes="code")
    work()
    assert not draft.competition.files.filter(name="test.csv").exists()
    Runner.objects.update(problem="Install bubblewrap.")
    with pytest.raises(Conflict, match="Install bubblewrap"):
        lifecycle.launch(draft.staff, now=timezone.now())


def test_the_rules_say_which_failures_are_free(code):
    Contest("files").join("ann")
    for_programs, for_files = (
        browser(person("ann")).get(f"/c/{slug}/rules/").text for slug in ("contest", "files")
    )

    assert "fails on the hidden rows costs one" in for_programs
    assert "A rejected file costs none" not in for_programs
    assert "A rejected file costs none" in for_files


def test_a_notebook_finds_its_competition_at_kaggles_path(code):
    at_kaggle = PROGRAM.replace("input/test.csv", "/kaggle/input/contest/test.csv")
    text = json.dumps({"cells": [{"cell_type": "code", "source": f"%%time\n{at_kaggle}"}]})
    sent = submissions.submit(code.seat("ann"), upload(text, "a.ipynb"), now=timezone.now())
    plain = send(code, "bob")
    work()

    assert code.entry(sent).public_score == code.entry(plain).public_score > 0.5


def test_only_a_trial_names_the_file_that_was_written_instead(code):
    misnames = "\nimport os\nif {}: os.rename('submission.csv', rows[0]['x'] + '.csv')"
    tried = send(code, "ann", PROGRAM + misnames.format("True"))
    hidden = send(code, "bob", PROGRAM + misnames.format("hidden"))
    work()

    assert ".csv”. Write the predictions to submission.csv" in code.entry(tried).problems[1]
    assert code.entry(hidden).problems == [
        f"On the hidden rows, the program {sandbox.Failure.NO_RESULT.value}."
    ]
