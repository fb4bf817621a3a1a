"""The lines on the submit page, run as they stand against a live server."""

import html
import io
import os
import re
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import requests

from competition.accounts.actions import accounts
from tests import world


@pytest.fixture
def snippet(course, db, settings, monkeypatch):
    """A tab's lines, from the page of a competition that stands for the live one."""
    settings.PUBLIC_URL = course.student.url
    student = world.Contest(course.slug).join("student1").user
    page = world.browser(student).post(f"/c/{course.slug}/submissions/token/").text
    token = re.search(r"shk_\w+", page)[0]
    assert accounts.token_owner(token) == student
    for name in ("SHAKEUP_URL", "SHAKEUP_TOKEN"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    course.perfect().to_csv("submission.csv", index=False)

    def lines(tab):
        code = re.search(rf'data-panel="{tab}".*?<code>(.*?)</code>', page, re.DOTALL)[1]
        return html.unescape(code).replace(token, course.student.token).splitlines()

    return lines


@pytest.mark.parametrize("tab", ["python", "terminal", "curl", "kaggle"])
def test_a_snippet_submits(course, snippet, tab):
    lines = snippet(tab)
    assert len(lines) <= 3
    if "pip install" in lines[0]:
        assert requests.get(re.search(r"http[^\s\"]+", lines.pop(0))[0]).ok
    program = [sys.executable, "-c"] if tab == "python" else ["sh", "-ec"]

    done = subprocess.run([*program, "\n".join(lines)], capture_output=True, text=True)

    assert done.returncode == 0, done.stdout + done.stderr
    (entry,) = course.history()
    assert course.student.outcome(entry["id"])["public_score"] == 1


def test_pip_installs_the_client_from_the_server(server, tmp_path):
    address = f"{server.url}/client.zip"
    offline = shlex.split("install -q --no-deps --no-build-isolation --no-index --target here")
    subprocess.run([sys.executable, "-m", "pip", *offline, address], check=True)

    shown = subprocess.check_output(
        [sys.executable, "-c", "import shakeup.cli; print(shakeup.cli.__file__)"],
        env={**os.environ, "PYTHONPATH": "here"},
        text=True,
    )

    assert Path(shown.strip()) == tmp_path / "here/shakeup/cli.py"
    names = zipfile.ZipFile(io.BytesIO(requests.get(address).content)).namelist()
    assert "shakeup/src/shakeup/py.typed" in names
