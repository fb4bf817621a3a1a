"""Run pytest with the tests' own database on a PostgreSQL server, in place of SQLite."""

import os
import subprocess
import sys

from tests.services import Postgres

if __name__ == "__main__":
    with Postgres() as server:
        environment = {**os.environ, "TEST_DATABASE_URL": server.url("postgres")}
        status = subprocess.call([sys.executable, "-m", "pytest", *sys.argv[1:]], env=environment)
    sys.exit(status)
