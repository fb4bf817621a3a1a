"""What the benchmark does not time, so that a new route or command cannot be left out unseen."""

import subprocess
import sys
from urllib.parse import urlsplit

from bs4 import BeautifulSoup, SoupStrainer
from django.core.management import get_commands
from django.urls import resolve

from benchmarks.everything.timing import Request
from tests.live import ROOT

LIST_COMMANDS = "from shakeup.cli import main; print(*main.commands)"


def _form_targets(pages):
    for address, page in pages.items():
        for form in BeautifulSoup(page, "html.parser", parse_only=SoupStrainer("form"))("form"):
            posts = form.get("method") == "post"
            target = form.get("hx-post") or (posts and form.get("action", address))
            if target and target.startswith("/"):
                yield resolve(urlsplit(target).path).view_name


def _routes(scene, timed):
    """A view that is a function declares no methods. It takes a POST if a form leads to it."""
    targets, names = set(_form_targets(scene.pages)), {name for _, name in timed}
    for name, route in scene.routes.items():
        if name not in names:
            yield name + (" (django-allauth's)" if route.borrowed else "")
        elif ":" in name and not name.startswith(("api:kaggle_", "api:schema", "api:docs")):
            yield from (f"{one} {name}" for one in route.methods if (one, name) not in timed)
        elif name in targets and ("POST", name) not in timed:
            yield f"POST {name}"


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
