"""A solution and a team's predictions of any size, for each built-in metric."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from scoring import metrics

USUAL_ROWS = 10_000
USUAL_IMAGES = 500
WORDS = np.array([f"word{number}" for number in range(2000)])


@dataclass(frozen=True)
class Case:
    truth: dict
    predicted: dict
    # Further keywords of `load_solution`.
    options: dict = field(default_factory=dict)
    # The column that says which rows are in the same part.
    queries: np.ndarray | None = None


def cells(rows):
    return {"label": [" ".join(map(str, row)) for row in rows]}


def partly_right(truth, guesses, rng):
    return np.where(rng.random(truth.shape) < 0.7, truth, guesses)


def classes(metric, rows, rng):
    truth, guesses = rng.integers(2 if "positive" in metric.params else 10, size=(2, rows))
    return Case({"label": truth}, {"label": partly_right(truth, guesses, rng)})


def probabilities(metric, rows, rng):
    logits = rng.normal(size=rows)
    truth = (logits + rng.normal(size=rows) > 0).astype(int)
    return Case({"label": truth}, {"label": 1 / (1 + np.exp(-logits))})


def numbers(metric, rows, rng):
    names = {
        "kl_divergence": list("abcde"),
        "lwlrap": list("abcdefghij"),
        "haversine": ["latitude", "longitude"],
        "angular_error": ["zenith", "azimuth"],
    }.get(metric.name, ["label"])
    truth = rng.uniform(0.5, 3, (len(names), rows))
    predicted = truth * rng.lognormal(0, 0.3, truth.shape)
    if metric.name == "kl_divergence":
        truth /= truth.sum(axis=0)
    if metric.name == "lwlrap":
        truth = (truth > 2.5).astype(int)
    return Case(*(dict(zip(names, side, strict=True)) for side in (truth, predicted)))


def lists(metric, rows, rng):
    truth, guesses = WORDS[rng.integers(100, size=(2, rows, 4))]
    wanted = 1 if metric.name == "top_k_accuracy" else 3
    return Case(cells(truth[:, :wanted]), cells(partly_right(truth, guesses, rng)))


def texts(metric, rows, rng):
    truth, guesses = rng.choice(WORDS, (2, rows, 12))
    return Case(cells(truth), cells(partly_right(truth, guesses, rng)))


def tags(metric, rows, rng):
    truth, guesses = rng.choice(["O", "O", "O", "B-PER", "B-LOC"], (2, rows, 12))
    return Case(cells(truth), cells(partly_right(truth, guesses, rng)))


def masks(metric, rows, rng):
    def drawn():
        starts = 256 * np.arange(100) + rng.integers(1, 50, (rows, 100))
        runs = np.stack([starts, rng.integers(50, 150, starts.shape)], axis=2)
        return cells(runs.reshape(rows, -1))

    return Case(drawn(), drawn())


def boxes(metric, rows, rng):
    """Seven objects of 20 classes in an image. Each is detected three times, ever less exactly."""
    truth = np.dstack([rng.uniform(0, 500, (rows, 7, 2)), rng.uniform(40, 120, (rows, 7, 2))])
    errors = np.repeat([3.0, 8.0, 30.0], 7)
    found = np.tile(truth, (1, 3, 1)) + errors[:, None] * rng.normal(size=(rows, 21, 4))
    confidences = 1 / (1 + errors / 5 * rng.lognormal(0, 0.7, (rows, 21)))
    names = WORDS[rng.integers(20, size=(rows, 7))]
    true = np.dstack([names, truth.round(1)])
    predicted = np.dstack([np.tile(names, 3), confidences.round(5), abs(found).round(1)])
    options = {"box_format": "xywh", "box_classes": True}
    return Case(cells(true.reshape(rows, -1)), cells(predicted.reshape(rows, -1)), options)


def rankings(metric, rows, rng):
    queries, grades = np.arange(rows) // 20, rng.integers(4, size=rows)
    truth = {"query": queries, "label": grades}
    predicted = {"label": grades + rng.normal(size=rows)}
    return Case(truth, predicted, {"query": "query"}, queries)


def combined(metric, rows, rng):
    first, second = probabilities(metric, rows, rng), numbers(metric, rows, rng)
    terms = [{"metric": "roc_auc", "columns": ["label"]}, {"metric": "r2", "columns": ["amount"]}]
    return Case(
        first.truth | {"amount": second.truth["label"]},
        first.predicted | {"amount": second.predicted["label"]},
        {"terms": terms},
    )


CASES = {
    "class": classes,
    "score": probabilities,
    "probability": probabilities,
    "number": numbers,
    "ranked_list": lists,
    "label_set": lists,
    "text": texts,
    "tags": tags,
    "mask": masks,
    "boxes": boxes,
    "ranking": rankings,
    "combined": combined,
}


def usual_size(name):
    return USUAL_IMAGES if metrics.get(name).accepts in ("mask", "boxes") else USUAL_ROWS


def write(name, rows, folder):
    """Write solution.csv, half of it public, and predictions.csv. Return how to load the first."""
    metric = metrics.get(name)
    case = CASES[metric.accepts](metric, rows, np.random.default_rng(0))
    ids = np.arange(rows)
    usage = np.where((ids if case.queries is None else case.queries) % 2, "Public", "Private")
    solution = pd.DataFrame({"id": ids, **case.truth, "Usage": usage})
    solution.to_csv(folder / "solution.csv", index=False)
    pd.DataFrame({"id": ids, **case.predicted}).to_csv(folder / "predictions.csv", index=False)
    return case.options
