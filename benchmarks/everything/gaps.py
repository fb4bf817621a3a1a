"""What the benchmark does not time, so that a new route or command cannot be left out unseen."""

import subprocess
import sys

from django.core.management import get_commands

from benchmarks.everything.timing import Request
from tests.live import ROOT

LIST_COMMANDS = "from shakeup.cli import main; print(*main.commands)"


def _routes(scene, timed):
    for name, route in scene.routes.items():
        if name.startswith("api:kaggle_") or ":" not in name:
            wanted = ["POST"] if name in scene.form_targets else []
            if not any(one == name for _, one in timed):
                yield name + (" (django-allauth's)" if route.borrowed else "")
                continue
        else:
            wanted = route.methods
        yield from (f"{method} {name}" for method in wanted if (method, name) not in timed)


def _commands(cases):
    source = ROOT / "client" / "src"
    client = subprocess.check_output([sys.executable, "-c", LIST_COMMANDS], cwd=source, text=True)
    own = [name for name, app in get_commands().items() if app == "competition"]
    timed = {tuple(case.name.replace(",", "").split()[:2]) for case in cases}
    for program, names in (("shakeup", client.split()), ("shakeup-server", sorted(own))):
        yield from (f"{program} {name}" for name in names if (program, name) not in timed)


def find(scene, cases):
    timed = {(case.method, case.route) for case in cases if isinstance(case, Request)}
    return [*_routes(scene, timed), *_commands(cases)]
