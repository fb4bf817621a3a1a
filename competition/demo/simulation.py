"""A finished competition on generated data, whose teams are models that really take part."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import pandas as pd

from competition.access import Seat
from competition.core.actions import joining, submissions
from competition.core.jobs import score
from competition.core.reads import boards
from competition.demo import hosting
from competition.demo.learners import Learner, cross_validated, kernel, neighbours, polynomial
from competition.infra import dispatch
from competition.models import Competition, Evaluation, Job
from scoring.metrics import Array
from scoring.splitting import Plan

SLUG = "overfitting"
PROBER = "Board prober"
TARGET, FEATURES = "harvest", ["rain", "warmth", "nitrogen", "slope"]
ROWS, PUBLIC_ROWS = 400, 80
DAYS, DAILY_LIMIT = 14, 15
# The prober stops once its error is below this share of the best model's.
CLEAR_LEAD = 0.95

OVERVIEW = f"""\
**This competition is simulated.** Its data is generated, and its teams are programs. Each fitted \
its models to `train.csv` and submitted them through this server, and every score is real.

The task was to predict a field's harvest from four measurements. The teams range from too simple \
(*One variable*) to too complex (*Degree seven*). *{PROBER}* fitted no model at all: it sent \
random guesses, noted how its public score moved, and combined them until it led the public board.

See what became of it on the private leaderboard, and why in the [debrief](/c/{SLUG}/debrief/).
"""


def _ridges(degree: int, *penalties: float) -> dict[str, Learner]:
    return {f"Degree {degree}, penalty {p:g}": polynomial(degree, penalty=p) for p in penalties}


def _kernels(penalty: float, *widths: float) -> dict[str, Learner]:
    return {f"Gaussian kernel of width {w:g}": kernel(w, penalty=penalty) for w in widths}


TEAMS: dict[str, dict[str, Learner]] = {
    "One variable": {
        f"A line through {FEATURES[i]}": polynomial(1, columns=slice(i, i + 1)) for i in (3, 2, 0)
    },
    "Straight lines": _ridges(1, 100, 1),
    "Parabolas": _ridges(2, 100, 30, 10, 1),
    "Cubics": _ridges(3, 0.01, 30, 0.3, 10, 3),
    "Smooth kernel": _kernels(0.5, 6, 0.4, 3, 0.7, 2, 1.5, 1),
    "Many neighbours": {f"{k} neighbours": neighbours(k) for k in (100, 60, 5, 30, 20, 10)},
    "Degree four": _ridges(4, 0.001, 0.01, 0.1),
    "Spiky kernel": _kernels(0.01, 0.15, 0.2, 0.3, 0.4),
    "Nearest neighbour": {"The nearest row": neighbours(1)},
    "Degree seven": _ridges(7, 0.1, 0.2),
}


def harvest_table(rng: np.random.Generator) -> pd.DataFrame:
    """A harvest that is a curved function of three of four measurements, and half noise."""
    x = rng.uniform(-1, 1, size=(ROWS, len(FEATURES))).round(3)
    rain, warmth, nitrogen, _ = x.T
    harvest = 50 + 6 * rain + 3 * nitrogen - 11 * warmth**2 + 7 * rain * nitrogen
    noisy = harvest + rng.normal(scale=6, size=ROWS)
    return pd.DataFrame(x, columns=FEATURES).assign(**{TARGET: noisy.round(2)})


@dataclass(frozen=True)
class _Player:
    """A team, which sees what a participant sees and no more."""

    seat: Seat
    ids: Array

    def submit(
        self, predicted: Array, description: str, *, now: datetime, validation: float | None = None
    ) -> tuple[int, float]:
        """Return the submission's id and its public score."""
        table = pd.DataFrame({"id": self.ids, TARGET: predicted.round(4)})
        submission = submissions.submit(
            self.seat,
            hosting.as_file(table, "predictions.csv"),
            now=now,
            description=description,
            validation_score=validation,
        )
        evaluation = Evaluation.objects.filter(submission=submission)
        score.evaluate(evaluation.values_list("pk", flat=True).get())
        public = evaluation.values_list("public_score", flat=True).get()
        assert public is not None
        return submission.pk, public


def add(*, now: datetime) -> None:
    rng = np.random.default_rng(0)
    closes_at = now.replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=1)
    opens_at = closes_at - timedelta(days=DAYS)
    competition = hosting.launch(
        harvest_table(rng),
        Plan(targets=(TARGET,), metric="rmse"),
        slug=SLUG,
        now=opens_at,
        title="Overfitting the leaderboard",
        overview=OVERVIEW,
        closes_at=closes_at,
        daily_limit=DAILY_LIMIT,
        is_public=True,
    ).competition
    Competition.objects.filter(pk=competition.pk).update(simulated=True)
    train, test = (hosting.read_released(competition, name) for name in ("train.csv", "test.csv"))
    folds = train[["id"]].merge(hosting.read_released(competition, "folds.csv"))["fold"].to_numpy()
    players = {}
    for number, name in enumerate([*TEAMS, PROBER], start=1):
        seat = joining.admit(
            hosting.placeholder_user(f"team {number}"), competition, team_name=name
        )
        players[name] = _Player(seat, test["id"].to_numpy())

    x, y, new = train[FEATURES].to_numpy(), train[TARGET].to_numpy(), test[FEATURES].to_numpy()
    for name, learners in TEAMS.items():
        hours = np.sort(rng.uniform(1, 24 * DAYS - 1, size=len(learners)))
        validated = {}
        for hour, (description, learner) in zip(hours, learners.items(), strict=True):
            error = round(cross_validated(learner, x, y, folds), 4)
            at = opens_at + timedelta(hours=hour)
            pk, _ = players[name].submit(learner(x, y, new), description, now=at, validation=error)
            validated[pk] = error
        best = min(validated, key=validated.__getitem__)
        submissions.select_finals(players[name].seat, [best], now=at)
    _probe(players[PROBER], guess=float(y.mean()), start=opens_at, rng=rng)

    dispatch.start(Job.Kind.REVEAL, competition)
    hosting.run_jobs(competition, Job.Kind.REVEAL)


def _probe(player: _Player, *, guess: float, start: datetime, rng: np.random.Generator) -> None:
    """Climb the public board on its scores alone.

    Moving each prediction up or down by 1 changes the mean squared error by 1, less twice the
    mean of move times error over the public rows. So each score is one equation for those errors.
    """
    to_beat = CLEAR_LEAD * boards.Board(player.seat, boards.Part.PUBLIC)[:1][0].score
    flat = np.full(len(player.ids), guess)
    _, first = player.submit(flat, "The mean", now=start + timedelta(hours=8))
    moves, sums = [], []
    for day in range(DAYS):
        morning = start + timedelta(days=day, hours=9)
        for turn in range(min(DAILY_LIMIT - 2, 5 + day)):
            moves.append(rng.choice([-1.0, 1.0], size=len(flat)))
            at = morning + timedelta(minutes=20 * turn)
            _, public = player.submit(flat + moves[-1], "Random moves", now=at)
            sums.append((first**2 + 1 - public**2) * PUBLIC_ROWS / 2)
        errors = np.linalg.lstsq(np.array(moves), np.array(sums))[0]
        # Half of the rows are private, which dilutes the estimate while equations are few.
        stretch = 2 / (1 + len(moves) / len(flat))
        evening = morning + timedelta(hours=9)
        _, public = player.submit(flat + stretch * errors, "All moves combined", now=evening)
        if public < to_beat:
            return
