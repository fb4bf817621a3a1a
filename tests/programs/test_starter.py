"""The starter notebook is a valid submission, also where the examples are files."""

import io
import zipfile

import nbformat
import numpy as np
import pandas as pd
import pytest
from django.utils import timezone

from competition.core.actions import submissions
from competition.core.reads import submission_history
from competition.debrief.reads import notebook
from competition.demo import shapes
from competition.infra import files
from competition.models.operations import Runner
from competition.programs.jobs import inputs
from scoring import load_checker
from tests.world import Contest, table, upload, work


def test_the_notebook_learns_from_pictures_that_nobody_can_download(real_sandbox):
    Runner.objects.update(packages={"numpy": "2", "pandas": "3", "Pillow": "12"})
    rng, content = np.random.default_rng(0), io.BytesIO()
    with zipfile.ZipFile(content, "w") as packed:
        for name, corners in shapes.CORNERS.items():
            for number in range(40):
                packed.writestr(f"{name}/{number}.jpg", shapes.picture(corners, rng))
    contest = Contest(data=content.getvalue(), target="shape", takes="code")
    seat, now = contest.join("ann"), timezone.now()
    text = notebook.starter(seat, server="http://testserver", now=now)

    sent = submissions.submit(seat, upload(text, "starter.ipynb"), now=now)
    work()
    contest.reveal()

    entry = contest.entry(sent)
    assert entry.status == "scored", (entry.problems, submission_history.run_output(sent.pk))
    assert entry.private_score > 1.5 / len(shapes.CORNERS)
    stored = list(files.walk(files.store(), contest.competition.folder))
    assert not [name for name in stored if name.endswith(("test.zip", "test.csv"))]


@pytest.mark.parametrize(
    ("packages", "target", "metric"),
    [
        ({}, "amount", "rmse"),
        ({}, "label", "roc_auc"),
        ({"scikit-learn": "1"}, "amount", "rmse"),
    ],
)
def test_the_notebook_fits_a_model_with_what_the_server_has(
    db, tmp_path, monkeypatch, packages, target, metric
):
    Runner.objects.create(host="a", probed_at=timezone.now(), packages=packages)
    data = table(100)[["x", target]]
    data["colour"] = np.resize(["red", "green", ""], len(data))
    data["note"] = [
        f"some words on w{number}" for number in np.random.default_rng(0).permutation(100)
    ]
    contest = Contest(data=data, target=target, metric=metric, takes="code", launch=False)
    text = notebook.starter(contest.staff, server="http://testserver", now=timezone.now())
    cells = nbformat.reads(text, 4).cells
    inputs.lay_out_trial(contest.competition, tmp_path / "input")
    monkeypatch.chdir(tmp_path)

    exec("\n".join(cell.source for cell in cells if cell.cell_type == "code"), {})

    assert ("sklearn" in text) == bool(packages)
    task = contest.competition.revision.task
    load_checker(tmp_path / "input/sample_submission.csv", task).read(tmp_path / "submission.csv")
    predicted = pd.read_csv("submission.csv").merge(pd.read_csv("input/test.csv"))
    assert predicted[target].corr(predicted.x) > 0.5
