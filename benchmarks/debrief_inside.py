"""One team's share of a debrief, by whichever version of `scoring` is importable.

Its arguments are a folder and a metric of `metric_cases.write`, and the JSON of what that returned.
It prints each step's processor time, and the statistics, as JSON.
"""

import json
import sys
import time
from dataclasses import astuple
from pathlib import Path

import numpy as np

from scoring import load_solution
from scoring.gap import chance_gaps, pooled
from scoring.similarity import similar_teams
from scoring.uncertainty import board_intervals


def measure(folder, metric, options):
    key = load_solution(folder / "solution.csv", metric, **options)
    task, public, private = key.task, key.part("public"), key.part("private")
    both = np.concatenate([public.rows, private.rows])

    def read():
        return key.checker.read(folder / "predictions.csv", max_bytes=10**9)

    def intervals():
        found = board_intervals(task, private.truth, [(1, read()[private.rows])], seed=0)
        return astuple(found.teams[0])

    def gap():
        parts = {"public_truth": public.truth, "public_rows": public.rows}
        parts |= {"private_truth": private.truth, "private_rows": private.rows}
        return astuple(chance_gaps(task, [(1, read())], seed=0, **parts).mean)

    def similarity():
        similar_teams(task, pooled(public.truth, private.truth), [(1, read()[both])])
        return []

    steps = {"score": lambda: [public.score(read())]}
    steps |= {"intervals": intervals, "gap": gap, "similarity": similarity}
    seconds, results = {}, []
    for name, step in steps.items():
        began = time.process_time()
        results += step()
        seconds[name] = time.process_time() - began
    return {"seconds": seconds, "results": results}


if __name__ == "__main__":
    print(json.dumps(measure(Path(sys.argv[1]), sys.argv[2], json.loads(sys.argv[3]))))
