"""The combined score, a weighted sum of other metrics. `tasks.kinds.combined` computes it."""

from scoring.metrics.metric import Accepts, Array, Metric, Params


def _only_with_terms(truth: Array, predicted: Array, params: Params) -> float:
    raise TypeError("A combined score follows from a task's terms: call Task.score.")


METRICS = (
    Metric(
        "combined",
        "Combined score",
        "A weighted sum of several metrics, each on columns of its own.",
        higher_is_better=True,
        accepts=Accepts.COMBINED,
        score=_only_with_terms,
    ),
)
