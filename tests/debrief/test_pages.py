import subprocess
import sys

import pytest
import time_machine
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from competition.core.actions import submissions, teams
from competition.core.rules import schedule
from competition.debrief.jobs import charts, debrief
from competition.models import Job
from tests.live import ROOT
from tests.world import Contest, browser, person, work

pytestmark = pytest.mark.django_db


def page(name, route, *args):
    return browser(name and person(name)).get(reverse(route, args=["contest", *args]))


def test_one_team_gets_five_charts_with_their_files():
    contest = Contest(is_public=True)
    teams.rename(contest.join("student"), "=1+1 <i>$a$")
    contest.submit("student", public_wrong=2, private_wrong=4)
    assert page(None, "debrief").status_code == 403
    contest.reveal()
    assert "being worked out" in page(None, "debrief").text
    assert page(None, "debrief_file", "scores.svg").status_code == 409

    work(skip=())

    text = page(None, "debrief").text
    assert text.count('<img class="chart"') == 5
    assert "“=1+1 &lt;i&gt;$a$” was the only team" in text
    assert page(None, "debrief_progress")["HX-Refresh"] == "true"
    for chart in charts.CHARTS:
        assert page(None, "debrief_file", f"{chart}.svg")["Content-Type"] == "image/svg+xml"
        assert page(None, "debrief_file", f"{chart}.png").getvalue().startswith(b"\x89PNG")
    assert b"'=1+1 <i>$a$,1,1,0" in page(None, "debrief_file", "shake-up.csv").getvalue()
    assert page(None, "debrief_file", "..").status_code == 404


def test_no_team_gets_a_page_that_says_so(contest):
    seat = contest.join("student")

    contest.reveal(debrief=True)

    assert "No team finished" in page("student", "debrief").text
    assert "No scored submissions" in page("student", "team_debrief", seat.team.pk).text
    assert "Nothing stands out" in page("organizer", "similar").text
    assert page("student", "similar").status_code == 403
    assert page("stranger", "debrief").status_code == 404


def test_staff_start_a_failed_debrief_again(contest, monkeypatch):
    contest.join("student")
    with monkeypatch.context() as broken:
        broken.delattr(debrief, "Edition")
        contest.reveal(debrief=True)
    assert "could not finish the debrief" in page("student", "debrief").text
    retry = reverse("retry_debrief", args=["contest"])
    assert browser(person("student")).post(retry).status_code == 403

    browser(person("organizer")).post(retry)
    work(skip=())

    assert "No team finished" in page("student", "debrief").text
    assert browser(person("organizer")).post(retry).status_code == 409


def test_a_team_sees_what_its_finals_cost_and_no_other_team_does():
    contest = Contest(max_finals=1)
    seat = contest.join("rival", "student")
    contest.submit("rival", private_wrong=6)
    sound = contest.submit("student", public_wrong=8, private_wrong=4, validation_score=0.88)
    contest.submit("student", private_wrong=8, validation_score=0.7)
    chosen = contest.submit("student", public_wrong=4, private_wrong=12)
    submissions.select_finals(seat, [chosen.id], now=chosen.received_at)
    assert page("student", "team_debrief", seat.team.pk).status_code == 403
    contest.reveal()
    contest.submit("student")  # Late and flawless, so no choice that the team had.

    response = page("student", "team_debrief", seat.team.pk)

    choices = response.context["look"].choices
    assert [(c.private_score, c.rank) for c in choices] == [(0.7, 2), (0.8, 2), (0.9, 1), (0.9, 1)]
    assert (
        f"cost 0.2. Submission {sound.id} scored 0.9 on the private rows, "
        "and would have ranked 1 instead of 2."
    ) in response.text
    assert page("organizer", "team_debrief", seat.team.pk).status_code == 200
    assert page("rival", "team_debrief", seat.team.pk).status_code == 404


def test_the_cost_waits_for_every_private_score_and_errors_are_better_low():
    contest = Contest(metric="mae", max_finals=1)
    seat = contest.join("student")
    contest.submit("student", private_wrong=8)
    contest.submit("student", public_wrong=4, private_wrong=2)
    contest.close()
    with time_machine.travel(timezone.now() + schedule.REVEAL_GRACE):
        work(skip=[Job.Kind.PRIVATE_SCORES])
    assert page("student", "team_debrief", seat.team.pk).context["look"].cost is None

    work()

    assert page("student", "team_debrief", seat.team.pk).context["look"].cost == 0.15


def test_a_team_page_costs_the_same_however_much_was_submitted(contest):
    few, many = contest.join("few"), contest.join("many")
    for name in ("few", "many", "many", "many", "many"):
        contest.submit(name)
    contest.reveal()

    counts = []
    for seat in (few, many):
        client = browser(seat.user)
        with CaptureQueriesContext(connection) as queries:
            client.get(reverse("team_debrief", args=["contest", seat.team.pk]))
        counts.append(len(queries))

    assert counts[0] == counts[1]


@pytest.mark.processes
def test_no_process_starts_with_a_library_that_few_jobs_need():
    script = (
        "import sys, django; django.setup(); import competition.site.urls, "
        "competition.core.jobs.handlers, competition.operations.worker_start; "
        "assert not {'matplotlib', 'IPython', 'pypdf', 'mutagen', 'pip'} & set(sys.modules)"
    )

    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)
