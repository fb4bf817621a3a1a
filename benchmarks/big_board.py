"""A board of 10,000 teams against one of 100: `python -m benchmarks.big_board`.

Each team has 50 scored submissions, and each board a database of its own. Pages are fetched through
Django's test client by the last team, for whom ranks are dearest to count. No cache is used.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack

import django
import numpy as np

from benchmarks import filling
from tests.live import Server
from tests.services import Postgres

EACH = 50


def fill(contest, teams):
    from django.db import connection, transaction

    from competition.models import User

    with transaction.atomic():
        users = User.objects.bulk_create(User(username=f"student{n}") for n in range(teams))
        named = {f"Team {number}": [user] for number, user in enumerate(users)}
        filling.fill(contest.competition, named, EACH)
    if connection.vendor == "postgresql":
        connection.cursor().execute("VACUUM ANALYZE")  # As its own upkeep would have by now.


def measure(teams):
    """Print the median time of each page, in milliseconds."""
    django.setup()
    from django.core.cache import cache

    from competition.core.jobs import wal_checkpoint
    from competition.management import data_folder, schema
    from competition.models import User
    from tests import world

    with data_folder.locked():
        schema.migrate()
        contest = world.Contest()
        fill(contest, teams)
        wal_checkpoint.checkpoint()
        last = User.objects.get(participants__team__name=contest.board()[-1][1])
        browser, api, end = world.browser(last), world.api(last), teams // 50
        times = {}
        for name, client, path in (
            ("first page", browser, "/c/contest/leaderboard/"),
            ("last page", browser, f"/c/contest/leaderboard/?page={end}"),
            ("poll", browser, "/c/contest/leaderboard/rows/"),
            ("API", api, "/api/v1/competitions/contest/leaderboard/public/"),
        ):
            taken = []
            for _ in range(60):
                cache.clear()
                start = time.perf_counter()
                assert client.get(path, headers={"Host": "localhost"}).status_code == 200
                taken.append(time.perf_counter() - start)
            times[name] = np.median(taken) * 1000
    print(json.dumps(times))


def in_own_process(teams, database):
    with tempfile.TemporaryDirectory() as folder:
        env = {"DJANGO_SETTINGS_MODULE": "competition.config.settings", "DATABASE_URL": database}
        program = f"from benchmarks.big_board import measure; measure({teams})"
        env = Server(folder, env=env).env
        return json.loads(subprocess.check_output([sys.executable, "-c", program], env=env))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", action="store_true")
    with ExitStack() as stack:
        postgres = parser.parse_args().postgres and stack.enter_context(Postgres())
        small, large = (
            in_own_process(teams, postgres.new_database() if postgres else "")
            for teams in (100, 10_000)
        )
    for name in small:
        ratio = large[name] / small[name]
        print(f"{name}: {small[name]:.1f} ms and {large[name]:.1f} ms, a ratio of {ratio:.2f}")


if __name__ == "__main__":
    main()
