"""Upgrade the data that the environment names, and print all that is wrong with the result.

`python -m tests.stored.upgrade [--repairs]` needs a manifest.json in the data folder.
"""

import csv
import io
import json
import logging
import os
import sys
from datetime import datetime

import django
import time_machine

from tests.stored.answers import differences


def ask(name, call):
    from competition.models import ApiToken
    from tests.world import api, person

    response = api(person(name)).get(f"/api/v1/competitions/{call}")
    ApiToken.objects.filter(name="test").delete()
    if response.status_code != 200:
        return response.status_code
    if call.endswith(".csv"):
        return list(csv.DictReader(io.StringIO(response.getvalue().decode("utf-8-sig"))))
    return response.json()


def faults(manifest, *, repairs):
    """A release's `answers` are the organizer's. What was `asked` has a time and an asker."""
    from competition.models import Competition, Phase
    from tests.stored import trials

    for call, then in manifest.get("answers", {}).items():
        yield from differences(call, then, ask("organizer", call))
    for at, name, call, then in manifest.get("asked", []):
        with time_machine.travel(datetime.fromisoformat(at), tick=False):
            yield from differences(call, then, ask(name, call))
    for competition in Competition.objects.filter(phase=Phase.LAUNCHED).exclude(grading={}):
        yield from trials.run(competition.slug, repairs=repairs)


def main():
    os.environ["SHAKEUP_ALLOWED_HOSTS"] = "testserver"
    os.environ["DJANGO_SETTINGS_MODULE"] = "competition.config.settings"
    os.fsync = lambda descriptor: None
    django.setup()
    logging.disable(logging.WARNING)
    from django.conf import settings

    from competition.management import schema

    schema.migrate()
    manifest = json.loads((settings.DATA_DIR / "manifest.json").read_text())
    for fault in faults(manifest, repairs="--repairs" in sys.argv):
        print(fault)


if __name__ == "__main__":
    main()
