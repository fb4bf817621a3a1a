"""The default list, installed for real from the index that pip is set up with."""

from django.utils import timezone

from competition.core.actions import lifecycle, submissions
from competition.core.reads import submission_history
from competition.debrief.reads import notebook
from competition.programs.jobs import building, environment_folders, runs
from competition.programs.rules import availability
from tests.world import Contest, upload, work

# `scoring` is no package, so only this shows that programs have all that it imports.
IMPORTS = """
import importlib, pkgutil, shutil
import matplotlib.pyplot, pandas, PIL.Image, scipy.stats, scoring, sklearn
for module in pkgutil.walk_packages(scoring.__path__, "scoring."):
    importlib.import_module(module.name)
pandas.DataFrame().style
print(sklearn.__file__)
shutil.copy("input/sample_submission.csv", "submission.csv")
"""


def test_a_plain_install_gives_programs_scikit_learn(real_sandbox, settings, monkeypatch, tmp_path):
    monkeypatch.setattr(environment_folders, "root", lambda: tmp_path / "environments")
    settings.BUILDS_PACKAGES = True
    runs.probe_sandbox()
    contest = Contest(takes="code", launch=False)

    building.Builder().take_turn(now=timezone.now())

    assert availability.packages_failure(contest.competition) == ""
    lifecycle.launch(contest.staff, now=timezone.now())
    seat = contest.join("ann")
    starter = notebook.starter(seat, server="http://testserver", now=timezone.now())
    files = upload(starter, "starter.ipynb"), upload(IMPORTS, "main.py")
    sent = [submissions.submit(seat, file, now=timezone.now()) for file in files]
    work()
    outputs = [submission_history.run_output(one.pk) for one in sent]
    assert [contest.entry(one).status for one in sent] == ["scored"] * 2, outputs
    assert "from sklearn" in starter
    assert outputs[1].startswith("/environment/")
    assert contest.entry(sent[0]).public_score > contest.entry(sent[1]).public_score
