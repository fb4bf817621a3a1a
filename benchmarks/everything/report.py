"""The table of timings, the worst first."""

from dataclasses import dataclass

# How much longer the large class may take. The margins are for noise, and for sorting.
ALLOWED_GROWTH = {"one": 2, "class": 13}
NOISE_SECONDS = 0.01


@dataclass(frozen=True)
class Timing:
    seconds: float
    # Whose work it is: `one` student's, team's or page's, or the whole `class`'s.
    scope: str
    # Neither is known for a command.
    queries: int | None = None
    locked: float = 0
    problem: str = ""


@dataclass(frozen=True)
class Line:
    name: str
    small: Timing
    large: Timing

    @property
    def growth(self):
        return self.large.seconds / max(self.small.seconds, 1e-6)

    @property
    def marks(self):
        small, large = self.small, self.large
        if problem := small.problem or large.problem:
            return [f"FAILED: {problem}"]
        allowed = ALLOWED_GROWTH[large.scope] * small.seconds + NOISE_SECONDS
        found = ["GROWS"] if large.seconds > allowed else []
        if large.scope == "one" and (large.queries or 0) > (small.queries or 0):
            found.append("MORE QUERIES")
        return found


def _cells(line):
    small, large = line.small, line.large
    queries = "" if large.queries is None else f"{small.queries}/{large.queries}"
    locked = f"{1000 * large.locked:.0f}" if large.locked else ""
    times = (f"{1000 * one.seconds:.1f}" for one in (small, large))
    name = f"{line.name}  {', '.join(line.marks)}".strip()
    return *times, f"{line.growth:.1f}", large.scope, queries, locked, name


def show(lines, sizes):
    """What grows faster than its job comes first, and then the slowest."""
    layout = "{:>9} {:>9} {:>6} {:>5} {:>11} {:>9}  {}"
    heading = (*(f"ms, {size}" for size in sizes), "growth", "job", "queries", "locked ms", "")
    print(layout.format(*heading))
    for line in sorted(lines, key=lambda line: (not line.marks, -line.large.seconds)):
        print(layout.format(*_cells(line)))
    print(f"{len(lines)} timed, {sum(bool(line.marks) for line in lines)} marked.")
