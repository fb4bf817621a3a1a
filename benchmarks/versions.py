"""Release 0.2.0 and this checkout, for benchmarks that measure both in one run.

Both use this Python and its libraries. The release comes from the checkout's git history.
"""

import atexit
import compileall
import functools
import io
import shutil
import subprocess
import sys
import tarfile
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.live import ROOT
from tests.operations.forms import OneMachine

RELEASE_COMMIT = "eac40ee"


@dataclass(frozen=True)
class Version:
    name: str
    root: Path

    @property
    def command(self):
        """This version's `shakeup-server`."""
        return (sys.executable, str(self.root / "manage.py"))

    def server(self, folder, *, env=None):
        """A server that is not yet started, with the default number of web processes."""
        defaults = {"SHAKEUP_WEB_PROCESSES": ""}
        return OneMachine(folder, env=defaults | (env or {}), command=self.command)

    @contextmanager
    def serving(self, *, env=None):
        with tempfile.TemporaryDirectory() as folder, self.server(folder, env=env) as server:
            yield server

    def python(self, program, *arguments):
        """Run a program that imports this version's packages, and return what it printed."""
        command = [sys.executable, "-c", program, *map(str, arguments)]
        return subprocess.check_output(command, cwd=self.root, text=True)


def _compiled(name, root):
    """An installed server has its bytecode, so no measurement should include compiling."""
    for package in ("competition", "scoring"):
        compileall.compile_dir(root / package, quiet=1)
    return Version(name, root)


@functools.cache
def release():
    folder = Path(tempfile.mkdtemp(prefix="shakeup-release-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    archive = subprocess.check_output(["git", "archive", RELEASE_COMMIT], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    return _compiled("0.2.0", folder)


@functools.cache
def checkout():
    return _compiled("now", ROOT)


def both():
    return release(), checkout()


def compare(what, before, now, unit):
    """Print the release's figure, this checkout's, and their ratio."""
    print(f"{what}: {before:,.2f} {unit} in 0.2.0, {now:,.2f} now, a ratio of {now / before:.2f}")
