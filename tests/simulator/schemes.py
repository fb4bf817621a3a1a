"""Random schemes for points, as the API takes them. A part that is renamed says what it `was`."""

from tests.simulator.steps import DAY, HOUR, START

MARKED = ("Report", "Code", "Talk", "Essay")
SCORED = ("One", "Two", "Three")


def _scored(rng, name, baselines):
    low = rng.choice([0.2, 0.3, 0.4, *baselines[:1]])
    high = rng.choice([0.8, 1, "best", "best"])
    steps = [[0.2, 1], [0.4, 2.5], [0.6, 4], [0.9, 7]]
    kinds = [
        {"kind": "steps", "steps": steps, "interpolate": rng.random() < 0.5},
        {"kind": "steps", "steps": [[low, 2], [high, 6]], "interpolate": rng.random() < 0.5},
        {"kind": "linear", "points": 10, "zero_score": 0, "full_score": 1},
        {"kind": "linear", "points": 7, "zero_score": low, "full_score": high},
        {"kind": "rank", "points": 10, "last_points": 4},
        {"kind": "rank", "points": 5},
        {"kind": "any_score", "base_points": 3},
    ]
    if baselines:
        ties = rng.random() < 0.5
        kinds += [{"kind": "baselines", "points": 2, "baselines": baselines, "ties": ties}] * 2
    day = rng.choice([0, 0, 1, 1, 2, 3, 6])
    checkpoint = {"at": START + day * DAY + (rng.randint(1, 20) + 0.5) * HOUR}
    source = rng.choice([{}, {}, {"board": "public"}, {"board": "mean"}, checkpoint, checkpoint])
    return {"name": name, "base_points": rng.choice([0, 0, 1]), **rng.choice(kinds), **source}


def _marked(name):
    return {"kind": "marked", "name": name, "points": 10}


def changed(rng, parts, baselines):
    """A first scheme, or this one with a part or two added, removed, replaced or renamed."""
    if not parts:
        scored = [_scored(rng, name, baselines) for name in SCORED[: rng.randint(1, 3)]]
        return scored + [_marked(name) for name in MARKED[: rng.choice([0, 1, 1, 1, 2])]]
    by_name = {part["name"]: part for part in parts}
    marked = [name for name in by_name if name in MARKED]
    unused = [name for name in MARKED if name not in by_name]
    rng.shuffle(unused)
    for change in rng.sample(["scored", "add", "remove", "rename"], rng.randint(1, 2)):
        if change == "add" and unused and len(marked) < 2:
            name = unused.pop()
            by_name[name] = _marked(name)
        elif change == "remove" and marked:
            del by_name[marked.pop(rng.randrange(len(marked)))]
        elif change == "rename" and marked and unused:
            old = marked.pop()
            by_name[old] = _marked(unused.pop()) | {"was": old}
        else:
            name = rng.choice(SCORED)
            by_name[name] = _scored(rng, name, baselines)
    return list(by_name.values())


def restored(earlier, later):
    """The parts that lead from the later scheme back to the earlier one."""
    renamed = {part["was"]: {"was": part["name"]} for part in later if "was" in part}
    return [part | renamed.get(part["name"], {}) for part in earlier]
