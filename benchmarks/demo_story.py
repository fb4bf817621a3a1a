"""How reliably the simulated demo tells its story, whatever its secret split.

Run: python -m benchmarks.demo_story [RUNS]
"""

import os
import statistics
import sys
import time

import django


def main(runs: int) -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from django.core.management import call_command
    from django.db import transaction
    from django.utils import timezone

    from competition.demo import simulation
    from competition.models import Result

    call_command("migrate", verbosity=0)
    public, private, entries, seconds, winners = [], [], [], [], []
    for _ in range(runs):
        with transaction.atomic():
            started = time.process_time()
            simulation.add(now=timezone.now())
            seconds.append(time.process_time() - started)
            board = list(Result.objects.select_related("team").order_by("sort_key"))
            prober = next(line for line in board if line.team.name == simulation.PROBER)
            public.append(prober.public_rank)
            private.append(board.index(prober) + 1)
            entries.append(prober.entries)
            winners.append(board[0].team.name)
            transaction.set_rollback(True)
    print(f"The prober led the public board in {public.count(1)} of {runs} runs.")
    print(f"Private rank of {len(board)}: {min(private)} to {max(private)}.")
    print(f"Its submissions: {min(entries)} to {max(entries)}.")
    print("Winners:", {name: winners.count(name) for name in sorted(set(winners))})
    print(f"CPU time of a run: {statistics.median(seconds):.1f} s (median).")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
