"""Whether the values of a sample submission are mere guesses, which tell nothing of the answers."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from scoring.leaks.ranks import ranks
from scoring.leaks.sample import FEW_CLASSES, Answer
from scoring.metrics import Array
from scoring.tables.cells import canonical, numbers
from scoring.tables.repeats import value_codes

# With fewer rows, the labels with some errors could pass for chance.
FEWEST_ROWS, MOST_ROWS = 150, 20_000
MOST_TERMS, ROWS_PER_TERM = 200, 4
# For two classes, that is three standard errors.
MARGIN = 2
# What is left of a column that the features explain, as a share of its spread: only rounding.
_ROUNDING = 1e-4


def are_guesses(values: pa.Array, answers: Sequence[Answer], features: Sequence[pa.Array]) -> bool:
    """Whether they are unrelated to every answer, once what the features explain is taken out.

    So random values pass, and so does a benchmark that is a rule or a line through the features.
    """
    rows = np.random.default_rng(0).permutation(len(values))[:MOST_ROWS]
    if len(rows) < FEWEST_ROWS or (guessed := _terms(values.take(rows))) is None:
        return False
    known = _basis(np.column_stack([np.ones(len(rows)), *_feature_terms(features, rows)]))
    left = _beyond(guessed, known)
    if not left.size:
        return True
    # The answers themselves may stand beside the wrong ids: in another order, or one row off.
    if any(canonical(values).sort().equals(canonical(one.cells).sort()) for one in answers):
        return False
    shifted = (one.take((rows + shift) % len(values)) for one in answers for shift in (0, 1, -1))
    return not any(_may_tell(left, answer, known) for answer in shifted)


def _may_tell(left: Array, answer: Answer, known: Array) -> bool:
    """By Pillai's trace, which by chance follows a chi-squared law."""
    if (truth := _terms(answer.cells)) is None:
        return True
    secret = _beyond(truth if answer.values is None else ranks(truth[:, 0])[:, None], known)
    trace = (len(left) - known.shape[1]) * np.square(left.T @ secret).sum()
    return bool(np.sqrt(trace) > np.sqrt(left.shape[1] * secret.shape[1]) + MARGIN)


def _terms(column: pa.Array) -> Array | None:
    """A 0 or 1 for each of a few classes, or else the numbers. Nothing for texts."""
    codes = np.unique(value_codes(column), return_inverse=True)[1]
    if codes.max() < FEW_CLASSES:
        return np.eye(codes.max() + 1)[codes]
    values = numbers(column)
    return values[:, None] if np.isfinite(values).all() else None


def _feature_terms(features: Sequence[pa.Array], rows: Array) -> Iterator[Array]:
    """Those with few terms first. One that is left out can only make a file wait."""
    columns = [column.take(rows) for column in features[:MOST_TERMS]]
    lines = [values[:, None] for values in map(numbers, columns) if np.isfinite(values).all()]
    classes = [t for t in map(_terms, columns) if t is not None and t.shape[1] > 1]
    room = min(MOST_TERMS, len(rows) // ROWS_PER_TERM)
    for terms in [*lines, *sorted(classes, key=lambda terms: terms.shape[1])]:
        if (room := room - terms.shape[1]) >= 0:
            yield terms


def _basis(terms: Array) -> Array:
    lengths = np.linalg.norm(terms, axis=0)
    return _directions(terms / np.where(lengths > 0, lengths, 1), least=1e-9)


def _beyond(terms: Array, known: Array) -> Array:
    """A basis of what the known terms leave unexplained."""
    terms = _basis(terms - terms.mean(axis=0))
    return _directions(terms - known @ (known.T @ terms), least=_ROUNDING)


def _directions(terms: Array, *, least: float) -> Array:
    directions, sizes, _ = np.linalg.svd(terms, full_matrices=False)
    return np.asarray(directions[:, sizes > least])
