"""The crash drills at length: `python -m benchmarks.long_drill one-machine` or `compose`.

Twenty students submit twice a second while the server takes one blow after another. At the end,
every acknowledged submission must be there once, with its own score, and the board must agree.
"""

import argparse
import itertools
import tempfile
import time
from collections import Counter

from tests.operations import blows
from tests.operations.forms import FORMS
from tests.operations.load import Load


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("form", choices=FORMS)
    parser.add_argument("--submissions", type=int, default=10_000)
    options = parser.parse_args()
    dealt, start = Counter(), time.monotonic()
    env = {"SHAKEUP_LEASE_SECONDS": "4"}
    with tempfile.TemporaryDirectory() as folder, FORMS[options.form](folder, env=env) as server:
        organizer, *students = server.people(21, organizer=True)
        with Load(organizer, students, pause=0.5) as load:
            for blow in itertools.cycle(blows.ON[options.form]):
                if len(load.acknowledged) >= options.submissions:
                    break
                time.sleep(2)
                blow(server, load)
                dealt[blow.__name__.replace("_", " ")] += 1
                load.recovers()
        load.audit()
    print(f"{len(load.acknowledged):,} acknowledged, each scored once and on the board.")
    print(f"{len(load.refusals):,} refusals with a reason, in {time.monotonic() - start:.0f} s.")
    print("Blows:", ", ".join(f"{name} {count}" for name, count in dealt.items()))


if __name__ == "__main__":
    main()
