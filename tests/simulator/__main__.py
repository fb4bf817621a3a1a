"""Long runs with fresh seeds: python -m tests.simulator --steps 100000"""

import argparse
import gc
import os
import secrets
import sys
import time
from collections import Counter

import django
import time_machine

from tests.simulator.steps import START


def start_product():
    """On a database in memory, and a data folder that is thrown away."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    os.fsync = lambda descriptor: None
    django.setup()
    from django.db import connection

    from tests.simulator.product import Product

    connection.settings_dict["TEST"]["NAME"] = None
    connection.creation.create_test_db(verbosity=0, serialize=False, autoclobber=True)
    product = Product(time_machine.travel(START, tick=False).start())
    gc.freeze()
    gc.set_threshold(20_000)
    return product


def print_counts(counts):
    print(f"{'':24}{'done':>8}{'refused':>9}")
    for kind in sorted({kind for kind, _ in counts}):
        print(f"{kind:24}{counts[kind, True]:8}{counts[kind, False]:9}")


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.simulator", description=__doc__)
    parser.add_argument("--steps", type=int, default=10_000, help="stop after so many")
    parser.add_argument("--seed", type=int, nargs="+", help="play these terms again")
    parser.add_argument(
        "--trim", action="store_true", help="leave out the steps that do not matter"
    )
    options = parser.parse_args()
    product, counts, failed = start_product(), Counter(), []
    from tests.simulator import running  # It needs Django, which has now been set up.

    steps = terms = 0
    began = time.process_time()
    try:
        for seed in options.seed or iter(lambda: secrets.randbelow(10**9), None):
            term, found = running.play(product, seed)
            counts, steps, terms = counts + term.counts, steps + len(term.log), terms + 1
            if found:
                failed.append(seed)
                if options.trim:
                    term, found = running.trimmed(product, term, found, found[0].is_like)
                print(f"Seed {seed} fails:\n{running.report(term, found)}\n", flush=True)
            if terms % 20 == 0:
                print(f"{steps:,} steps, {len(failed)} failed terms", file=sys.stderr)
            if steps >= options.steps:
                break
    except KeyboardInterrupt:
        pass
    print_counts(counts)
    each = 1000 * (time.process_time() - began) / max(steps, 1)
    print(f"{steps:,} steps in {terms:,} terms, {each:.0f} ms of processor time each.")
    print(f"Failed seeds: {' '.join(map(str, failed)) or 'none'}")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
